import { createHash } from 'node:crypto';
import { setFlagsFromString } from 'node:v8';
import type IsolatedVm from 'isolated-vm';
import type { Ivm } from '../../process/isolated-vm.js';
import { Watchdog } from '../../process/watchdog.js';
import type { Services } from '../common/messages.js';
import { readScript, type GuestName } from '../common/script.js';

/** For the runtime's own work, which runs none of the model's code. */
const HOUSEKEEPING_MS = 120_000;

type CodeCache = IsolatedVm.ExternalCopy<ArrayBuffer>;
type Method = (...args: never[]) => unknown;
type Methods<Guest> = { [Name in keyof Guest]: Method };

const COMMON_SERVICES: Omit<Services, 'stopping'> = {
  digest: (algorithm, bytes) => Uint8Array.from(createHash(algorithm).update(bytes).digest()),
  recode: (text, from, to) => Buffer.from(text, from).toString(to),
};

/** The script of a process's isolates, which is read once and compiled once. */
export class GuestScript {
  readonly ivm: Ivm;
  readonly #source: string;
  #cache: CodeCache | undefined;

  /** Throws if just-bash is not installed. */
  constructor(ivm: Ivm, guest: GuestName) {
    // Most of just-bash is commands that a cell never uses, and compiling them all would slow every start.
    setFlagsFromString('--lazy');
    this.ivm = ivm;
    this.#source = readScript(guest);
  }

  async compile(isolate: IsolatedVm.Isolate): Promise<IsolatedVm.Script> {
    const cachedData = this.#cache;
    const options = { filename: 'sptc:bash', cachedData, produceCachedData: !cachedData };
    const script = await isolate.compileScript(this.#source, options);
    this.#cache ??= (script as { cachedData?: CodeCache }).cachedData;
    return script;
  }
}

/** One isolate, and the way into its guest. */
export class ShellIsolate<Guest extends Methods<Guest>> {
  readonly #script: GuestScript;
  readonly #isolate: IsolatedVm.Isolate;
  readonly #watchdog: Watchdog;
  #entry!: IsolatedVm.Reference;

  /** `stuck` is called when only killing the process will free the isolate's thread, which has run past that limit. */
  constructor(script: GuestScript, memoryMb: number, stuck: (limit: 'cpuMs' | 'memoryMb') => void) {
    this.#script = script;
    this.#watchdog = new Watchdog(() => stuck('cpuMs'));
    this.#isolate = new script.ivm.Isolate({
      memoryLimit: memoryMb,
      onCatastrophicError: (message) => stuck(/memory/.test(message) ? 'memoryMb' : 'cpuMs'),
    });
  }

  get gone(): boolean {
    return this.#isolate.isDisposed;
  }

  get cpuMs(): number {
    return Number(this.#isolate.cpuTime) / 1e6;
  }

  async start<Own>(own: Own & Pick<Services, 'stopping'>): Promise<void> {
    const { Callback, ExternalCopy } = this.#script.ivm;
    const services = Object.entries({ ...COMMON_SERVICES, ...own }).map(([name, service]) => [
      name,
      new Callback(service as Method),
    ]);
    const context = await this.#isolate.createContext();
    const script = await this.#script.compile(this.#isolate);
    const install = await script.run(context, { reference: true, release: true });
    const copy = new ExternalCopy(Object.fromEntries(services)).copyInto({ release: true });
    this.#entry = await install.apply(undefined, [copy], { result: { reference: true } });
  }

  /** Calls the guest, and runs the microtasks that follow. Rejects if that takes too long, or the isolate is gone. */
  async enter<Name extends keyof Guest & string>(
    method: Name,
    args: Parameters<Guest[Name]>,
    limitMs = HOUSEKEEPING_MS,
  ): Promise<ReturnType<Guest[Name]>> {
    const timeout = Math.max(1, Math.ceil(Math.min(limitMs, 2 ** 30)));
    const options = { timeout, arguments: { copy: true }, result: { copy: true } } as const;
    this.#watchdog.start(timeout);
    try {
      return (await this.#entry.apply(undefined, [method, args] as unknown[], options)) as ReturnType<Guest[Name]>;
    } finally {
      this.#watchdog.stop();
    }
  }

  dispose(): void {
    if (!this.gone) this.#isolate.dispose();
  }
}
