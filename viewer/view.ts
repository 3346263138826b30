type Change = 'range' | 'time' | 'search';

/** What the panels have in common, so that two traces are always compared at the same scale and moment. */
export class View {
  /** The stretch of time that the rows show. */
  from = 0;
  to = 0;
  /** The playhead: the moment at which the code is shown. */
  time = 0;
  search = '';
  readonly #changes = new EventTarget();

  constructor(readonly duration: number) {}

  get zoomed(): boolean {
    return this.from > 0 || this.to < this.duration;
  }

  on(change: Change, listener: () => void): void {
    this.#changes.addEventListener(change, listener);
  }

  /** Where `time` falls in the rows, from 0 at their left edge to 1 at their right. */
  position(time: number): number {
    return (time - this.from) / (this.to - this.from);
  }

  show(from: number, to: number): void {
    this.from = Math.max(0, Math.min(from, this.duration - 1));
    this.to = Math.min(this.duration, Math.max(to, this.from + 1));
    this.#changes.dispatchEvent(new Event('range'));
  }

  showAll(): void {
    this.show(0, this.duration);
  }

  seek(time: number): void {
    this.time = Math.max(0, Math.min(time, this.duration));
    this.#changes.dispatchEvent(new Event('time'));
  }

  find(search: string): void {
    this.search = search.trim().toLowerCase();
    this.#changes.dispatchEvent(new Event('search'));
  }
}
