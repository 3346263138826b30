import type { Command } from 'commander';
import type { Risk, ToolAudit } from '../../providers/effect-audit.js';
import { addToolsFlag, loadTools } from '../flags.js';
import { divertConsole, print } from '../output.js';
import { printable } from '../read-text.js';

const JSON_VERSION = 1;

const RISKS: Record<Risk, string> = {
  'no-effect': 'no declared effect, so it counts as a write: set effect',
  'write-without-resources': 'a write without resources drops every early read: set resources',
  'unlimited-fan-out': 'a cell can start any number of calls at once: set concurrency or rateLimit',
};

function describeTool(audit: ToolAudit): string {
  const { name, effect, early, parallel, concurrency, rateLimit, orderedAgainst, risks } = audit;
  const { always, onSharedResources } = orderedAgainst;
  const limits = [
    concurrency && `${concurrency} at once`,
    rateLimit && `${rateLimit.limit} per ${rateLimit.intervalMs} ms`,
  ].filter(Boolean);
  const ordered = [
    always.length > 0 && `always with ${always.join(', ')}`,
    onSharedResources.length > 0 && `on shared resources with ${onSharedResources.join(', ')}`,
  ].filter(Boolean);
  const rows = [
    ['early', early ? 'yes' : 'no'],
    ['parallel', parallel.replaceAll('-', ' ') + (limits.length > 0 ? ` (${limits.join(', ')})` : '')],
    ['ordered', ordered.join('; ') || 'never'],
    ...risks.map((risk) => ['risk', RISKS[risk]]),
  ];
  return [`${name} (${effect})`, ...rows.map(([label, text]) => `  ${label!.padEnd(10)}${text}`)].join('\n');
}

function report(tools: ToolAudit[]): string {
  const early = tools.filter((audit) => audit.early).length;
  const risks = tools.flatMap((audit) => audit.risks).length;
  return [...tools.map(describeTool), `Tools: ${tools.length}. May run early: ${early}. Risks: ${risks}.`].join('\n\n');
}

export function register(program: Command): void {
  addToolsFlag(program.command('audit'))
    .description('show which tools may run early or in parallel, and what looks risky')
    .option('--json', 'print JSON')
    .action(async (flags: { tools?: string; json?: boolean }) => {
      if (flags.tools === undefined) throw new Error('Say which tools to audit, with --tools <module>');
      const { auditTools } = await import('../../providers/effect-audit.js');
      divertConsole();
      const tools = auditTools(await loadTools(flags.tools));
      print(printable(flags.json ? JSON.stringify({ version: JSON_VERSION, tools }, null, 2) : report(tools)));
    });
}
