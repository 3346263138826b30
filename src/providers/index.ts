export { decodeStream } from './decode.js';
export { toolDefinitions } from './definitions.js';
export type { Definitions, Format, Message } from './wire-types.js';
export { runTurn } from './turn.js';
export type * from './types.js';
