import { vi } from 'vitest';

export const MAJORS = [
  { major: 6, core: 'ai-6', provider: 'ai-6-openai-compatible' },
  { major: 7, core: 'ai', provider: '@ai-sdk/openai-compatible' },
];

/** The integration, with its own import of `ai` resolved to this major too. */
export async function loadMajor({ core, provider }) {
  const ai = await vi.importActual(core);
  vi.resetModules();
  vi.doMock('ai', () => ai);
  return { ai, ...(await import(provider)), ...(await import('../../src/integrations/ai-sdk/index.js')) };
}
