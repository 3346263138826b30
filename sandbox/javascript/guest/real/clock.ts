import { define, global } from '../environment.js';

const { construct } = Reflect;

/** Passes every reading of the date through `observe`, so that the shadow can be told what the real cell saw. */
export function watchClock(observe: (time: number) => void): void {
  const NativeDate = Date;
  const nativeNow = NativeDate.now;
  const now = (): number => {
    const time = nativeNow();
    observe(time);
    return time;
  };
  const watched: DateConstructor = new Proxy(NativeDate, {
    __proto__: null,
    construct: (_, args: unknown[], target) =>
      construct(NativeDate, args.length > 0 ? args : [now()], target === watched ? NativeDate : target) as Date,
  } as ProxyHandler<DateConstructor>);
  define(NativeDate, 'now', now);
  define(NativeDate.prototype, 'constructor', watched);
  define(global, 'Date', watched);
}
