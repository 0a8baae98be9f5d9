'use strict';
// What growth.js measures. Each is a usual size, and a function that does the work at a given size.
const { once } = require('node:events');
const { Channel, GreenThread, RpcTarget, SharedIsolate, select, sync } = require('..');

const times = (length, make) => Array.from({ length }, (_, at) => make(at));
const all = (length, start) => Promise.all(times(length, start));
const ignore = () => {};

const PRELUDE = 'const times = (length, make) => Array.from({ length }, (_, at) => make(at)), all = (n, start) => Promise.all(times(n, start));';
const guestOf = (source = '', options = undefined) => new GreenThread(`${PRELUDE} var echo = (value) => value, take = () => {}; ${source}`, options);

/** Runs the body of an async function of `n` in a guest. */
const inGuest = (body, options) => (n) => guestOf(`async function run(n) { ${body} }`, options).call('run', [n]);
const sending = (make) => (n) => guestOf().call('take', [make(n)]);
const echoing = (make) => (n) => guestOf().call('echo', [make(n)]);
const withGuest = (source, use) => (n) => use(guestOf(source), n);

/** Imports /0.js, where `sourceOf` gives each module by its number. */
const importing = (sourceOf, format) => (n) => {
  const load = (url) => ({ source: sourceOf(Number(/\d+/.exec(url)), n), format });
  return guestOf('async function run() { await import("/0.js"); }', { load }).call('run');
};

class Part {
  constructor(fields) {
    Object.assign(this, fields);
  }
}

class Row extends RpcTarget {
  id() {}
}

function linked(n, extra) {
  const owner = new Part({});
  return Object.assign(owner, { parts: times(n, (at) => new Part({ owner, at })), extra });
}

const received = (emitter, n) => new Promise((resolve) => emitter.on('message', () => --n || resolve()));

