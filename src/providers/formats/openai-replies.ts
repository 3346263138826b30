// The messages that answer OpenAI's calls, in its two formats.
import { dataUrl, type Image } from '../images.js';
import { withPlainName } from '../names.js';
import { afterResults, type Answer, type Shown } from '../provider.js';
import type { ChatItem, ChatPart, ChatToolCall, ResponsesContent, ResponsesItem } from '../wire-types.js';

function echoChatCall(call: ChatToolCall): ChatToolCall {
  if (call.type === 'custom') return { ...call, custom: withPlainName(call.custom) };
  return { ...call, function: withPlainName(call.function) };
}

/** A tool's message holds only text, so its images follow in one from the user. */
export function replyInChat(said: ChatItem[], answers: Answer[], rest: Shown): ChatItem[] {
  const toImage = (image: Image): ChatPart => ({ type: 'image_url', image_url: { url: dataUrl(image) } });
  const parts = afterResults(answers, rest).flatMap(({ text, images }) => [
    { type: 'text' as const, text },
    ...images.map(toImage),
  ]);
  return [
    ...said.map((item) =>
      item.role === 'assistant' && item.tool_calls ? { ...item, tool_calls: item.tool_calls.map(echoChatCall) } : item,
    ),
    ...answers.map(({ id, text }) => ({ role: 'tool' as const, tool_call_id: id, content: text })),
    ...(parts.length > 0 ? [{ role: 'user' as const, content: parts.length > 1 ? parts : rest.text }] : []),
  ];
}

function isCall(item: ResponsesItem): item is Extract<ResponsesItem, { name: string }> {
  return item.type === 'function_call' || item.type === 'custom_tool_call';
}

function toContent({ text, images }: Shown): ResponsesContent {
  if (images.length === 0) return text;
  const shown = images.map((image) => ({ type: 'input_image', image_url: dataUrl(image), detail: 'auto' }) as const);
  return [{ type: 'input_text', text }, ...shown];
}

export function awaitsProgram(said: ResponsesItem[]): boolean {
  return said.filter(isCall).some(({ caller }) => caller?.type === 'program');
}

export function replyInResponses(said: ResponsesItem[], answers: Answer[], rest: Shown): ResponsesItem[] {
  const outputs = said.filter(isCall).map(({ type, call_id, caller }, index): ResponsesItem => ({
    type: `${type}_output`,
    call_id,
    output: toContent(answers[index]!),
    ...(caller && { caller }),
  }));
  const messages = [...said.map((item) => (isCall(item) ? withPlainName(item) : item)), ...outputs];
  return rest.text ? [...messages, { type: 'message', role: 'user', content: toContent(rest) }] : messages;
}
