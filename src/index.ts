export { formatResult } from './repl/format-result.js';
export { createLimiter } from './limits/limiter.js';
export { createRepl } from './repl/create.js';
export { tool } from './calls/tool.js';
export type * from './types.js';
