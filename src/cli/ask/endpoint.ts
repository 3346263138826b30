// The `openai` client, which is an optional peer, and its failures in words that say what to do.
import { InvalidArgumentError } from 'commander';
import type { ChatClient } from '../../agent/index.js';

export interface Endpoint {
  client: ChatClient;
  /** Gives a failure of the endpoint as one line, and any other as it is. */
  explain(error: unknown): unknown;
}

const RETRIES = 3;

const rootCause = (error: Error): Error => (error.cause instanceof Error ? rootCause(error.cause) : error);

export function parseTemperature(text: string): number {
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a number of at least 0.');
}

export async function connect(baseURL: string): Promise<Endpoint> {
  if (!/^https?:\/\//.test(baseURL) || !URL.canParse(baseURL)) {
    throw new Error(`--base-url must be an HTTP address, such as http://localhost:8000/v1, and not ${baseURL}`);
  }
  const { OpenAI, APIConnectionError, APIError } = await import('openai').catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === 'ERR_MODULE_NOT_FOUND'
      ? new Error('This command needs the openai package: npm install openai', { cause })
      : cause;
  });
  const key = process.env.OPENAI_API_KEY;
  const { origin, pathname } = new URL(baseURL);
  const address = origin + pathname;

  function describe(error: unknown): string | undefined {
    if (!(error instanceof Error)) return undefined;
    const cause: NodeJS.ErrnoException = rootCause(error);
    if (error instanceof APIConnectionError) return `Cannot reach ${address}: ${cause.message || cause.code}`;
    if (cause.code === 'UND_ERR_SOCKET') return `${address} closed the connection in the middle of a reply`;
    if (!(error instanceof APIError)) return undefined;
    if (error.status === 401)
      return key ? `${address} refused the key in OPENAI_API_KEY` : `${address} needs a key: set OPENAI_API_KEY`;
    return `${address} answered: ${error.message.replace(/\s+/g, ' ').slice(0, 300)}`;
  }

  return {
    // Local servers want no key, but the client insists on one.
    client: new OpenAI({ baseURL, apiKey: key || 'none', maxRetries: RETRIES }),
    explain(cause) {
      const line = describe(cause);
      return line ? new Error(line, { cause }) : cause;
    },
  };
}
