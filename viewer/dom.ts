type Child = Node | string | false | undefined;

/** Makes an element. Strings become text nodes, which is the only way that a trace's text enters the page. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

export function button(className: string, onclick: () => void, ...children: Child[]): HTMLButtonElement {
  return Object.assign(element('button', className, ...children), { onclick });
}

/** Sets an element's left edge and width, as shares of its parent's width. */
export function place<Placed extends HTMLElement>(placed: Placed, left: number, right?: number): Placed {
  // What begins at the very end, as where a trace was cut off, must still be in sight.
  placed.style.left = right === undefined ? `${left * 100}%` : `min(${left * 100}%, 100% - 4px)`;
  if (right !== undefined) placed.style.width = `${(right - left) * 100}%`;
  return placed;
}
