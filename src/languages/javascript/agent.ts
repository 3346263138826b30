import type { AgentDialect } from '../agent-dialect.js';

const ANSWER = '__answer';

export const agent: AgentDialect = {
  prelude: `\
var ${ANSWER};
function final_answer(value) {
  if (value === undefined || value instanceof Promise) throw new TypeError('final_answer needs a value. Is an await missing?');
  const plain = (key, item) => (item instanceof Map ? Object.fromEntries(item) : item instanceof Set ? [...item] : item);
  ${ANSWER} = typeof value === 'object' ? JSON.stringify(value, plain) : String(value);
}
function llm_query_batched(prompts) {
  return Promise.all(prompts.map((prompt) => tools.llm_query(prompt)));
}`,
  answer: ANSWER,
  fenceTag: 'repl',
  example: 'console.log(JSON.stringify(context).slice(0, 500));',
  batchedCall: 'await llm_query_batched(prompts)',
  childSignature: 'rlm_query(question: string, context?: unknown)',
  describeValue(value) {
    if (typeof value === 'string') return `a string of ${value.length} characters`;
    if (Array.isArray(value)) return `an array of ${value.length} items`;
    if (typeof value !== 'object' || value === null) return `of type ${value === null ? 'null' : typeof value}`;
    const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
    if (type === 'Object') return `an object of ${Object.keys(value).length} keys`;
    if (value instanceof Map || value instanceof Set) return `a ${type} of ${value.size} items`;
    if (value instanceof URL) return `a string of ${value.href.length} characters`;
    return `of type ${type}${'byteLength' in value ? `, with ${String(value.byteLength)} bytes` : ''}`;
  },
};
