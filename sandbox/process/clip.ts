// Cuts the middle out of a text that is too long for the model. What ends a text, such as a test run's summary, is as
// likely to matter as what starts it.

const MIN_MESSAGE_CHARS = 20_000;
const GAP = /\n\[… (\d+) characters left out \(limits\.outputChars is \d+\) …\]\n/;

/** Stands for the characters that were cut out. */
export function gap(chars: number, outputChars: number): string {
  return `\n[… ${chars} characters left out (limits.outputChars is ${outputChars}) …]\n`;
}

/** At most `chars` characters, the gap's included. If the text had been cut before, the gap counts both cuts. */
export function clip(text: string, chars: number, outputChars: number): string {
  if (text.length <= chars) return text;
  const [mark = '', before = 0] = GAP.exec(text) ?? [];
  const room = chars - gap(text.length + Number(before), outputChars).length;
  if (room < 0) return chars >= 1 ? `${text.slice(0, chars - 1)}…` : '';
  const head = text.slice(0, Math.ceil(room / 2));
  const middle = text.slice(head.length, text.length - Math.floor(room / 2));
  const count = middle.length + (middle.includes(mark) ? Number(before) - mark.length : 0);
  return head + gap(count, outputChars) + text.slice(head.length + middle.length);
}

/** An error's message is for the host too, so a small `outputChars` does not cut it short. `formatResult` does that. */
export function clipMessage(message: string, outputChars: number): string {
  return clip(message, outputChars > MIN_MESSAGE_CHARS ? outputChars : MIN_MESSAGE_CHARS, outputChars);
}
