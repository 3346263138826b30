import { formatDuration, PHASES } from '../src/trace/phases.js';
import { button, element } from './dom.js';
import type { View } from './view.js';

/** Replay takes the time that the run took, up to this long. */
const MAX_REPLAY_MS = 15_000;

export function createToolbar(view: View): HTMLElement {
  const slider = Object.assign(element('input', ''), { type: 'range', max: view.duration, step: 'any' });
  slider.ariaLabel = 'Moment shown';
  slider.oninput = () => view.seek(slider.valueAsNumber);
  const clock = element('span', 'clock');
  view.on('time', () => {
    slider.valueAsNumber = view.time;
    clock.textContent = formatDuration(view.time);
  });

  const reset = button('', () => view.showAll(), 'Reset zoom');
  // A button that is really disabled loses the focus.
  view.on('range', () => (reset.ariaDisabled = String(!view.zoomed)));

  const search = Object.assign(element('input', ''), { type: 'search', placeholder: 'Tool, cause, error or text' });
  search.ariaLabel = 'Filter rows';
  search.oninput = () => view.find(search.value);

  return element('header', '', element('h1', '', 'sptc timeline'), replayButton(view), slider, clock, reset, search);
}

function replayButton(view: View): HTMLElement {
  const speed = Math.max(1, view.duration / MAX_REPLAY_MS);
  const made = button('replay', () => (frame === undefined ? play() : pause()), 'Replay');
  let frame: number | undefined;

  function play(): void {
    if (view.time >= view.duration) view.seek(0);
    made.textContent = 'Pause';
    step(performance.now());
  }

  function step(last: number): void {
    frame = requestAnimationFrame((now) => {
      view.seek(view.time + (now - last) * speed);
      if (view.time < view.duration) step(now);
      else pause();
    });
  }

  function pause(): void {
    cancelAnimationFrame(frame!);
    frame = undefined;
    made.textContent = 'Replay';
  }

  return made;
}

export function createLegend(): HTMLElement {
  const keys = Object.entries(PHASES).map(([name, text]) => element('span', '', element('i', `phase ${name}`), text));
  const marks = ['claim', 'progress'].map((name) => element('span', '', element('i', name), name));
  return element(
    'footer',
    '',
    ...keys,
    ...marks,
    element('span', 'hint', 'Click a row for details. Drag a chart to zoom.'),
  );
}
