import { define, global } from '../environment.js';

const { apply, construct } = Reflect;

/** `format()` and `formatToParts()` read the date if they are given none. */
function supplyDate(read: () => number): void {
  const { prototype } = Intl.DateTimeFormat;
  const { formatToParts } = prototype;
  const { bind } = Function.prototype;
  const { get } = Object.getOwnPropertyDescriptor(prototype, 'format')!;
  const methods = {
    format(this: object) {
      const format = apply(get!, this, []) as (date: unknown) => string;
      // Once it is bound, a copy of the state takes it for a built-in, as it would the original.
      return apply(bind, (date: unknown = read()) => format(date), []) as unknown;
    },
    formatToParts(this: object, date: unknown = read()): unknown {
      return apply(formatToParts, this, [date]);
    },
  };
  Object.defineProperty(prototype, 'format', { get: methods.format });
  define(prototype, 'formatToParts', methods.formatToParts);
}

/**
 * Passes every reading of the date through `tape`. Those that the shadow can follow go to `observe` too, so that it can
 * be told what the real cell saw.
 */
export function watchClock(tape: (time: number) => number, observe: (time: number) => void): void {
  const NativeDate = Date;
  const nativeNow = NativeDate.now;
  const { toString } = NativeDate.prototype;
  const read = (): number => tape(nativeNow());
  const now = (): number => {
    const time = read();
    observe(time);
    return time;
  };
  const watched: DateConstructor = new Proxy(NativeDate, {
    __proto__: null,
    apply: () => apply(toString, new NativeDate(read()), []),
    construct: (_, args: unknown[], target) =>
      construct(NativeDate, args.length > 0 ? args : [now()], target === watched ? NativeDate : target) as Date,
  } as ProxyHandler<DateConstructor>);
  define(NativeDate, 'now', now);
  define(NativeDate.prototype, 'constructor', watched);
  define(global, 'Date', watched);
  supplyDate(read);
}
