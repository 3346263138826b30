// Who writes the agent's turns. Sub-calls always go to the live server.
import type { ChatClient, ChatRequest } from '../../src/agent/index.js';
import { type ModelServer, serveModel } from '../../test/support/model-server.js';
import { stream } from '../harness/stream.js';
import { clientFor } from '../oolong/client.js';
import { readRecording } from '../oolong/live/recording.js';
import { serveRecording } from '../oolong/live/replay.js';
import type { LiveTask } from './tasks.js';

export interface Writer {
  /** Stands above the figures, so that they are never taken for more than they are. */
  label: string;
  /** Whether the live server reads the agent's prompt. */
  onServer: boolean;
  /** The client for the turns of one run. */
  open(task: LiveTask, repeat: number): Promise<{ client: ChatClient; close?(): void }>;
}

type Create = ChatClient['chat']['completions']['create'];

export const clientOf = (create: Create): ChatClient => ({ chat: { completions: { create } } });
const isTurn = ({ messages }: ChatRequest): boolean => messages[0]?.role === 'system';
const replyOf = ({ cell }: LiveTask): string => `\`\`\`repl\n${cell}\n\`\`\``;
const served = (server: ModelServer): Awaited<ReturnType<Writer['open']>> => ({ ...server, client: clientFor(server) });

/** Adds fields that only some servers know to each request. */
export function withFields(client: ChatClient, fields: object): ChatClient {
  return clientOf((request, options) => client.chat.completions.create({ ...request, ...fields }, options));
}

export function routed(turns: ChatClient, subCalls: ChatClient): ChatClient {
  return clientOf((request, options) => (isTurn(request) ? turns : subCalls).chat.completions.create(request, options));
}

export function modelWriter(client: ChatClient): Writer {
  return { label: 'Cells written by the live model', onServer: true, open: async () => ({ client }) };
}

/** The script costs the server nothing, as if a model on another machine were writing it. */
export function scriptWriter(tokensPerSecond: number): Writer {
  return {
    label: `Scripted cells at ${tokensPerSecond} tokens a second, with a live sub-model`,
    onServer: false,
    open: (task) =>
      serveModel(async (_request, reply) => {
        await stream(replyOf(task), reply.write, { chars: 4, ms: 1000 / tokensPerSecond });
        reply.end();
      }).then(served),
  };
}

/** A llama.cpp grammar that allows only the script makes the server generate it, in competition with the sub-calls. */
export function grammarWriter(client: ChatClient): Writer {
  return {
    label: 'Scripted cells that a grammar makes the server generate, with a live sub-model',
    onServer: true,
    open: async (task) => ({ client: withFields(client, { grammar: `root ::= ${JSON.stringify(replyOf(task))}` }) }),
  };
}

/** Both runs of a pair get the same streams: those of a run at `off`, which no early call slowed down. */
export function replayWriter(file: string, tasks: LiveTask[]): Writer {
  const recorded = readRecording(file).filter(({ run }) => run.level === 'off');
  const runsOf = (task: LiveTask): typeof recorded => recorded.filter(({ run }) => run.task === task.id);
  const missing = tasks.find((task) => runsOf(task).length === 0);
  if (missing) throw new Error(`${file} has no run of ${missing.id}. Choose the tasks that it was recorded with.`);
  const sources = new Set(tasks.flatMap(runsOf).map(({ run }) => run.scenario));
  return {
    label: `Replayed streams, with a live sub-model. Recorded as: ${[...sources].join('; ')}`,
    onServer: false,
    open(task, repeat) {
      const runs = runsOf(task);
      return serveRecording(runs[repeat % runs.length]!.exchanges).then(served);
    },
  };
}
