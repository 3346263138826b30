interface Link<Item> {
  item: Item;
  before: Link<Item> | undefined;
  after: Link<Item> | undefined;
}

/** A queue that may be left from any place. A `Set` would do, but finding its first item slows as items are deleted. */
export class Line<Item> {
  readonly #links = new Map<Item, Link<Item>>();
  #first: Link<Item> | undefined;
  #last: Link<Item> | undefined;

  get first(): Item | undefined {
    return this.#first?.item;
  }

  /** An item that is in the line already keeps its place. */
  join(item: Item): void {
    if (this.#links.has(item)) return;
    const link = { item, before: this.#last, after: undefined };
    this.#links.set(item, link);
    if (this.#last) this.#last.after = link;
    else this.#first = link;
    this.#last = link;
  }

  /** Says whether the item was in the line. */
  leave(item: Item): boolean {
    const link = this.#links.get(item);
    if (!link) return false;
    if (link.before) link.before.after = link.after;
    else this.#first = link.after;
    if (link.after) link.after.before = link.before;
    else this.#last = link.before;
    return this.#links.delete(item);
  }
}
