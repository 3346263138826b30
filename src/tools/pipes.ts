// The pipes that Node gives a child are sockets, and Linux cannot open a socket by name. So `echo > /dev/stderr`, which
// scripts often use, would fail. Node cannot make a true pipe, but it can open a named one.
import { execFile } from 'node:child_process';
import { constants, openSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export interface Pipe {
  reader: Socket;
  /** The descriptor to give a child. The host must then close its own, or the reader never ends. */
  writer: number;
}

function openPipe(path: string): Pipe {
  const reader = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
  try {
    return { reader, writer: openSync(path, constants.O_WRONLY) };
  } catch (error) {
    reader.destroy();
    throw error;
  }
}

/** Pipes for a command's two outputs. Their names are gone by the time that it returns. */
export async function openOutputPipes(): Promise<Pipe[]> {
  const folder = await mkdtemp(join(tmpdir(), 'sptc-pipes-'));
  try {
    const paths = [join(folder, 'stdout'), join(folder, 'stderr')];
    await promisify(execFile)('mkfifo', paths);
    return paths.map(openPipe);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
