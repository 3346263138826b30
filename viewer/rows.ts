// The waterfall: a row for each cell and call. Only the rows in sight exist as elements, so scrolling and selecting
// cost the same with thirty calls as with thirty thousand.
import type { Item } from '../src/trace/outline.js';
import { phasesOf } from '../src/trace/phases.js';
import { createAxis } from './axis.js';
import { button, element } from './dom.js';
import { createRow } from './row.js';
import type { Filter, Row, Tree } from './tree.js';

const ROW_PIXELS = 20;

export interface Rows {
  element: HTMLElement;
  filter(filter: Filter | undefined): void;
  /** Selects the one of these that follows the selected one, going round, even if it was not listed. */
  selectNext(items: readonly Item[]): void;
}

export function createRows(tree: Tree, onSelect: (item: Item | undefined) => void): Rows {
  const { trace, view } = tree;
  const content = element('div', 'content');
  const scroller = Object.assign(element('div', 'scroller', content), { role: 'tree', tabIndex: 0 });
  scroller.ariaLabel = 'Cells and calls';
  const folder = button('', () => relist(() => tree.foldAll(!tree.allFolded)));
  const sorter = button('', () => relist(() => (tree.slowestFirst = !tree.slowestFirst), true), 'Slowest first');
  let rows: Row[] = [];
  let selected: Item | undefined;

  const indexOf = (item: Item | undefined): number => rows.findIndex((row) => row.item === item);
  const firstInSight = (): number => Math.ceil(scroller.scrollTop / ROW_PIXELS);

  function selectionInSight(): boolean {
    const top = indexOf(selected) * ROW_PIXELS - scroller.scrollTop;
    return -ROW_PIXELS < top && top < scroller.clientHeight;
  }

  /** Unless the list starts over, the row that the user is at keeps its place on the screen. */
  function relist(change: () => void, startOver = false): void {
    const anchor = selectionInSight() ? selected : scroller.scrollTop > 0 ? rows[firstInSight()]?.item : undefined;
    const offset = indexOf(anchor) * ROW_PIXELS - scroller.scrollTop;
    change();
    rows = tree.rows();
    content.style.paddingTop = '0';
    content.style.height = `${rows.length * ROW_PIXELS}px`;
    scroller.scrollTop = startOver || indexOf(anchor) < 0 ? 0 : indexOf(anchor) * ROW_PIXELS - offset;
    Object.assign(folder, { textContent: tree.allFolded ? 'Unfold all' : 'Fold all', hidden: tree.slowestFirst });
    sorter.ariaPressed = String(tree.slowestFirst);
    draw();
  }

  function draw(): void {
    const first = Math.floor(scroller.scrollTop / ROW_PIXELS);
    const inSight = rows.slice(first, first + Math.ceil(scroller.clientHeight / ROW_PIXELS) + 1);
    content.style.paddingTop = `${first * ROW_PIXELS}px`;
    content.replaceChildren(...inSight.map(drawRow));
    const nothing = tree.filtered ? 'Nothing matches' : tree.slowestFirst ? 'No call was made' : 'Nothing ran';
    if (rows.length === 0) content.append(element('p', 'empty', `${nothing}${view.zoomed ? ' in this stretch' : ''}.`));
  }

  function drawRow(row: Row): HTMLElement {
    const made = createRow(row, trace, view);
    made.ariaSelected = String(row.item === selected);
    made.onclick = ({ target, detail }) => {
      if (row.expanded !== undefined && target === made.querySelector('.twisty')) fold(row.item, row.expanded);
      else if (detail === 2) zoomTo(row.item);
      else select(row.item);
    };
    return made;
  }

  function fold(item: Item, shut: boolean): void {
    relist(() => tree.fold(item, shut));
  }

  function zoomTo({ span }: Item): void {
    const phases = phasesOf(span, trace.duration);
    if (phases.length === 0) return;
    const [from, to] = [phases[0]!.from, phases.at(-1)!.to];
    view.show(from - (to - from) / 10, to + (to - from) / 10);
  }

  function select(item: Item | undefined): void {
    selected = item;
    onSelect(item);
    if (item) {
      const top = indexOf(item) * ROW_PIXELS;
      scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + ROW_PIXELS - scroller.clientHeight));
    }
    draw();
  }

  const move = (index: number): void => select(rows[Math.max(0, Math.min(index, rows.length - 1))]?.item);
  // Someone who has scrolled away from the selection goes on from what they see.
  const step = (by: number): void => move(selectionInSight() ? indexOf(selected) + by : firstInSight());
  const keys: Record<string, () => void> = {
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    Home: () => move(0),
    End: () => move(Infinity),
    ArrowLeft: () => selected && fold(selected, true),
    ArrowRight: () => selected && fold(selected, false),
    Enter: () => selected && zoomTo(selected),
    Escape: () => select(undefined),
  };
  scroller.onkeydown = (event) => {
    if (event.key in keys) event.preventDefault();
    keys[event.key]?.();
  };
  scroller.onscroll = draw;
  new ResizeObserver(draw).observe(scroller);
  view.on('range', () => relist(() => (tree.pinned = selectionInSight() ? selected : undefined)));

  const axis = element('div', 'axis', element('div', 'label', folder), createAxis(view), element('div', '', sorter));
  return {
    element: element('div', 'rows', axis, scroller),
    filter: (filter) => relist(() => tree.filter(filter), filter !== undefined),
    selectNext(items) {
      const item = items[(items.findIndex((other) => other === selected) + 1) % items.length]!;
      relist(() => tree.reveal(item));
      select(item);
      scroller.focus();
    },
  };
}
