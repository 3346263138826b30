export type { Effects, ToolTraits } from '../effects.js';
export type { SuspensionStore } from './suspending.js';
export { createCodeMode, type CodeMode, type CodeModeOptions } from './code-mode.js';
