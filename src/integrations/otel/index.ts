// OpenTelemetry spans for cells and calls. A call's span lasts from its launch or request to its ending, so an early
// call's span covers the time that its result lay ready. Arguments, results, code and the text of progress are never
// exported.
import * as otel from '@opentelemetry/api';
import { isRecord } from '../../common/check.js';
import type { CallEvent, CellEvent, Tracer } from '../../types.js';

export interface OtelOptions {
  /** Default: the tracer named `sptc` of the global provider. */
  tracer?: otel.Tracer;
}

/** Makes a tracer, for the REPL's `trace` option, that emits spans through `@opentelemetry/api`. */
export function otelTracer({ tracer = otel.trace.getTracer('sptc') }: OtelOptions = {}): Tracer {
  // Shared between REPLs, since a child's spans go under the call that it serves.
  const calls = new Map<string, otel.Span>();
  const progressCounts = new WeakMap<otel.Span, number>();

  return {
    around(call, work) {
      const span = calls.get(call.id);
      return span ? otel.context.with(otel.trace.setSpan(otel.context.active(), span), work) : work();
    },

    attach(repl, parent) {
      const served = parent && calls.get(parent.id);
      const cells = new Map<number | undefined, otel.Span>();

      function start(name: string, startTime: number, attributes: otel.Attributes, under = served): otel.Span {
        const active = otel.context.active();
        return tracer.startSpan(name, { startTime, attributes }, under ? otel.trace.setSpan(active, under) : active);
      }

      repl.on('cell', (event) => {
        const span = cells.get(event.cell) ?? start('sptc.cell', event.time, { 'sptc.cell.id': event.cell });
        if (event.type === 'finished') cells.delete(event.cell);
        else cells.set(event.cell, span);
        updateCell(span, event);
      });

      repl.on('call', (event) => {
        const span =
          calls.get(event.id) ??
          start(`execute_tool ${event.tool}`, event.time, callAttributes(event), cells.get(event.cell));
        if (event.type in OUTCOMES) calls.delete(event.id);
        else calls.set(event.id, span);
        if (event.type === 'progress') noteProgress(span, event, progressCounts);
        else updateCall(span, event);
      });
    },
  };
}

/** By default a span keeps its last 128 events, and those of the call's life must not be pushed out. */
const MAX_PROGRESS_EVENTS = 100;

const OUTCOMES: Partial<Record<CallEvent['type'], string>> = { claimed: 'claimed', ran: 'missed', wasted: 'wasted' };

function callAttributes({ type, id, tool, line }: CallEvent): otel.Attributes {
  return {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': tool,
    'gen_ai.tool.call.id': id,
    'sptc.call.early': type === 'launched',
    'sptc.call.line': line,
  };
}

function updateCell(span: otel.Span, event: CellEvent): void {
  if (event.type === 'ended' || event.type === 'started') span.addEvent(event.type, event.time);
  if (event.type !== 'finished') return;
  const { launched, claimed, missed, wasted, savedMs, streamMs, runMs, burst } = event.result.stats;
  const stats = { launched, claimed, missed, wasted, saved_ms: savedMs, stream_ms: streamMs, run_ms: runMs, burst };
  for (const [name, value] of Object.entries(stats)) span.setAttribute(`sptc.cell.${name}`, value);
  const { reported = {}, reportedWasted = {} } = event.result.stats;
  for (const [name, amount] of Object.entries(reported)) {
    span.setAttribute(`sptc.cell.reported.${name}`, amount);
    span.setAttribute(`sptc.cell.reported_wasted.${name}`, reportedWasted[name]!);
  }
  if (event.result.error) markFailed(span, event.result.error.name);
  span.end(event.time);
}

function updateCall(span: otel.Span, { type, time, reason, cause, error }: CallEvent): void {
  span.addEvent(type, time);
  const outcome = OUTCOMES[type];
  if (!outcome) return;
  span.setAttributes({ 'sptc.call.outcome': outcome, 'sptc.call.reason': reason, 'sptc.call.cause': cause?.kind });
  // Only a failure that the program saw is an error. A failed early call is wasted, and its reason says so.
  if (error) markFailed(span, error.name);
  span.end(time);
}

/** Of the data, only a number is kept, or the numbers `progress` and `total`, as MCP has them. */
function noteProgress(span: otel.Span, { time, data }: CallEvent, counts: WeakMap<otel.Span, number>): void {
  const count = (counts.get(span) ?? 0) + 1;
  counts.set(span, count);
  span.setAttribute('sptc.call.progress_events', count);
  if (count > MAX_PROGRESS_EVENTS) return;
  const { progress, total } = isRecord(data) ? data : { progress: data, total: undefined };
  const numbers = Object.entries({ progress, total }).filter(([, value]) => typeof value === 'number');
  span.addEvent('progress', Object.fromEntries(numbers) as otel.Attributes, time);
}

function markFailed(span: otel.Span, name: string): void {
  span.setAttribute('error.type', name).setStatus({ code: otel.SpanStatusCode.ERROR });
}
