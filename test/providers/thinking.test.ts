import { describe, expect, test } from 'vitest';
import { ThinkingSplitter } from '../../src/streaming/thinking.js';

function split(pieces: string[], opened = false): { text: string; reasoning: string } {
  const got = { text: '', reasoning: '' };
  const splitter = new ThinkingSplitter((event) => {
    if (event.type === 'text-cancelled') got.text = '';
    else got[event.type] += event.text;
  }, opened);
  for (const piece of pieces) splitter.write(piece);
  splitter.flush();
  return got;
}

/** Whole, a character at a time, and cut in two at every place. */
function chunkings(text: string): string[][] {
  return [[text], [...text], ...[...text].map((_, index) => [text.slice(0, index), text.slice(index)])];
}

describe('thinking in the text', () => {
  test.each([
    ['<think>\nHm.\n</think>\n\nYes', 'Yes', '\nHm.\n'],
    ['\n <think>Hm.</think>Yes', 'Yes', 'Hm.'],
    ['Hm.\n</think>\n\nYes', 'Yes', 'Hm.\n'],
    ['It is "so"</think>Yes', 'Yes', 'It is "so"'],
    ['Hm. </think> Yes', 'Yes', 'Hm. '],
    ['</think>Yes', 'Yes', ''],
    ['Hm.</think>', '', 'Hm.'],
    ['<think>Cut sho', '', 'Cut sho'],
    ['<think>a</think>One\n<think>b</think>Two', 'One\nTwo', 'ab'],
    ['<think>End with `</think>`.</think>Yes', 'Yes', 'End with `</think>`.'],
    ['<think>I end with </think> and a draft.\n</think>Yes', 'Yes', 'I end with and a draft.\n'],
    ['<think>It is so </think> Yes', 'Yes', 'It is so '],
    ['```js\ndraft(\n</think>\nYes', 'Yes', '```js\ndraft(\n'],
    ['```js\ndraft()\n```</think>Yes', 'Yes', '```js\ndraft()\n```'],
    ['I use <think> tags.\n</think>\nYes', 'Yes', 'I use <think> tags.\n'],
    ['<think>a</think>It ends:\n</think>', 'It ends:\n</think>', 'a'],
    [`\`${'a'.repeat(250)}\`.</think>Yes`, 'Yes', `\`${'a'.repeat(250)}\`.`],
    ['[THINK]Hm.[/THINK]Yes', 'Yes', 'Hm.'],
    ['Hm.</seed:think>Yes', 'Yes', 'Hm.'],
  ])('%j', (reply, text, reasoning) => {
    for (const pieces of chunkings(reply)) expect(split(pieces)).toEqual({ text, reasoning });
  });

  test.each([
    '  a < b, and [1] <thin',
    ' \n',
    'Strip `</think>` first.',
    'The </think> tag ends it.',
    'Qwen writes <think>this</think> first.',
    "re.sub(r'<think>.*?</think>', '', reply)",
    'reply.replace(/<think>.*<\\/think>/s, "")',
    "```js\nreply.split('</think>')\n```",
    '```py\nprompt = """\n<think>\nHm.\n</think>\n"""\n```',
  ])('%j is all text', (text) => {
    for (const pieces of chunkings(text)) expect(split(pieces)).toEqual({ text, reasoning: '' });
  });

  test('is never text when the prompt is known to have opened it', () => {
    expect(split(['Cut sho'], true)).toEqual({ text: '', reasoning: 'Cut sho' });
    expect(split(['Hm.</think>Yes'], true)).toEqual({ text: 'Yes', reasoning: 'Hm.' });
  });
});
