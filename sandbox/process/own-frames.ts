/** A frame in one of the scripts that sptc runs inside an isolate. */
const GUEST_FRAME = /\n +at (?:[^\n(]*\()?(?:async )?(?:sptc:\w+|<isolated-vm>):\d+:\d+\)?/g;
/** Where a stack leaves the isolate, and the frames of the sandbox process that follow. */
const PROCESS_FRAMES = /\n +at \(<isolated-vm boundary>\)(?:\n +at [^\n]*(?:file|node):[^\n]*:\d+\)?)*/g;

/** Drops sptc's own frames from any JavaScript stack in a text. They say nothing about the program. */
export function withoutOwnFrames(text: string): string {
  if (!text.includes('sptc') && !text.includes('<isolated-vm')) return text;
  return text.replace(PROCESS_FRAMES, '').replace(GUEST_FRAME, '');
}
