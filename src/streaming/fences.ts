// Finds fenced blocks in streaming Markdown, by CommonMark's rules: a fence is three or more backticks or tildes at the
// start of a line, and only a line with nothing but as many again closes it. So backticks inside the code are safe, and
// a block that is quoted inside another is not code. Text is held back only while its line could still be the closer.

export interface BlockSink {
  write(code: string): void;
  end(): void;
}

interface Block {
  fence: string;
  indent: number;
  /** Absent for a block that is not to be run. */
  sink: BlockSink | undefined;
}

const OPENER = /^([ \t]*)(`{3,}(?![^`]*`)|~{3,})[ \t]*(\S*)/;
const CLOSER = /^([ \t]*)(`+|~+)\s*$/;
const NOT_IN_A_CLOSER = /[^\s`~]/;

export class FenceReader {
  #block: Block | undefined;
  /** The current line, while it is held back. */
  #line = '';
  /** The current line is known to be code, and is passed on as it comes. */
  #passing = false;

  /** `open` is called at each block's start, with its language in lower case. */
  constructor(private readonly open: (language: string) => BlockSink | undefined) {}

  get inBlock(): boolean {
    return this.#block !== undefined;
  }

  /** Forgets the text so far. A block that is open gets no end. */
  reset(): void {
    this.#block = undefined;
    this.#line = '';
    this.#passing = false;
  }

  write(text: string): void {
    for (const piece of text.split(/(?<=\n)/)) {
      if (this.#passing) this.#block?.sink?.write(piece);
      else this.#line += piece;
      if (piece.endsWith('\n')) this.endLine();
      else if (this.#block && !this.#passing && NOT_IN_A_CLOSER.test(piece)) this.#pass(this.#block);
    }
  }

  /** Ends the current line, which the end of the text does too. */
  endLine(): void {
    if (!this.#block) this.#block = this.#opened();
    else if (!this.#closes(this.#block)) this.#pass(this.#block);
    else {
      this.#block.sink?.end();
      this.#block = undefined;
    }
    this.#line = '';
    this.#passing = false;
  }

  #opened(): Block | undefined {
    const [, indent = '', fence, language = ''] = OPENER.exec(this.#line) ?? [];
    return fence ? { fence, indent: indent.length, sink: this.open(language.toLowerCase()) } : undefined;
  }

  #closes(block: Block): boolean {
    const [, indent = '', fence = ''] = CLOSER.exec(this.#line) ?? [];
    return fence.startsWith(block.fence) && indent.length < block.indent + 4;
  }

  /** Passes on the held text, less the indentation of a block in a list. */
  #pass({ indent, sink }: Block): void {
    if (this.#line) sink?.write(this.#line.slice(Math.min(indent, this.#line.search(/[^ \t]|$/))));
    this.#line = '';
    this.#passing = true;
  }
}
