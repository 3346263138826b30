// What pi's model is shown: the tool's description, and a cell's result.
import type { AgentToolResult } from '@earendil-works/pi-coding-agent';
import type { CellResult, ReplOptions, Tool } from '../../index.js';
import type { Language } from '../../languages/language.js';
import { describeSupplied } from '../../languages/supplied.js';
import { WEB_IMAGES } from '../../providers/images.js';
import { resolveLimits } from '../../repl/options.js';
import { Toolset } from '../../repl/toolset.js';
import { presentToModel } from '../blocks.js';

/** As `repl.describe()`. pi asks for it as its tools change, which is before the REPL has them, or exists at all. */
export function describer(language: Language, options: ReplOptions): (tools: Record<string, Tool>) => string {
  const supplied = describeSupplied(language, options, resolveLimits(options.limits).outputChars);
  return (tools) => `${language.describe(new Toolset(language, tools, options.toolSearch).declared)}\n\n${supplied()}`;
}

/** pi itself resizes the images, and leaves them out for a model or a setting that takes none. */
export function contentOf(result: CellResult): AgentToolResult<unknown>['content'] {
  const { text, images } = presentToModel(result, { types: WEB_IMAGES });
  const blocks = images.map(({ mimeType, base64 }) => ({ type: 'image' as const, mimeType, data: base64 }));
  return [{ type: 'text', text }, ...blocks];
}
