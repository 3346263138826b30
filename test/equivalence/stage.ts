// The real REPLs of a lane, whose tools follow the scene that is being played.
import { randomUUID } from 'node:crypto';
import {
  createRepl,
  tool,
  type Call,
  type LanguageName,
  type Repl,
  type ReplOptions,
  type SpeculationLevel,
} from '../../src/index.js';
import { redisLimiter, redisScope } from '../../src/integrations/redis/index.js';
import { sandboxPids } from '../support/repl.js';
import type { Case, Victims } from './cases.js';
import { Scene } from './scene.js';
import { createWorld, VARIABLES } from './world.js';

export interface Setting {
  language: LanguageName;
  level: SpeculationLevel;
  /** How the REPLs hear of each other's writes: by having the same tools, or by tools of their own and one scope. */
  sharing: 'tools' | 'scope' | 'redis';
  /** With `redis`, the first REPL and the others are as on two hosts, and the tools' limits are kept there too. */
  redis?: { url: string; timeoutMs: number; leaseMs: number };
}

export class Stage {
  scene!: Scene;
  /** How many cases it has been set for. */
  played = 0;
  readonly level: SpeculationLevel;
  readonly #language: LanguageName;
  readonly #asks: boolean;
  /** By owner, as the tools are. */
  readonly #scopes: ReplOptions['scope'][];
  /** By owner: the first REPL, and its neighbour once a case has needed one. */
  readonly repls: Repl[] = [];
  /** By owner. Other REPLs have the neighbour's. */
  readonly #tools: ReplOptions['tools'][];
  /** Set if the first REPL has processes of its own: all those that were there before it. */
  readonly #sharedPids: number[] | undefined;

  /** Only one dedicated stage may exist at a time, or it could not tell which processes are its own. */
  constructor({ language, level, sharing, redis }: Setting, { asks = true, dedicated = false }) {
    this.#language = language;
    this.#asks = asks;
    this.level = level;
    const name = sharing === 'tools' ? undefined : randomUUID();
    this.#scopes = [0, 1].map(() => (redis ? redisScope({ ...redis, name }) : name));
    const tools = this.#createTools(redis);
    this.#tools = [tools, sharing === 'tools' ? tools : this.#createTools(redis)];
    this.#sharedPids = dedicated ? sandboxPids() : undefined;
  }

  async set(given: Case): Promise<Scene> {
    this.played++;
    this.scene = new Scene(given, (call, where, source) => this.#runFor(call, where, source));
    for (const owner of given.kinds.includes('neighbours') ? [0, 1] : [0])
      this.repls[owner] ??= await this.#open(owner);
    return this.scene;
  }

  /** Replaces a REPL with one that is resumed from its snapshot. */
  async resume(owner: number) {
    const snapshot = await this.repls[owner].snapshot();
    await this.repls[owner].dispose();
    this.repls[owner] = await this.#open(owner, snapshot);
    this.scene.seen.add('a resumed snapshot');
  }

  kill(victims: Victims) {
    const own = sandboxPids(victims === 'both' ? '' : victims).filter((pid) => !this.#sharedPids!.includes(pid));
    for (const pid of own) process.kill(pid, 'SIGKILL');
    if (own.length > 0) this.scene.seen.add('a killed process');
  }

  async dispose() {
    await Promise.all(this.repls.splice(0).map((repl) => repl.dispose()));
  }

  #createTools(redis: Setting['redis']): ReplOptions['tools'] {
    const tools = Object.entries(createWorld(0).tools).map(([name, behaviour]) => {
      const { effect, resources, deterministic, blocking, concurrency, stamp, varies } = behaviour;
      const limiter = redis && concurrency && redisLimiter({ ...redis, name: randomUUID(), concurrency });
      const definition = { effect, resources, deterministic, blocking, ...(limiter ? { limiter } : { concurrency }) };
      const stamped = stamp && { stamp: (input) => this.scene.world.tools[name].stamp!(input) };
      const varying = varies && { effect: 'write' as const, effectOf: () => effect };
      const execute = (_input, call: Call) => this.scene.audit.execute(call, () => this.scene.execute(call));
      return [name, tool({ ...definition, ...stamped, ...varying, execute })];
    });
    return Object.fromEntries(tools);
  }

  #open(owner: number, snapshot?: Uint8Array): Promise<Repl> {
    const dedicated = owner === 0 && this.#sharedPids !== undefined;
    const state = snapshot ? { snapshot } : { variables: VARIABLES };
    return this.#create({
      scope: this.#scopes[owner],
      language: this.#language,
      tools: this.#tools[owner],
      caller: owner,
      dedicated,
      ...state,
    });
  }

  async #create(options: ReplOptions): Promise<Repl> {
    const authorize = (call: Call) => (this.scene.audit.asked(repl, call), this.scene.authorize(call));
    const repl: Repl = await createRepl({
      ...options,
      speculation: this.level,
      authorize: this.#asks ? authorize : undefined,
      limits: { wallMs: 120_000 },
    });
    repl.on('call', (event) => this.scene.audit.heard(repl, event));
    return repl;
  }

  async #runFor(call: Call, where: string, source: string) {
    const runIn = (repl: Repl, signal?: AbortSignal) => this.scene.audit.open(repl, { signal }).run({ source });
    if (where === 'neighbour') return runIn(this.repls[1 - (call.caller as number)], call.signal);
    // A child is given neither a scope nor a signal, since it has its parent's.
    const isChild = where === 'child';
    const repl = await this.#create({
      tools: this.#tools[1],
      caller: where,
      ...(isChild ? { parent: call } : { scope: this.#scopes[1] }),
    });
    return runIn(repl, isChild ? undefined : call.signal).finally(() => repl.dispose());
  }
}
