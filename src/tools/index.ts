import { sharedOf } from '../calls/tool.js';
import { anything, checkOptions, ofType } from '../common/check.js';
import type { Tool } from '../index.js';
import { fileTools } from './files.js';
import { openRoot } from './root.js';
import { searchTools } from './search.js';
import { shellTool } from './shell.js';

export interface CodingToolsOptions {
  /** The folder that the file tools cannot leave. */
  root: string;
  /** Adds `shell`, which starts in the root and is not confined to it. Default: false. */
  shell?: boolean;
}

/** `read`, `list`, `glob`, `grep`, `write` and `edit`, and `shell` on request. Resources are absolute real paths. */
export function codingTools(options: CodingToolsOptions): Record<string, Tool> {
  checkOptions('codingTools', options, { root: anything, shell: ofType('boolean') });
  const root = openRoot(options.root);
  const tools = { ...fileTools(root), ...searchTools(root), ...(options.shell && { shell: shellTool(root) }) };
  for (const made of Object.values(tools)) sharedOf(made).place = root.resources('.')[0];
  return tools;
}
