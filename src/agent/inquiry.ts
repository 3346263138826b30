// What the agents of one question share: the options, the limits and the totals.
import { warnIfRejected } from '../common/awaitable.js';
import { createLimiter, type Limiter } from '../index.js';
import { languageNamed } from '../languages/index.js';
import type { Language } from '../languages/language.js';
import { Spending } from './spending.js';
import { chat, type ChatEvents } from './chat.js';
import { ThinkingGuard } from './thinking-guard.js';
import type { Message } from './messages.js';
import type { AskOptions, AskStats } from './types.js';

function wholeNumber(name: string, value: number, min: number): number {
  if (Number.isSafeInteger(value) && value >= min) return value;
  throw new TypeError(`${name} must be a whole number of at least ${min}`);
}

export class Inquiry {
  readonly options: AskOptions;
  readonly language: Language;
  readonly maxDepth: number;
  readonly maxTurns: number;
  /** The top agent's account, which all others are under. */
  readonly account = new Spending();
  readonly subModelLimiter: Limiter;
  readonly #childLimiters: Limiter[] = [];
  readonly #maxCalls: number;
  readonly #concurrency: number;
  readonly #thinking = new ThinkingGuard();
  #turns = 0;

  constructor(options: AskOptions) {
    if (typeof options?.client?.chat?.completions?.create !== 'function')
      throw new TypeError('client must be an `openai` client');
    if (typeof options.model !== 'string' || !options.model) throw new TypeError("model must be a model's name");
    if (![undefined, true, false, 'opened'].includes(options.thinkTags))
      throw new TypeError("thinkTags must be a boolean or 'opened'");
    const { maxDepth = 1, maxTurns = 20, maxCalls = 1000, concurrency = 16 } = options;
    this.options = options;
    this.language = languageNamed(options.language);
    this.maxDepth = wholeNumber('maxDepth', maxDepth, 0);
    this.maxTurns = wholeNumber('maxTurns', maxTurns, 1);
    this.#maxCalls = wholeNumber('maxCalls', maxCalls, 0);
    this.#concurrency = wholeNumber('concurrency', concurrency, 1);
    this.subModelLimiter = createLimiter({ concurrency });
  }

  /** Each depth has its own, so an agent only ever waits for places that no ancestor of it can hold. */
  childLimiter(depth: number): Limiter {
    return (this.#childLimiters[depth] ??= createLimiter({ concurrency: this.#concurrency }));
  }

  /** Counts a reply that is about to be asked for. On the top agent's account it is a turn, and on any other a sub-call. */
  count(account: Spending): void {
    if (account === this.account) this.#turns++;
    else if (this.account.spent.calls < this.#maxCalls) account.charge({ calls: 1 });
    else throw new RangeError(`All ${this.#maxCalls} sub-calls are spent. Answer with what you have.`);
  }

  request(model: string, messages: Message[], account: Spending, signal: AbortSignal): ChatEvents {
    const { client, temperature, thinkTags } = this.options;
    const events = chat(client, {
      model,
      messages,
      temperature,
      thinkTags: thinkTags === 'opened' && model !== this.options.model ? true : thinkTags,
      signal,
      charge: (cost) => {
        account.charge(cost);
        this.report();
      },
    });
    return this.#thinking.watch(model, events);
  }

  report(): void {
    warnIfRejected(this.options.onEvent?.({ type: 'stats', stats: this.stats() }), 'onEvent');
  }

  stats(): AskStats {
    const { spent, wasted } = this.account;
    return {
      turns: this.#turns,
      ...spent,
      wastedCalls: wasted.calls,
      wastedTokens: wasted.inputTokens + wasted.outputTokens,
    };
  }
}
