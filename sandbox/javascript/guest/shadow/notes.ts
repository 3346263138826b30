// What a pass notes about its unknowns: the lines where they arise, and the calls that they hold up. Which of the
// former lead to which of the latter is worked out afterwards, from the code (see shadow/sources).
import { LoggedSet } from './logged-set.js';

export interface Note {
  /**
   * An unknown arose from a `pending` call, from a `value` that no shadow can know, or from a `variable` that the copy
   * lacks. A call was held up by its `arguments`, by a `doubt`, by its unknown `callee`, because it is a `repeat` in an
   * open loop, or because an earlier statement made it `unlikely`.
   */
  kind: 'pending' | 'value' | 'variable' | 'arguments' | 'doubt' | 'callee' | 'repeat' | 'unlikely';
  cell: number;
  /** For a variable this is 0. */
  line: number;
  /** Of the tool, value or variable. */
  name: string;
}

export class Notes extends LoggedSet<Note> {
  note(kind: Note['kind'], cell: number, line: number, name: string): void {
    // A loop notes the same thing in every round.
    const last = this.list.at(-1);
    if (last?.kind === kind && last.line === line && last.name === name && last.cell === cell) return;
    this.add({ kind, cell, line, name }, `${kind} ${cell} ${line} ${name}`);
  }
}
