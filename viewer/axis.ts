// The time scale above the rows. Its ticks and the playhead reach down behind them.
import { roundInterval } from '../src/trace/phases.js';
import { element, place } from './dom.js';
import type { View } from './view.js';

const TICK_PIXELS = 55;

export function createAxis(view: View): HTMLElement {
  const playhead = element('div', 'playhead');
  const track = element('div', 'track');

  function draw(): void {
    const step = roundInterval(((view.to - view.from) * TICK_PIXELS) / Math.max(track.clientWidth, TICK_PIXELS));
    track.replaceChildren(playhead);
    for (let count = Math.ceil(view.from / step); count * step < view.to; count++) {
      track.append(place(element('span', 'tick', tickText(count * step, step)), view.position(count * step)));
    }
    movePlayhead();
  }

  function movePlayhead(): void {
    place(playhead, view.position(view.time)).hidden = view.time < view.from || view.time >= view.to;
  }

  new ResizeObserver(draw).observe(track);
  view.on('range', draw);
  view.on('time', movePlayhead);
  return track;
}

function tickText(time: number, step: number): string {
  if (time === 0) return '0';
  return step >= 100 ? `${time / 1000} s` : `${Number(time.toFixed(2))} ms`;
}
