// Which items are listed, and in what order, given the folds, the filter, the zoom and the sorting.
import { flatten, isCall, type Item } from '../src/trace/outline.js';
import { isWork, lengthOf, phasesOf } from '../src/trace/phases.js';
import type { Trace } from '../src/trace/timeline.js';
import type { View } from './view.js';

export interface Row {
  item: Item;
  depth: number;
  /** Absent if there is nothing to list below it. */
  expanded?: boolean;
}

export type Filter = (item: Item) => boolean;

export class Tree {
  slowestFirst = false;
  /** This item is listed whatever the zoom and the filter, so that a selection does not vanish. */
  pinned: Item | undefined;
  #filter: Filter | undefined;
  readonly #usualFolds = new Set<Item>();
  /** A filter starts with nothing folded, so that it shows every match. The usual folds come back after it. */
  #folds = this.#usualFolds;

  constructor(
    readonly roots: readonly Item[],
    readonly trace: Trace,
    readonly view: View,
  ) {}

  get filtered(): boolean {
    return this.#filter !== undefined;
  }

  get allFolded(): boolean {
    return this.#folds.size > 0 && this.roots.every((item) => item.children.length === 0 || this.#folds.has(item));
  }

  filter(filter: Filter | undefined): void {
    this.#filter = filter;
    this.#folds = filter ? new Set() : this.#usualFolds;
    this.pinned = undefined;
  }

  fold(item: Item, shut: boolean): void {
    if (shut && item.children.length > 0) this.#folds.add(item);
    else this.#folds.delete(item);
  }

  foldAll(shut: boolean): void {
    for (const item of flatten(this.roots)) this.fold(item, shut);
  }

  reveal(item: Item): void {
    this.pinned = item;
    for (let above = item.parent; above; above = above.parent) this.fold(above, false);
  }

  rows(): Row[] {
    if (!this.slowestFirst) return this.#nested(this.roots, 0);
    return flatten(this.roots)
      .filter((item) => isCall(item) && this.#wanted(item))
      .map((item) => ({ item, depth: 0, ms: lengthOf(item.span, this.trace.duration).ms }))
      .sort((a, b) => b.ms - a.ms);
  }

  /** A row stays if it or anything below it is wanted. */
  #nested(items: readonly Item[], depth: number): Row[] {
    return items.flatMap((item) => {
      const below = this.#nested(item.children, depth + 1);
      if (below.length === 0) return this.#wanted(item) ? [{ item, depth }] : [];
      const expanded = !this.#folds.has(item);
      return [{ item, depth, expanded }, ...(expanded ? below : [])];
    });
  }

  #wanted(item: Item): boolean {
    return item === this.pinned || (this.#inZoom(item) && (this.#filter?.(item) ?? true));
  }

  /** A call counts where its tool was at work, and not where it only lay ready. One that never ran counts where it queued. */
  #inZoom({ span }: Item): boolean {
    const { from, to, zoomed } = this.view;
    if (!zoomed) return true;
    const phases = phasesOf(span, this.trace.duration);
    const working = phases.filter(isWork);
    return (working.length > 0 ? working : phases).some((phase) => phase.from <= to && from <= phase.to);
  }
}
