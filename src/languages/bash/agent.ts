import { object, text } from '../../common/json-schemas.js';
import type { AgentDialect } from '../agent-dialect.js';

const ANSWER = '_final_answer_text';

export const agent: AgentDialect = {
  prelude: `\
final_answer() {
  if (($# == 0 || BASHPID != $$)); then
    echo 'final_answer takes the answer as its argument, and cannot be in a pipeline, a job or $(...)' >&2
    return 1
  fi
  ${ANSWER}="$*"
}
llm_query_batched() {
  local prompt
  { for prompt in "$@"; do llm_query "$prompt" | jq -Rs 'rtrimstr("\\n")' & done; wait; } | jq -sc .
}`,
  answer: ANSWER,
  fenceTag: 'repl',
  example: 'echo "${context:0:500}"',
  batchedCall: 'llm_query_batched "${prompts[@]}"',
  answerCall: 'final_answer "$value"',
  childSignature: 'rlm_query QUESTION [CONTEXT]',
  childInput: { ...object({ question: text() }, { context: {} }), 'x-positional': ['question', 'context'] },
  describeValue(value) {
    if (typeof value === 'string') return `a string of ${value.length} characters`;
    if (value instanceof Uint8Array) return `${value.length} bytes, in base64`;
    return Array.isArray(value) ? `an array of ${value.length} items` : 'a string of JSON';
  },
};
