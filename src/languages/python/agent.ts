import { object, text } from '../../common/json-schemas.js';
import type { AgentDialect } from '../agent-dialect.js';

const ANSWER = '_final_answer_text';

export const agent: AgentDialect = {
  prelude: `\
def final_answer(value):
    global ${ANSWER}
    import json
    if value is None:
        raise TypeError("final_answer needs a value, and got None")
    if isinstance(value, (dict, list, tuple, set, frozenset)):
        plain = lambda item: list(item) if isinstance(item, (set, frozenset)) else str(item)
        try:
            value = json.dumps(value, default=plain, ensure_ascii=False)
        except (TypeError, ValueError):
            pass  # JSON has no form for keys such as tuples, so the answer is printed as Python.
    ${ANSWER} = str(value)

def llm_query_batched(prompts):
    if isinstance(prompts, str):
        raise TypeError("llm_query_batched takes a list of prompts. For one prompt, use llm_query")
    return tools.llm_query.map(prompts)`,
  answer: ANSWER,
  fenceTag: 'repl',
  example: 'print(str(context)[:500])',
  batchedCall: 'llm_query_batched(prompts)',
  childSignature: 'rlm_query(question, context)',
  childInput: { ...object({ question: text() }, { context: {} }), 'x-positional': ['question', 'context'] },
  describeValue(value) {
    // Python counts a surrogate pair as one character.
    if (typeof value === 'string')
      return `a str of ${value.replace(/[\u{10000}-\u{10ffff}]/gu, ' ').length} characters`;
    if (Array.isArray(value)) return `a list of ${value.length} items`;
    if (value instanceof Uint8Array) return `${value.length} bytes`;
    if (value instanceof Set) return `a set of ${value.size} items`;
    if (value === null || value === undefined) return 'None';
    if (typeof value === 'boolean') return 'a bool';
    if (typeof value === 'bigint' || Number.isSafeInteger(value)) return 'an int';
    if (typeof value !== 'object' || value instanceof Number) return 'a float';
    if (value instanceof Date) return 'a datetime';
    return `a dict of ${value instanceof Map ? value.size : Object.keys(value).length} keys`;
  },
};
