export type { Effects, ToolTraits } from '../embed/effects.js';
export { createCodeMode, type CodeMode, type CodeModeOptions } from './code-mode.js';
