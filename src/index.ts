export { formatResult } from './core/format.js';
export { createLimiter } from './core/limiter.js';
export { createRepl } from './core/repl.js';
export { tool } from './core/tool.js';
export type * from './core/types.js';
