export { ask } from './agent.js';
export type * from './types.js';
