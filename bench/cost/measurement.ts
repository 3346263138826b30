import type { LanguageName, SpeculationLevel } from 'sptc';

/** For a cost that speculation may change. */
export const OFF_AND_ON: SpeculationLevel[] = ['off', 'balanced'];

/** One measured number beside its target. */
export interface Figure {
  what: string;
  measured: string;
  target: string;
  passed: boolean;
}

export interface Measurement {
  name: string;
  /** Default: JavaScript. */
  language?: LanguageName;
  /** No figure is an elapsed time, so it can run beside others of its kind. */
  untimed?: boolean;
  measure(): Promise<Figure[]>;
}

/** Three significant digits, and no exponent. */
export function round(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

/** A figure that must stay under `bound`. `detail` is shown and not judged. */
export function under(what: string, value: number, bound: number, unit: string, detail?: string): Figure {
  const measured = `${round(value)} ${unit}${detail ? ` (${detail})` : ''}`;
  return { what, measured, target: `under ${bound} ${unit}`, passed: value < bound };
}

export function shareOfLimit(what: string, limitMs: number, wallMs: number, bound: number): Figure {
  const share = limitMs / wallMs;
  const measured = `${share.toFixed(3)} (${round(wallMs)} ms against ${round(limitMs)})`;
  return { what, measured, target: `${bound} of the limit`, passed: share >= bound };
}