module.exports = {
  'guests': [8, (n) => all(n, () => guestOf().call('take'))],
  'guests in a shared isolate': [15, (n, isolation = new SharedIsolate()) => all(n, () => guestOf('', { isolation }).call('take'))],
  'exports': [1000, (n) => new GreenThread(times(n, (at) => `export const f${at} = () => {};`).join(''), { type: 'module' }).exports],
  'functions in env': [500, (n) => guestOf('', { env: Object.fromEntries(times(n, (at) => [`f${at}`, () => at])) }).call('take')],
  'evaluations': [200, withGuest('', (guest, n) => all(n, (at) => guest.evaluate(`${at}`)))],
  'calls at once': [2000, withGuest('', (guest, n) => all(n, () => guest.call('take')))],
  'calls with deadlines': [1000, withGuest('', (guest, n) => all(n, () => guest.call('take', [], { timeoutMs: 1e5, maxCpuTimeMs: 1e3 })))],
  'calls cancelled by one signal': [500, withGuest('var hang = () => new Promise(() => {});', async (guest, n) => {
    const controller = new AbortController();
    const calls = all(n, () => guest.call('hang', [], { signal: controller.signal }).catch(ignore));
    await guest.call('take');
    controller.abort();
    await Promise.all([calls, guest.call('take')]);
  })],
  'synchronous calls': [1000, withGuest('', (guest, n) => times(n, () => guest.callSync('take')))],
  'calls to the host at once': [1000, inGuest('await all(n, () => env.f())', { env: { f: async () => {} } })],
  'synchronous calls to the host': [300, inGuest('times(n, () => env.f())', { env: { f: sync(ignore) } })],
  'objects in a value': [3000, echoing((n) => times(n, (at) => ({ at })))],
  'entries of a Map': [3000, echoing((n) => new Map(times(n, (at) => [`${at}`, at])))],
  'bytes': [1e6, echoing((n) => new Uint8Array(n))],
  'Buffers in a value': [500, sending((n) => times(n, () => Buffer.from('ab')))],
  'errors in a value': [200, sending((n) => times(n, () => new Error('x')))],
  'getters in a value': [500, sending((n) => times(n, () => ({ get bytes() { return Buffer.from('ab'); } })))],
  'linked instances, with a Buffer': [1000, sending((n) => linked(n, Buffer.from('ab')))],
  'linked instances, with an error': [1000, sending((n) => linked(n, new Error('x')))],
  'the path in a DataCloneError': [1000, (n) => sending(linked.bind(null, n, Symbol('x')))(n).catch(ignore)],
  'transferred buffers': [500, withGuest('', (guest, n, transfer = times(n, () => new ArrayBuffer(8))) => guest.call('take', [transfer], { transfer }))],
  'stubs in a value': [500, echoing((n) => times(n, () => new Row()))],
  'signals in a value': [300, sending((n) => times(n, () => new AbortController().signal))],
  'messages each way': [1000, withGuest('onmessage = ({ data }) => postMessage(data);', (guest, n) => (times(n, (at) => guest.postMessage(at)), received(guest, n)))],
  'messages on a port': [1000, inGuest(`const { port1, port2 } = new MessageChannel(); times(n, (at) => port1.postMessage(at));
    await new Promise((resolve) => (port2.onmessage = () => --n || resolve()));`)],
  'ports to the host': [100, withGuest('function give(n) { const ports = times(n, () => new MessageChannel().port1); postMessage(ports, ports); }', async (guest, n) => {
    const [[ports]] = await Promise.all([once(guest, 'message'), guest.call('give', [n])]);
    for (const port of ports) port.close();
  })],
  'subscribers of a broadcast': [300, inGuest(`let left = n;
    await new Promise((resolve) => { times(n, () => (new BroadcastChannel('a').onmessage = () => --left || resolve())); new BroadcastChannel('a').postMessage(1); });`,
  { broadcastScopes: ['a'] })],
  'channel waits on one signal': [1000, async (n, channel = new Channel(), { signal } = new AbortController()) =>
    Promise.all([all(n, (at) => channel.put(at, { signal })), all(n, () => channel.take({ signal }))])],
  'channel waits in a guest': [1000, inGuest('const c = new Channel(), { signal } = new AbortController(); await Promise.all([all(n, () => c.take({ signal })), all(n, (at) => c.put(at))]);')],
  'cases of a select': [25, (n, channels = times(n, () => new Channel())) => all(50, () => Promise.all([select(channels), channels.at(-1).put(1)]))],
  'timers': [1000, inGuest('await all(n, (at) => new Promise((resolve) => setTimeout(resolve, at % 3)));')],
  'console calls': [300, inGuest('times(n, (at) => console.log({ at }));', { console: { log() {} } })],
  'listeners': [2000, inGuest(`const target = new EventTarget(), { signal } = new AbortController();
    times(n, () => target.addEventListener('a', () => {}, { once: true, signal })); target.dispatchEvent(new Event('a'));`)],
  'AbortSignal.any': [1000, inGuest('const c = new AbortController(); times(n, () => (AbortSignal.any([c.signal]).onabort = () => {})); c.abort();')],
  'imports at once': [100, inGuest('await all(n, (at) => import(`/${at}.js`));', { load: (url) => ({ source: url.endsWith('.js') ? `import "${url}.part";` : '' }) })],
  'imports of one module': [300, importing((at, n) => (at ? '' : times(n, (each) => `import "/${each + 1}.js";`).join('')))],
  'a chain of imports': [80, importing((at, n) => (at < n ? `import "/${at + 1}.js";` : ''))],
  'a chain of imports that awaits': [80, importing((at, n) => (at < n ? `import "/${at + 1}.js";` : 'await 0;'))],
  'a chain of require()': [50, importing((at, n) => (at < n ? `exports.next = () => require("/${at + 1}.js");` : ''), 'commonjs')],
  'fetches at once': [50, (n, guest = new GreenThread('export default { fetch: () => new Response("a") }', { type: 'module' })) =>
    all(n, async () => (await guest.fetch('http://localhost/')).text())],
  'chunks of a stream': [200, (n) => guestOf('async function read(stream) { for await (const _ of stream); }').call('read', [ReadableStream.from(times(n, String))])],
  'structuredClone': [3000, inGuest('structuredClone(times(n, (at) => ({ at })));')],
  'Headers': [1000, inGuest('const h = new Headers(); times(n, (at) => h.append(`h${at}`, "a")); for (const [name] of h) h.get(name); times(n, (at) => h.delete(`h${at}`));')],
  'URLSearchParams of a URL': [1000, inGuest('const url = new URL("http://localhost/"); times(n, (at) => url.searchParams.append(`k${at}`, "a")); url.searchParams.sort(); url.href;')],
  'FormData': [200, inGuest('const form = new FormData(); times(n, (at) => form.append(`k${at}`, "a")); await new Response(form).formData();')],
  'parts of a Blob': [2000, inGuest('await new Blob(times(n, String)).text();')],
  'text and base64': [2e5, inGuest('new TextDecoder().decode(new TextEncoder().encode(atob(btoa("é".repeat(n)))));')],
  'performance marks': [500, inGuest('times(n, (at) => { performance.mark(`m${at}`); performance.measure(`t${at}`, `m${at}`); }); times(n, (at) => performance.clearMarks(`m${at}`));')],
  'digests': [200, inGuest('await all(n, () => crypto.subtle.digest("SHA-256", new Uint8Array(100)));')],
};
