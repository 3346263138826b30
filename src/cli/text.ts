// Text from files, models and tools must not steer the terminal, so control characters are shown and not sent.

/** Keeps tabs and line breaks, and spells out every other control character and the marks that reorder text. */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}
