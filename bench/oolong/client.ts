import OpenAI from 'openai';
import type { ModelServer } from '../../test/support/model-server.js';

/** The real `openai` client, for a model server of our own. */
export const clientFor = ({ baseURL }: ModelServer): OpenAI => new OpenAI({ baseURL, apiKey: 'unused' });
