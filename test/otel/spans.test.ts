import { AsyncLocalStorage } from 'node:async_hooks';
import { context, ROOT_CONTEXT, SpanStatusCode } from '@opentelemetry/api';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { otelTracer } from '../../src/integrations/otel/index.js';
import { runFamily } from '../trace/family.js';

let spans;
let period;
const named = (name) => spans.find((span) => span.name === name);
const parentOf = (span, all = spans) =>
  all.find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId);
const pathOf = (span, all = spans) => (span ? `${pathOf(parentOf(span, all), all)}/${span.name}` : '');

beforeAll(async () => {
  const exporter = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const began = Date.now();
  await runFamily(otelTracer({ tracer: provider.getTracer('test') }));
  period = [began, Date.now()];
  await provider.forceFlush();
  spans = exporter.getFinishedSpans();
});

test('puts calls under their cell, and a child REPL under its call', () => {
  expect(spans.map((span) => pathOf(span)).sort()).toEqual([
    '/sptc.cell',
    '/sptc.cell/execute_tool agent',
    '/sptc.cell/execute_tool agent/sptc.cell',
    '/sptc.cell/execute_tool agent/sptc.cell/execute_tool lookup',
    '/sptc.cell/execute_tool lookup',
    '/sptc.cell/execute_tool save',
  ]);
});

test('says how each call ended', () => {
  expect(named('execute_tool agent').attributes).toMatchObject({
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'agent',
    'sptc.call.early': true,
    'sptc.call.line': 1,
    'sptc.call.outcome': 'claimed',
  });
  expect(named('execute_tool save')).toMatchObject({
    attributes: { 'sptc.call.outcome': 'missed', 'sptc.call.reason': 'write', 'error.type': 'RangeError' },
    status: { code: SpanStatusCode.ERROR },
  });
  expect(spans.find((span) => !parentOf(span)).attributes).toMatchObject({
    'sptc.cell.claimed': 1,
    'sptc.cell.missed': 1,
  });
});

test('dates spans by the wall clock', () => {
  for (const [seconds] of spans.flatMap((span) => [span.startTime, span.endTime])) {
    expect(seconds).toBeGreaterThan(period[0] / 1000 - 2);
    expect(seconds).toBeLessThan(period[1] / 1000 + 2);
  }
});

test('exports no arguments, results or messages', () => {
  expect(JSON.stringify(spans.map(({ attributes, events, status }) => [attributes, events, status]))).not.toContain(
    'secret',
  );
});

test("keeps the numbers of a call's progress, and the events of its life", async () => {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('test');
  const build = tool({
    execute(_, call) {
      for (let progress = 1; progress <= 200; progress++) call.progress({ progress, total: 200, message: 'secret' });
    },
  });
  await using repl = await createRepl({ tools: { build }, trace: otelTracer({ tracer }) });
  await repl.call('build', 1).run();
  const [{ events, attributes }] = exporter.getFinishedSpans();
  expect(events.map(({ name }) => name)).toEqual(['requested', 'started', ...Array(100).fill('progress'), 'ran']);
  expect(events[2].attributes).toEqual({ progress: 1, total: 200 });
  expect(attributes['sptc.call.progress_events']).toBe(200);
});

test('works with no provider registered', async () => {
  await using repl = await createRepl({ trace: otelTracer() });
  expect((await repl.run('1 + 1')).value).toBe(2);
});

test("a cell's span is under its own request, and what a tool starts is under its call", async () => {
  const storage = new AsyncLocalStorage();
  context.setGlobalContextManager({
    active: () => storage.getStore() ?? ROOT_CONTEXT,
    with: (active, work, self, ...args) => storage.run(active, () => work.apply(self, args)),
    disable() {},
  });
  onTestFinished(() => context.disable());
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('test');
  const get = tool({ effect: 'pure', execute: async (name) => tracer.startSpan(await name).end() });
  await using repl = await createRepl({ tools: { get }, trace: otelTracer({ tracer }) });
  for (const name of ['alice', 'bob']) {
    await tracer.startActiveSpan(name, (span) => repl.run(`await get("for ${name}")`).then(() => span.end()));
  }
  const all = exporter.getFinishedSpans();
  expect(all.filter(({ name }) => name.startsWith('for')).map((span) => pathOf(span, all))).toEqual([
    '/alice/sptc.cell/execute_tool get/for alice',
    '/bob/sptc.cell/execute_tool get/for bob',
  ]);
});
