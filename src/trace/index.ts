export { recordTrace, type TraceOptions, type TraceRecorder } from './record.js';
