// Compiled by tsc, never run. A line under @ts-expect-error must be refused.
import {
  Channel, GreenThread, RpcTarget, Tenants, allowOrigins, select, setStallPolicy, setTotalMemoryLimit, setWarmPoolSize, sync,
  type Remote, type Template,
} from 'green-threads';
import { createServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<Actual>(value: Actual): { is<Expected>(...same: Same<Actual, Expected> extends true ? [] : [never]): void };

// @ts-expect-error The check itself can fail.
typeOf(1).is<string>();

class Counter extends RpcTarget {
  count = 0;
  add(step: number) {
    return (this.count += step);
  }
}

interface Plugin {
  version: string;
  started: Date;
  transform(text: string): string;
  ping(): Promise<boolean>;
  openCounter(): Counter;
}

export async function typedExports() {
  await using thread = new GreenThread<Plugin>('', { type: 'module' });
  const plugin = await thread.exports;
  typeOf(plugin.version).is<string>();
  typeOf(plugin.started).is<Date>();
  typeOf(plugin.transform('a')).is<Promise<string>>();
  typeOf(plugin.ping()).is<Promise<boolean>>();
  // @ts-expect-error
  plugin.transform(1);

  using counter = await plugin.openCounter();
  typeOf(counter.add(1)).is<Promise<number>>();
  // @ts-expect-error A stub has no fields.
  counter.count;

  typeOf(thread.call('transform', ['a'], { timeoutMs: 10 })).is<Promise<string>>();
  typeOf(thread.callSync('ping')).is<boolean>();
  // @ts-expect-error Not a function.
  thread.call('version');
  // @ts-expect-error It needs an argument.
  thread.call('transform');
  // @ts-expect-error
  thread.call('transform', [1]);
}

export async function untypedExports() {
  const thread = new GreenThread('', { type: 'module', resourceLimits: { maxMemoryMb: 32 } });
  (await thread.exports).anything(1, 2);
  typeOf(thread.call('anything', [1, 2])).is<Promise<any>>();
  typeOf(thread.callSync('anything')).is<any>();
  typeOf(thread.evaluate<number>('1')).is<Promise<number>>();
  thread.on('exit', (code) => typeOf(code).is<number>());
  // @ts-expect-error
  new GreenThread('', { resourceLimits: { maxMemory: 32 } });
  // @ts-expect-error
  new GreenThread('', { isolateGroup: {} });
}

export function typedEnv() {
  const env = { store: { get: (key: string) => key.length }, now: sync(async () => 1), jobs: new Channel<string>() };
  new GreenThread<Plugin, typeof env>('', { env });
  // @ts-expect-error
  new GreenThread<Plugin, typeof env>('', { env: { store: env.store } });

  return (inGuest: Remote<typeof env>) => {
    typeOf(inGuest.store.get('a')).is<Promise<number>>();
    typeOf(inGuest.now()).is<number>();
    typeOf(inGuest.jobs).is<Channel<string>>();
  };
}

export async function channels(words: Channel<string>, numbers: Channel<number>) {
  const taken = await words.take();
  if (!taken.done) typeOf(taken.value).is<string>();
  for await (const number of numbers) typeOf(number).is<number>();
  typeOf((await select([words, [numbers, 1]])).value).is<string | undefined>();
  // @ts-expect-error
  words.put(1);
}

export function processWide() {
  typeOf(setWarmPoolSize(4, { resourceLimits: { maxMemoryMb: 32 } })).is<Promise<void>>();
  setTotalMemoryLimit(4096);
  setStallPolicy({ timeoutMs: 100, onstall: (stall) => stall.extend(stall.runningMs) });
  // @ts-expect-error
  setStallPolicy({ timeoutMs: 100, fallbackAction: 'kill' });
}

export function outgoingRequests() {
  new GreenThread('', { fetch: allowOrigins(['https://example.com', new URL('https://example.org')], { maxRedirects: 0, maxBodyBytes: 1024 }) });
  // @ts-expect-error It takes a list.
  allowOrigins('https://example.com');
}

type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
type Tree = Date | readonly Tree[] | { visit(): Tree };
type UserId = string & { readonly __brand: 'UserId' };
type Cents = number & { readonly __brand: 'Cents' };

interface Deep {
  create(): { name: string; hooks: { onSave(text: string): number }[]; ready: Promise<{ stop(): void }>; pair: [1, () => 2] };
  rule: { (text: string): boolean; meta: { id: string }; fix(text: string): string };
  Counter: typeof Counter;
  squares(): Generator<number, string>;
  events(): AsyncGenerator<{ ack(): void }>;
  lines(): AsyncIterable<string>;
  settings(): Json;
  tree(): Tree;
  invoice(): { owner: UserId; total: Cents; link: URL };
}

export async function deepStubs() {
  const thread = new GreenThread<Deep>('', { type: 'module', stubs: 'deep' });
  const made = await thread.call('create');
  typeOf(made.hooks[0].onSave('a')).is<Promise<number>>();
  typeOf((await made.ready).stop()).is<Promise<void>>();
  typeOf(made.pair[1]()).is<Promise<2>>();
  const { rule, Counter: RemoteCounter } = await thread.exports;
  typeOf(rule('a')).is<Promise<boolean>>();
  typeOf(rule.meta.id).is<string>();
  typeOf(rule.fix('a')).is<Promise<string>>();
  typeOf((await new RemoteCounter()).add(1)).is<Promise<number>>();
  for await (const square of await thread.call('squares')) typeOf(square).is<number>();
  for await (const event of await thread.call('events')) typeOf(event.ack()).is<Promise<void>>();
  for await (const line of await thread.call('lines')) typeOf(line).is<string>();
  // @ts-expect-error Each step is a call.
  for (const square of await thread.call('squares')) void square;
  // @ts-expect-error
  new GreenThread('', { stubs: 'all' });
}

export async function dataKeepsItsType(thread: GreenThread<Deep>) {
  const settings: Json = await thread.call('settings');
  const tree = await thread.call('tree');
  const { owner, total, link } = await thread.call('invoice');
  typeOf(owner).is<UserId>();
  typeOf(total).is<Cents>();
  typeOf(link).is<URL>();
  // @ts-expect-error The result is not any.
  const date: Date = await thread.call('settings');
  return [settings, tree, date];
}

export async function tenants(template: Template) {
  const all = new Tenants({
    load: async (id) => (id === 'a' ? { source: '', maxInFlight: 1 } : id === 'b' ? { template, env: { id } } : id ? { file: id } : undefined),
    callLimits: { timeoutMs: 100 },
    maxRunning: 10,
  });
  createServer(all.listener((req) => req.headers.host?.split('.')[0]));
  createServer().on('upgrade', all.upgrade(async (req) => req.url));
  new Tenants({ load: () => ({ source: '', webSockets: { maxSockets: 1 } }), webSockets: { maxMessageBytes: 1 } });
  createHttp2Server(all.listener((req) => req.headers.host));
  all.on('request', ({ status }) => typeOf(status).is<number>());
  typeOf(await all.call<string>('a', 'scheduled', [{}])).is<string>();
  typeOf(all.usage('a')?.cpuTimeMs).is<number | undefined>();
  // @ts-expect-error It names no code.
  new Tenants({ load: () => ({ env: {} }) });
}
