// What lasts from cell to cell in one isolate: the files, the utilities and the tools.
import type { SandboxConfig, SandboxLimits, ToolShape } from '../../../process/protocol.js';
import { Bash, commandNames, InMemoryFs, type Command, type FileEntry, type Limits, type State } from './just-bash.js';
import { mendUtilities } from './utilities.js';

/** These need libraries that are not in the isolate. */
const LEFT_OUT = new Set(['gzip', 'gunzip', 'zcat', 'html-to-markdown', 'file']);
/** `cpuMs` and `memoryMb` bound a cell, so just-bash's own counts must not end one that is within them. */
const UNCOUNTED = [
  ...['maxCommandCount', 'maxLoopIterations', 'maxAwkIterations', 'maxSedIterations', 'maxJqIterations'],
  ...['maxWorkUnits', 'maxInputBytes', 'maxGlobOperations', 'maxTraversalWork'],
];
const MAX_DEPTH = 1000;
const TOOL_FOLDER = '/usr/bin';

export class Files extends InMemoryFs {
  constructor() {
    super(undefined, { maxTotalBytes: Number.MAX_SAFE_INTEGER });
  }

  /** just-bash would keep what is written to /dev/null. */
  override setEntry(path: string, entry: FileEntry): void {
    if (path !== '/dev/null' || !this.data.has(path)) super.setEntry(path, entry);
  }

  /** just-bash would reset the mode, so a script could not be run once it had been edited. */
  override writeFileSync(
    ...[path, content, options, metadata]: Parameters<InstanceType<typeof InMemoryFs>['writeFileSync']>
  ): void {
    super.writeFileSync(path, content, options, { mode: this.data.get(path)?.mode, ...metadata });
  }
}

export class Machine<Fs extends Files = Files> {
  readonly fs: Fs;
  readonly commands: Map<string, Command>;
  readonly shellLimits: Limits;
  readonly limits: SandboxLimits;
  /** The state of a new shell, which is only ever copied. */
  readonly initial: State;
  /** The files that every shell starts with, which a copy of the state leaves out. */
  readonly systemFiles: Map<string, FileEntry>;
  tools = new Map<string, ToolShape>();
  /** The tools whose names no utility has. */
  #programs: string[] = [];

  constructor(config: SandboxConfig, fs: Fs) {
    const bash = new Bash({
      fs,
      commands: commandNames().filter((name) => !LEFT_OUT.has(name)),
      defenseInDepth: false,
      executionLimits: {
        ...Object.fromEntries(UNCOUNTED.map((name) => [name, Number.MAX_SAFE_INTEGER])),
        maxCallDepth: MAX_DEPTH,
        maxSubstitutionDepth: MAX_DEPTH,
      },
    });
    this.fs = fs;
    this.commands = bash.commands;
    this.shellLimits = bash.limits;
    this.limits = config.limits;
    this.initial = bash.state;
    this.systemFiles = new Map(fs.data);
    mendUtilities(this.commands);
    this.setTools(config.tools);
  }

  /** A shell calls a tool before it looks for a program. Each is one too, so that `command -v` and `which` find it. */
  setTools(tools: readonly ToolShape[]): void {
    for (const name of this.#programs.splice(0)) {
      this.commands.delete(name);
      for (const files of [this.fs.data, this.systemFiles]) files.delete(`${TOOL_FOLDER}/${name}`);
    }
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.#programs = [...this.tools.keys()].filter((name) => /^\w[\w.-]*$/.test(name) && !this.commands.has(name));
    for (const name of this.#programs) {
      const path = `${TOOL_FOLDER}/${name}`;
      this.commands.set(name, {
        name,
        execute: (args, { exec, cwd, stdin, signal }) =>
          exec!('tools', { cwd, signal, args: [name, ...args], stdin: String(stdin), stdinKind: 'bytes' }),
      });
      this.fs.writeFileSync(path, '');
      this.systemFiles.set(path, this.fs.data.get(path)!);
    }
  }
}
