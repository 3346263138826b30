const OPENING_FENCE = /^\s*(`{3,}|~{3,})[ \t]*([\w+-]*)[^\n`]*\n/;

/** The language that a Markdown fence around the cell names, if there is one. */
export function fenceLanguage(source: string): string | undefined {
  return OPENING_FENCE.exec(source)?.[2];
}

/**
 * Removes what models wrap code in, keeping every line where it was. The result for a prefix of the source is a
 * prefix of the result, once the first line is complete and until the closing fence begins.
 */
export function unwrap(source: string): string {
  const text = source.replace(/^\uFEFF/, '').replace(/^#!.*/, '');
  const fence = OPENING_FENCE.exec(text);
  if (!fence) return text;
  const body = text.slice(fence[0].length);
  // The closing fence is at the very end, or else on a line of its own with prose after it.
  const atEnd = body.trimEnd().endsWith(fence[1]!) ? body.lastIndexOf(fence[1]!) : undefined;
  const end = atEnd ?? new RegExp(`^${fence[1]}\\s*$`, 'm').exec(body)?.index;
  return fence[0].replace(/[^\n]/g, '') + body.slice(0, end);
}
