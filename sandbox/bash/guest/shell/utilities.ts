// Where a utility of just-bash differs from GNU's in a way that shell written by a model depends on.
import type { Command, CommandContext } from './just-bash.js';

/** A pipeline's stages run one after another, so `yes` has to end by itself. */
const YES_LINES = 100_000;
const XARGS_FAILED = 123;
/** The most that just-bash's `xargs` will start at once. */
const ALL_AT_ONCE = '1000000';

type Exec = NonNullable<CommandContext['exec']>;

/** Splits `-I{}` and `-P4` into two words each, which is the only form that just-bash takes. */
export function readXargsOptions(args: readonly string[]): { options: Map<string, string[]>; command: string[] } {
  const options = new Map<string, string[]>();
  let index = 0;
  for (; args[index]?.startsWith('-'); index++) {
    const [, switches, name, attached] = /^-([0rt]*)([IdnPL])(.*)$/s.exec(args[index]!) ?? [];
    if (args[index] === '--') return { options, command: args.slice(index + 1) };
    for (const letter of switches ?? '') options.set(`-${letter}`, []);
    if (name) options.set(`-${name}`, [attached || (args[++index] ?? '')]);
    else options.set(args[index]!, []);
  }
  return { options, command: args.slice(index) };
}

/** Starts the next command as soon as one of `count` has ended. just-bash would wait for a whole batch. */
function pooled(exec: Exec, count: number): Exec {
  const waiting: (() => void)[] = [];
  let running = 0;
  let next = 0;
  return async (script, options) => {
    if (++running > count) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      const result = await exec(script, options);
      return result.exitCode > 0 && result.exitCode < 126 ? { ...result, exitCode: XARGS_FAILED } : result;
    } finally {
      if (running-- > count) waiting[next++]!();
    }
  };
}

function xargs(original: Command): Command['execute'] {
  return (args, context) => {
    const { options, command } = readXargsOptions(args);
    const [jobs = '1'] = options.get('-P') ?? [];
    const separated = [...options.keys()].some((name) => /^(-d|--null|-[rt]*0[rt]*)$/.test(name));
    // With -I, an item is a line.
    if (options.has('-I') && !separated) options.set('-d', ['\n']);
    if (/^\d+$/.test(jobs) && jobs !== '1') options.set('-P', [ALL_AT_ONCE]);
    const exec = pooled(context.exec!, Number(jobs) || Infinity);
    return original.execute([...[...options].flat(2), ...command], { ...context, exec });
  };
}

function yes(original: Command): Command['execute'] {
  return (args, context) =>
    original.execute(args, { ...context, limits: { ...context.limits, maxLoopIterations: YES_LINES } });
}

/** `paste -sd,` reads its standard input, where just-bash's wants a `-`. */
function paste(original: Command): Command['execute'] {
  return (args, context) => {
    const hasFile = args.some((arg, index) => !/^-./.test(arg) && !/^-s?d$/.test(args[index - 1] ?? ''));
    return original.execute(hasFile ? args : [...args, '-'], context);
  };
}

/** just-bash wants a digit before the point. */
function sleep(original: Command): Command['execute'] {
  return (args, context) =>
    original.execute(
      args.map((arg) => arg.replace(/^\.(?=\d)/, '0.')),
      context,
    );
}

/** Output is never a terminal, so `--color` is dropped. After `--` or `-e`, it is a pattern. */
function grep(original: Command): Command['execute'] {
  return (args, context) => {
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    const isColor = (arg: string, index: number): boolean =>
      index < end && args[index - 1] !== '-e' && /^--colou?r(=(never|auto|always))?$/.test(arg);
    return original.execute(
      args.filter((arg, index) => !isColor(arg, index)),
      context,
    );
  };
}

export function mendUtilities(commands: Map<string, Command>): void {
  for (const [name, mend] of Object.entries({ xargs, yes, paste, sleep, grep, egrep: grep, fgrep: grep })) {
    const original = commands.get(name)!;
    commands.set(name, { ...original, execute: mend(original) });
  }
}
