export { decodeStream } from './decode.js';
export { toolDefinitions } from './definitions.js';
export type { Definitions, Format, Message } from './shapes.js';
export { runTurn } from './turn.js';
export type * from './types.js';
