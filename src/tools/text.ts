// The model sees every file as plain text with `\n` line ends. As in an editor, a file keeps its byte-order mark and
// its line ends when it is changed.

const BOM = '\uFEFF';

export function plain(saved: string): string {
  return saved.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

function usesCrlf(saved: string): boolean {
  return saved[saved.indexOf('\n') - 1] === '\r';
}

/** `text` with the byte-order mark and line ends of `saved`, where that has them. */
export function savedLike(saved: string, text: string): string {
  const body = usesCrlf(saved) ? text.replace(/\r?\n/g, '\r\n') : text;
  return saved.startsWith(BOM) && !body.startsWith(BOM) ? BOM + body : body;
}

/** The saved text around each occurrence of `target` in its plain form. Mixed line ends stay as they are. */
export function splitSaved(saved: string, target: string): string[] {
  const wanted = target.replaceAll('\r\n', '\n');
  let position = saved.startsWith(BOM) ? 1 : 0;
  const advance = (plainLength: number): number => {
    for (let left = plainLength; left > 0; left--) position += saved.startsWith('\r\n', position) ? 2 : 1;
    return position;
  };
  let start = 0;
  return plain(saved)
    .split(wanted)
    .map(({ length }) => {
      const piece = saved.slice(start, advance(length));
      start = advance(wanted.length);
      return piece;
    });
}

/** Joins the pieces of `saved` with `text`, in the file's line ends. */
export function joinSaved(saved: string, pieces: readonly string[], text: string): string {
  return pieces.join(text.replace(/\r?\n/g, usesCrlf(saved) ? '\r\n' : '\n'));
}
