export { renderTracePage } from './page.js';
export { readTrace } from './read.js';
export { recordTrace, type TraceOptions, type TraceRecorder } from './record.js';
export type { CallSpan, CellSpan, Span, Trace } from './timeline.js';
