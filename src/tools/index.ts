import { sharedOf } from '../calls/tool.js';
import { anything, checkOptions, isRecord, ofType } from '../common/check.js';
import type { Tool } from '../index.js';
import { fileTools } from './files.js';
import { resolveCodingLimits, type CodingLimits } from './limits.js';
import { openRoot } from './root.js';
import { searchTools } from './search.js';
import { shellTool, type ShellOptions } from './shell.js';

export type { CodingLimits, ShellOptions };

export interface CodingToolsOptions {
  /** The folder that the file tools cannot leave. */
  root: string;
  /** Adds `shell`, which starts in the root and is not confined to it. Default: false. */
  shell?: boolean | ShellOptions;
  /** Searches skip what the `.gitignore` files in and below the root name, unless it is asked for by name. Default: false. */
  gitignore?: boolean;
  limits?: CodingLimits;
}

/** `read`, `list`, `glob`, `grep`, `write` and `edit`, and `shell` on request. Resources are absolute real paths. */
export function codingTools(options: CodingToolsOptions): Record<string, Tool> {
  checkOptions('codingTools', options, {
    root: anything,
    shell: {
      test: (shell) => typeof shell === 'boolean' || isRecord(shell),
      expected: 'a boolean, or { program, env }',
    },
    gitignore: ofType('boolean'),
    limits: anything,
  });
  const { shell, gitignore = false } = options;
  const root = openRoot(options.root);
  const limits = resolveCodingLimits(options.limits);
  const tools = {
    ...fileTools(root, limits),
    ...searchTools(root, gitignore, limits),
    ...(shell && { shell: shellTool(root, shell === true ? {} : shell, limits) }),
  };
  for (const made of Object.values(tools)) sharedOf(made).place = root.resources('.')[0];
  return tools;
}
