'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { GreenThread, sync } = require('../..');
const { connectionOf } = require('../../lib/green-thread');

const MB = 1024 * 1024;
const URL_ = 'https://example.com/';

const post = (body, init) => new Request(URL_, { method: 'POST', body, duplex: 'half', ...init });

/** A stream that records how it is used. */
function source(count, makeChunk = () => new Uint8Array(8)) {
  let onCancel;
  const watched = { pulls: 0, cancelled: new Promise((resolve) => (onCancel = resolve)) };
  watched.stream = new ReadableStream(
    {
      pull: (controller) => (watched.pulls < count ? controller.enqueue(makeChunk(watched.pulls++)) : controller.close()),
      cancel: onCancel,
    },
    { highWaterMark: 0 },
  );
  return watched;
}

describe('requests, responses and streams', () => {
  let thread;

  function start(code, options) {
    thread = new GreenThread(code, { type: 'module', ...options });
  }

  // `note` gives a value to the test, which `noted` waits for.
  function serve(body, options) {
    start(
      `let note; const notes = new Promise((resolve) => { note = resolve; });
       export const noted = () => notes;
       export const ping = () => 'pong';
       export default { async fetch(request, env) { ${body} } };`,
      options,
    );
  }

  afterEach(() => thread.terminate());

  describe('thread.fetch()', () => {
    it('carries the head and the body each way', async () => {
      serve(
        `const seen = [request.method, request.url, request.headers.get('x-in'), await request.text(), env.name];
         return Response.json(seen, { status: 201, statusText: 'Made', headers: [['set-cookie', 'a=1'], ['set-cookie', 'b=2']] });`,
        { env: { name: 'tenant' } },
      );
      const response = await thread.fetch(post('é😀', { headers: { 'x-in': 'café' } }));
      assert.ok(response instanceof Response);
      assert.deepEqual([response.status, response.statusText], [201, 'Made']);
      assert.deepEqual(response.headers.getSetCookie(), ['a=1', 'b=2']);
      assert.deepEqual(await response.json(), ['POST', URL_, 'café', 'é😀', 'tenant']);
    });

    it('gives bodies of every kind as they were made', async () => {
      serve(`const untyped = new Response('text');
        untyped.headers.delete('content-type');
        return {
          none: new Response(null, { status: 204 }),
          empty: new Response(''),
          untyped,
          slice: new Response(new Blob(['abcdef']).slice(2, 4)),
          long: new Response('é'.repeat(100000)),
          error: Response.error(),
        }[new URL(request.url).pathname.slice(1)];`);
      const get = (name) => thread.fetch(URL_ + name);
      assert.equal((await get('none')).body, null);
      assert.equal(await (await get('empty')).text(), '');
      assert.equal((await get('untyped')).headers.get('content-type'), null);
      assert.equal(await (await get('slice')).text(), 'cd');
      assert.equal(await (await get('long')).text(), 'é'.repeat(100000));
      assert.equal((await get('error')).type, 'error');
    });

    it('refuses bad arguments at once', async () => {
      serve('');
      assert.throws(() => thread.fetch({}), { code: 'ERR_INVALID_ARG_TYPE' });
      assert.throws(() => thread.fetch('nowhere'), TypeError);
      assert.throws(() => thread.fetch(URL_, { timeoutMs: -1 }), { code: 'ERR_OUT_OF_RANGE' });
      const used = post('a');
      await used.text();
      assert.throws(() => thread.fetch(used), { code: 'ERR_INVALID_STATE' });
    });

    for (const [body, expected] of [
      [`throw new RangeError('mine')`, { name: 'RangeError', message: 'mine' }],
      [`return { status: 200 }`, { code: 'ERR_INVALID_RETURN_VALUE' }],
      [`const used = new Response('a'); await used.text(); return used`, { code: 'ERR_INVALID_STATE' }],
      [`return new Response('', { headers: { a: 'a'.repeat(200000) } })`, { code: 'ERR_OUT_OF_RANGE' }],
      [`return new Response('', { headers: Array(2000).fill(['set-cookie', 'a']) })`, { code: 'ERR_OUT_OF_RANGE' }],
      [`for (;;);`, { code: 'ERR_GREEN_THREAD_CPU_LIMIT' }],
    ]) {
      it(`rejects, and the guest lives, after: ${body}`, async () => {
        serve(body);
        await assert.rejects(thread.fetch(URL_, { maxCpuTimeMs: 200 }), expected);
        assert.equal(await thread.call('ping'), 'pong');
      });
    }

    it('rejects when there is no handler, or the guest is closing', async () => {
      start('export default {};');
      await assert.rejects(thread.fetch(URL_), { code: 'ERR_GREEN_THREAD_RPC_UNKNOWN_EXPORT' });
      thread.close();
      await assert.rejects(thread.fetch(URL_), { code: 'ERR_GREEN_THREAD_CLOSING' });
    });

    for (const [pull, options, expected] of [
      [`throw new RangeError('mine')`, {}, { name: 'RangeError', message: 'mine' }],
      [`body.enqueue('text')`, {}, { code: 'ERR_INVALID_ARG_TYPE' }],
      [`for (;;);`, { maxCpuTimeMs: 200 }, { code: 'ERR_GREEN_THREAD_CPU_LIMIT' }],
      [`body.enqueue(new Uint8Array(1))`, { maxCpuTimeMs: 100 }, { code: 'ERR_GREEN_THREAD_CPU_LIMIT' }],
      [`return new Promise(() => {})`, { timeoutMs: 1000 }, { code: 'ERR_GREEN_THREAD_TIMEOUT' }],
      [`close()`, {}, { code: 'ERR_GREEN_THREAD_EXITED' }],
    ]) {
      it(`fails the body when its source does: ${pull}`, async () => {
        serve(`return new Response(new ReadableStream({ pull(body) { ${pull} } }, { highWaterMark: 0 }));`);
        const response = await thread.fetch(URL_, options);
        await assert.rejects(response.arrayBuffer(), expected);
      });
    }

    it('reads nothing ahead of a consumer that has just begun, and passes a cancellation back to the source', async () => {
      serve('return new Response(request.body);');
      const upload = source(Infinity);
      const reader = (await thread.fetch(post(upload.stream))).body.getReader();
      for (let count = 0; count < 3; count++) await reader.read();
      for (let count = 0; count < 10; count++) await thread.call('ping');
      assert.equal(upload.pulls, 3);
      await reader.cancel('enough');
      assert.equal(await upload.cancelled, 'enough');
    });

    it("cancels the guest's stream and aborts its signal, while it waits for a chunk", async () => {
      serve(`const { signal } = request;
        return new Response(new ReadableStream({ cancel(reason) { queueMicrotask(() => note([reason, signal.reason])); } }));`);
      const reader = (await thread.fetch(URL_)).body.getReader();
      const read = reader.read();
      await thread.call('ping');
      await reader.cancel('enough');
      assert.equal((await read).done, true);
      assert.deepEqual(await thread.call('noted'), ['enough', 'enough']);
    });

    for (const [how, send] of Object.entries({
      "the request's signal": (signal) => thread.fetch(new Request(URL_, { signal })),
      'the signal option': (signal) => thread.fetch(URL_, { signal }),
    })) {
      it(`tells the handler when ${how} aborts`, async () => {
        serve(`request.signal.onabort = () => note(request.signal.reason.cause);
          postMessage('waiting');
          await new Promise(() => {});`);
        const controller = new AbortController();
        const response = send(controller.signal);
        await once(thread, 'message');
        await thread.call('ping');
        controller.abort('gone');
        await assert.rejects(response, { name: 'AbortError', cause: 'gone' });
        assert.equal(await thread.call('noted'), 'gone');
        await assert.rejects(send(controller.signal), { name: 'AbortError' });
      });
    }

    it('tells a handler of its deadline, though the guest is busy for longer than that again', async () => {
      start(`export const work = () => env.wait();
        export default { fetch: ({ signal }) => new Promise(() => { signal.onabort = () => postMessage(signal.reason.code); postMessage(0); }) };`,
      { env: { wait: sync(() => timedOut.then(() => sleep(600))) } });
      await thread.evaluate('void new Request("a:").signal');
      const timedOut = assert.rejects(thread.fetch(URL_, { timeoutMs: 500 }), { code: 'ERR_GREEN_THREAD_TIMEOUT' });
      await once(thread, 'message');
      thread.call('work').catch(() => {});
      assert.deepEqual(await once(thread, 'message'), ['ERR_GREEN_THREAD_TIMEOUT']);
    });

    it('tells a handler of an abort that came while its module was loading', async () => {
      start(`await new Promise((resolve) => { onmessage = resolve; });
        export default { fetch: ({ signal }) => new Promise(() => { signal.onabort = () => postMessage(signal.reason.cause); }) };`);
      const controller = new AbortController();
      const response = thread.fetch(new Request(URL_, { signal: controller.signal }));
      controller.abort('gone');
      await assert.rejects(response, { name: 'AbortError' });
      thread.postMessage('go on');
      assert.deepEqual(await once(thread, 'message'), ['gone']);
    });

    it('cancels a request body that outlives the response, and fails later reads', async () => {
      serve(`setTimeout(() => request.text().then(note, (error) => note(String(error)))); return new Response('done');`);
      const upload = source(3);
      await thread.fetch(post(upload.stream));
      await upload.cancelled;
      assert.match(await thread.call('noted'), /^TypeError: The request's body/);
    });

    it('streams 200 MB through a guest that is limited to 32 MB', async function () {
      this.timeout(120_000);
      serve(
        `const flip = new TransformStream({ transform(chunk, out) { chunk[0] ^= 255; out.enqueue(chunk); } });
         return new Response(request.body.pipeThrough(flip));`,
        { resourceLimits: { maxMemoryMb: 32 } },
      );
      // Each of the five chunks is larger than the guest.
      const upload = source(5, (index) => new Uint8Array(40 * MB).fill(index));
      let size = 0;
      for await (const chunk of (await thread.fetch(post(upload.stream))).body) {
        const index = Math.floor(size / (40 * MB));
        assert.deepEqual([chunk[0], chunk.at(-1)], [index ^ 255, index]);
        size += chunk.length;
      }
      assert.equal(size, 200 * MB);
    });

    it('leaves nothing in the tables', async () => {
      serve(`return request.headers.has('echo') ? new Response(request.body) : new Response('unread');`);
      await thread.exports;
      const before = connectionOf(thread).tableSizes();
      await (await thread.fetch(post('a'))).text();
      await (await thread.fetch(post('a', { headers: { echo: '' } }))).text();
      await (await thread.fetch(post('a', { headers: { echo: '' } }))).body.cancel();
      while (connectionOf(thread).tableSizes().calls > 0) await sleep(1);
      assert.deepEqual(connectionOf(thread).tableSizes(), before);
    });
  });

  describe('as values of calls', () => {
    it('go to a guest and come back, and the originals are used up', async () => {
      start(`export const echo = (value) => value;
        export const inspect = async ({ response }) => [response instanceof Response, response.status, await response.text()];`);
      const request = post('up', { headers: { a: '1' }, redirect: 'manual' });
      const back = await thread.call('echo', [request]);
      assert.deepEqual([back.url, back.method, back.redirect, back.headers.get('a'), await back.text()], [URL_, 'POST', 'manual', '1', 'up']);
      await assert.rejects(request.text(), TypeError);
      await assert.rejects(thread.call('echo', [request]), { code: 'ERR_INVALID_STATE' });

      const response = new Response('down', { status: 404 });
      assert.deepEqual(await thread.call('inspect', [{ response }]), [true, 404, 'down']);

      const chunks = ['text', { n: 1 }, undefined, new Map([[1, 2]])];
      const received = [];
      for await (const chunk of await thread.call('echo', [ReadableStream.from(chunks)])) received.push(chunk);
      assert.deepEqual(received, chunks);
    });

    it("give a guest only a chunk's own bytes", async () => {
      start('export const peek = async (stream) => [...new Uint8Array((await stream.getReader().read()).value.buffer)];');
      const chunk = Buffer.from([1, 2, 3, 4]).subarray(1, 3);
      assert.deepEqual(await thread.call('peek', [ReadableStream.from([chunk])]), [2, 3]);
    });

    it('are left unread by a call that cannot be sent', async () => {
      start(`export const ignore = () => {};
        export async function attempt(send) {
          const response = new Response('kept');
          return [await send(response, Symbol()).catch((error) => error.name), await response.text()];
        }`);
      const response = new Response('kept');
      await assert.rejects(thread.call('ignore', [response, Symbol('uncloneable')]), { name: 'DataCloneError' });
      assert.equal(await response.text(), 'kept');
      assert.deepEqual(await thread.call('attempt', [() => {}]), ['DataCloneError', 'kept']);
      assert.throws(() => thread.postMessage(new Response('')), { name: 'DataCloneError' });
    });

    it('pass on errors and cancellations, and end with the guest', async () => {
      start(`export const cancel = (stream) => stream.cancel(new RangeError('no more'));
        export const keep = (stream) => { globalThis.kept = stream; return new ReadableStream(); };
        export const broken = () => new ReadableStream({ pull() { throw new URIError('broken'); } });`);
      const [first, second] = [source(9), source(9)];
      await thread.call('cancel', [first.stream]);
      assert.ok((await first.cancelled) instanceof RangeError);
      await assert.rejects((await thread.call('broken')).getReader().read(), URIError);

      const endless = await thread.call('keep', [second.stream]);
      await thread.terminate();
      await second.cancelled;
      await assert.rejects(endless.getReader().read(), { code: 'ERR_GREEN_THREAD_EXITED' });
    });

    it('let a host grant a filtered fetch', async () => {
      const server = http.createServer((incoming, outgoing) => {
        if (incoming.url === '/slow') server.emit('slow', outgoing);
        else incoming.pipe(outgoing.writeHead(202, { 'x-type': incoming.headers['content-type'] }));
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const origin = `http://127.0.0.1:${server.address().port}`;
      const env = {
        fetch(request) {
          if (!request.url.startsWith(`${origin}/`) || request.url.endsWith('/private')) throw new TypeError('not allowed');
          return fetch(request, { redirect: 'manual' });
        },
      };
      start(
        `const fetch = (input, init) => env.fetch(new Request(input, init));
         const controller = new AbortController();
         export async function send(url) {
           const response = await fetch(url, { method: 'POST', body: new URLSearchParams({ a: 'é' }), signal: controller.signal });
           return [response.url, response.status, response.headers.get('x-type'), await response.text()];
         }
         export const abort = () => controller.abort();`,
        { env },
      );
      try {
        assert.deepEqual(await thread.call('send', [`${origin}/`]), [`${origin}/`, 202, 'application/x-www-form-urlencoded;charset=UTF-8', 'a=%C3%A9']);
        await assert.rejects(thread.call('send', [`${origin}/private`]), { message: 'not allowed' });
        const slow = assert.rejects(thread.call('send', [`${origin}/slow`]), { name: 'AbortError' });
        await once(server, 'slow');
        await thread.call('abort');
        await slow;
      } finally {
        server.closeAllConnections();
        server.close();
      }
    });
  });
});
