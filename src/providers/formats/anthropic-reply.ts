// The user's message that answers Anthropic's calls.
import type { Image } from '../images.js';
import { withPlainName } from '../names.js';
import type { Answer, Shown } from '../provider.js';
import type { AnthropicBlock, AnthropicImage, AnthropicMessage } from '../wire-types.js';

type ToolUse = Extract<AnthropicBlock, { type: 'tool_use' }>;

function callsIn(said: AnthropicMessage[]): ToolUse[] {
  return said.flatMap(({ content }) => content.filter((block) => block.type === 'tool_use'));
}

function isFromProgram({ caller }: ToolUse): boolean {
  return (caller?.type ?? 'direct') !== 'direct';
}

export function awaitsProgram(said: AnthropicMessage[]): boolean {
  return callsIn(said).some(isFromProgram);
}

function toImage({ mimeType, base64 }: Image): AnthropicImage {
  const media_type = mimeType as AnthropicImage['source']['media_type'];
  return { type: 'image', source: { type: 'base64', media_type, data: base64 } };
}

function toResult({ id, ok, text, images }: Answer, { toolset_name }: ToolUse): AnthropicBlock {
  return {
    type: 'tool_result',
    tool_use_id: id,
    content: images.length > 0 ? [{ type: 'text', text }, ...images.map(toImage)] : text,
    ...(!ok && { is_error: true }),
    ...(toolset_name && { toolset_name }),
  };
}

export function reply(said: AnthropicMessage[], answers: Answer[], rest: Shown): AnthropicMessage[] {
  const calls = callsIn(said);
  const content = answers.map((answer, index) => toResult(answer, calls[index]!));
  if (rest.text && awaitsProgram(said)) {
    // The API then takes nothing but results. So the text joins one, and if it can, one that the model itself reads.
    const index = Math.max(
      0,
      calls.findLastIndex((call) => !isFromProgram(call)),
    );
    content[index] = toResult({ ...answers[index]!, text: `${answers[index]!.text}\n\n${rest.text}` }, calls[index]!);
  } else if (rest.text) content.push({ type: 'text', text: rest.text }, ...rest.images.map(toImage));
  const echoed = said.map((message) => ({
    ...message,
    content: message.content.map((block) => (block.type === 'tool_use' ? withPlainName(block) : block)),
  }));
  return [...echoed, { role: 'user', content }];
}
