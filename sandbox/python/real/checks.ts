// The runtime shares its interpreter with the program, which can change it. So whatever it says is given its proper
// types and sizes here, before the host hears of it.
import type { Failure } from '../../process/protocol.js';
import type { CopyProgress } from '../../process/state.js';

export const MAX_TEXT_CHARS = 1_000_000;
const MAX_NOTES = 20;

export const asText = (value: unknown): string | undefined =>
  typeof value === 'string' ? value.slice(0, MAX_TEXT_CHARS) : undefined;
export const asInteger = (value: unknown): number | undefined => (Number.isInteger(value) ? Number(value) : undefined);
export const asNames = (names: string[]): string[] => Array.from(names, String);
export const asNotes = (notes: string[]): string[] =>
  asNames(notes)
    .slice(0, MAX_NOTES)
    .map((note) => asText(note)!);

/** The failure, with the place that another gives. */
export function asFailure(failure: Failure, place: Partial<Record<keyof Failure, unknown>> = failure): Failure {
  const details = {
    line: asInteger(place.line),
    column: asInteger(place.column),
    toolName: asText(place.toolName),
    traceback: asText(place.traceback),
  };
  const given = Object.entries(details).filter(([, value]) => value !== undefined);
  return {
    name: asText(failure.name) ?? 'Error',
    message: asText(failure.message) ?? '',
    ...Object.fromEntries(given),
  };
}

type Progress = Omit<CopyProgress, 'droppedTexts'>;

export function asProgress({ pieces, textParts, complete }: Progress): Progress {
  return {
    pieces: Array.from(pieces, ({ name, chunks, root, dependencies, texts, partial, done }) => ({
      name: String(name),
      kind: 'global',
      chunks: asNames(chunks),
      root: String(root),
      dependencies: asNames(dependencies),
      texts: Array.from(texts, Number),
      partial: Boolean(partial),
      done: Boolean(done),
    })),
    textParts: Array.from(textParts, ([id, part]) => [Number(id), String(part)]),
    complete: Boolean(complete),
  };
}
