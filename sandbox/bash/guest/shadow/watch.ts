// Notices when a command reads an unknown variable. There are too many ways to do so for the syntax to show them all:
// `${!name}`, a nameref, arithmetic on a variable that holds a name. But just-bash keeps variables in maps, and every one
// of those ways ends in a map's `get` or `has`.
import type { ShellArray } from '../shell/just-bash.js';
import { frames, spoil, type Frame } from './frames.js';
import { unknownAmong, unknownIn, unknownShape } from './unknown.js';

const { get, has } = Map.prototype;

function watched(frame: Frame, name: string, value: string | ShellArray): unknown {
  const facts = frame.watch === 'words' ? frame.facts : undefined;
  if (facts?.overwritten.has(name)) return value;
  const carried = facts?.carries(name);
  if (typeof value !== 'string') {
    spoil(carried ? unknownShape(value) : unknownAmong(value.elements.values()));
    return value;
  }
  const unknown = carried ? undefined : unknownIn(value);
  spoil(unknown);
  // With some number in its place, `$((total + $(llm …)))` goes on to its call.
  return unknown && facts?.inArithmetic.has(name) ? '1' : value;
}

function read(map: Map<unknown, unknown>, key: unknown): unknown {
  const value: unknown = get.call(map, key);
  const frame = frames.current;
  if (value === undefined || !frame?.watch || (map !== frame.state.env && map !== frame.state.arrays)) return value;
  return watched(frame, key as string, value as string | ShellArray);
}

export function watchVariables(): void {
  Map.prototype.get = function (key: unknown) {
    return read(this, key);
  };
  Map.prototype.has = function (key: unknown) {
    return read(this, key) !== undefined || has.call(this, key);
  };
}
