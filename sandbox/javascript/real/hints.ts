// A model that reaches for Node or a shell gets told what it has instead, which saves it a turn of guessing.
import { ABSENT } from '../common/absent.js';
import { fenceLanguage } from '../../process/unwrap.js';
import { FENCE_TAGS } from '../common/fence-tags.js';
import type { Failure, ToolShape } from '../../process/protocol.js';
import { AWAIT } from '../syntax/advice.js';
import { normalize } from '../syntax/normalize.js';

const SHELL =
  /^\s*(\$ |\.{0,2}\/[\w.-]+(\/|\s|$)|(ls|cd|cat|pwd|echo|grep|rg|find|git|npm|npx|node|pip3?|python3?|curl|wget|mkdir|rm|cp|mv|sed|awk|head|tail|wc|make|sudo|bash|sh|touch|chmod|docker|tar)(\s+[^\s=(.]|\s+\.(\s|\/|$)|\s*$))/;
const PYTHON = /^\s*(def \w+\(.*:|for \w.* in .*:|import \w+|from [\w.]+ import .*)\s*$/m;
const MAX_TOOLS_NAMED = 40;

function available(tools: readonly ToolShape[]): string {
  const names = tools.slice(0, MAX_TOOLS_NAMED).map(({ name }) => name);
  const more = tools.length > names.length ? ' and the others in `tools`' : '';
  const listed = names.length > 0 ? `the tools ${names.join(', ')}${more}` : 'no tools';
  return `This sandbox has no modules, files, network, process or shell. Available: standard JavaScript, console, timers, URL, TextEncoder, structuredClone, and ${listed}.`;
}

export function withHint(failure: Failure, source: string, tools: readonly ToolShape[]): Failure {
  const { name, message } = failure;
  // In a plain function, `await (x)` is a call.
  if (message === 'await is not defined') return { ...failure, message: `${message}. ${AWAIT}` };
  const unreadable = name === 'SyntaxError' || name === 'ReferenceError';
  const start = normalize(source).slice(0, 500);
  const tag = fenceLanguage(source)?.toLowerCase();
  const foreign = unreadable && (SHELL.test(start) || PYTHON.test(start) || (tag && !FENCE_TAGS.includes(tag)));
  const absent =
    name === 'ReferenceError'
      ? ABSENT.has(message.replace(' is not defined', ''))
      : /^tools\b\S* is not a function$/.test(message);
  if (!foreign && !absent && name !== 'ImportError') return failure;
  const language = foreign ? 'A cell is JavaScript or TypeScript, not a shell command or another language. ' : '';
  return { ...failure, message: `${message.replace(/\.?$/, '.')} ${language}${available(tools)}` };
}
