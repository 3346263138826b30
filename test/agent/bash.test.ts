import { expect, test } from 'vitest';
import { ask } from '../../src/agent/index.js';
import { keepBash } from '../bash/support.js';
import { cell, startModel } from './model.js';

keepBash();

test("speaks bash throughout, and its prompt's example runs", async () => {
  const example = () => /```repl\n.*?```/s.exec(model.requests[0].messages[0].content)[0];
  const answering = '```sh\nfinal_answer "$(llm_query_batched $context | jq -r \'join("-")\')"\n```';
  const model = await startModel({ Q: [example, cell('echo lost | final_answer lost'), answering] });
  const { answer } = await ask('Q', { ...model.options, language: 'bash', context: 'ruby 😀' });
  expect(answer).toBe('RUBY-😀');
  expect(model.prompts('root').slice(1)).toEqual(['Result of cell 1:\nruby 😀', expect.stringContaining('pipeline')]);
  const system = model.requests[0].messages[0].content;
  expect(system).toContain('final_answer "$value"');
  expect(system).not.toMatch(/await llm|console|JavaScript/);
});
