// The page is a fixed shell: the viewer's script and styles, and the traces as JSON. Nothing from a trace is ever
// markup. The viewer only makes text nodes of it, and the page's policy allows no other script and no request.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { builtFile } from '../common/manifest.js';
import type { Trace } from './timeline.js';

/** One self-contained HTML page that shows the traces side by side, on one time scale. */
export function renderTracePage(traces: readonly Trace[]): string {
  if (traces.length < 1 || traces.length > 2) throw new RangeError(`A page shows 1 or 2 traces, not ${traces.length}`);
  const script = asset('main.js');
  const style = asset('main.css');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>sptc timeline</title>
<style>${style}</style>
<body>
<noscript>This timeline needs JavaScript.</noscript>
<script type="application/json" id="traces">${JSON.stringify(traces).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}

function asset(name: string): string {
  return readFileSync(builtFile(`viewer/${name}`), 'utf8');
}

function hash(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}
