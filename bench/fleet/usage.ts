import { Redis } from 'ioredis';
import { round, type Figure } from '../cost/measurement.js';

/** What a Redis has done since it started. */
export interface RedisUsage {
  requests: number;
  /** With those that scripts run. */
  commands: number;
  cpuMs: number;
}

export async function usageOf(url: string): Promise<RedisUsage> {
  const client = new Redis(url);
  const info = await client.info('everything').finally(() => client.disconnect());
  const read = (label: string): number => Number(new RegExp(`^${label}([\\d.]+)`, 'm').exec(info)?.[1] ?? 0);
  return {
    requests: read('cmdstat_evalsha:calls='),
    commands: read('total_commands_processed:'),
    cpuMs: 1000 * (read('used_cpu_user:') + read('used_cpu_sys:')),
  };
}

/** This has no target. It is what an estimate of one Redis's capacity starts from. */
export function usagePerCall(what: string, before: RedisUsage, after: RedisUsage, calls: number): Figure {
  const each = (name: keyof RedisUsage): string => round((after[name] - before[name]) / calls);
  const measured = `${each('requests')} requests, ${each('commands')} commands, ${each('cpuMs')} ms CPU`;
  return { what, measured, target: '', passed: true };
}
