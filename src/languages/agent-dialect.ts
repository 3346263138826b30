// The parts of the recursive agent's prompt and prelude that differ from language to language.
import type { JsonSchema } from '../types.js';

export interface AgentDialect {
  /**
   * Defines `llm_query_batched` on the tool `llm_query`, and `final_answer`. That changes nothing but its own REPL. As a
   * tool it would be a write, and so would every `rlm_query`.
   */
  readonly prelude: string;
  /** The variable in which `final_answer` leaves the answer, as a string. */
  readonly answer: string;
  /** The tag of the fences that the model is asked for. */
  readonly fenceTag: string;
  /** A cell that shows the start of `context`. */
  readonly example: string;
  /** How a call to `llm_query_batched` is written. */
  readonly batchedCall: string;
  /** The same for `final_answer`, where that is not as `final_answer(value)`. */
  readonly answerCall?: string;
  /** How `rlm_query` is declared: a signature for its description, and a schema where arguments can have names. */
  readonly childSignature: string;
  readonly childInput?: JsonSchema;
  /** The type and size of a value, in the language's own words. */
  describeValue(value: unknown): string;
}
