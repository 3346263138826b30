export type { Effects, ToolTraits } from '../effects.js';
export { createCodeMode, type CodeMode, type CodeModeOptions } from './code-mode.js';
