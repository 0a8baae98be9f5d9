'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { connectionOf } = require('../../lib/green-thread');
const { Kind } = require('../../lib/rpc/protocol');
const { connect, forwarder } = require('../support/forwarding');
const { listen } = require('../support/loopback');
const { hostTableSizes } = require('../support/tables');

const MB = 2 ** 20;

const head = (line, ...headers) => [`${line} HTTP/1.1`, 'Host: a.test', ...headers, '', ''].join('\r\n');
const last = (line, ...headers) => head(line, 'Connection: close', ...headers);

async function serve(...args) {
  const site = forwarder(...args);
  const server = await listen(site.listener);
  /** Gives the status line, the headers that are not Node's own, and all that follows them. */
  async function ask(request) {
    const text = await connect(server, request).closed;
    const end = text.indexOf('\r\n\r\n');
    const [line, ...headers] = text.slice(0, end).split('\r\n');
    return { line, headers: headers.filter((each) => !/^(Date|Connection): /.test(each)), body: text.slice(end + 4) };
  }
  return { ...site, server, ask, origin: server.origin, connect: (request) => connect(server, request) };
}

describe('a request from node:http', () => {
  const ECHO = 'return Response.json([request.method, request.url, [...request.headers], request.body && await request.text()]);';
  const seen = async (site, request) => JSON.parse(Buffer.from((await site.ask(request)).body, 'latin1'));

  it('has the URL that RFC 9112 gives it', async () => {
    const site = await serve(ECHO);
    for (const [request, url] of [
      [last('GET /a/b?c=d'), 'http://a.test/a/b?c=d'],
      [last('GET //b.test/x'), 'http://a.test//b.test/x'],
      [last('GET /a/%2E./b/./{c}\\d?e=\'"#f'), 'http://a.test/b/%7Bc%7D/d?e=%27%22'],
      [last('GET HTTP://B.test:80?x'), 'http://b.test/?x'],
      [last('OPTIONS *'), 'http://a.test/'],
      ['GET / HTTP/1.0\r\nHost: [::1]:0080\r\n\r\n', 'http://[::1]/'],
      ['GET / HTTP/1.0\r\n\r\n', 'http://localhost/'],
    ]) {
      assert.equal((await seen(site, request))[1], url);
    }
  });

  it('is refused if it has no single valid host, or cannot be a Request', async () => {
    const site = await serve('note(request.url);', { maxBodyBytes: 10 });
    for (const [request, status] of [
      ...['a.test/x', 'u@a.test', 'a.test:99999', '1.2.3.4.5', 'a b'].map((host) => [`GET / HTTP/1.0\r\nHost: ${host}\r\n\r\n`, 400]),
      [last('GET /', 'host: b.test'), 400],
      [last('GET ftp://a.test/'), 400],
      [last('TRACE /'), 501],
      [`${last('POST /', 'Transfer-Encoding: gzip, chunked')}0\r\n\r\n`, 501],
      [`${last('POST /', 'Content-Length: 11')}12345678901`, 413],
    ]) {
      assert.match((await site.ask(request)).line, new RegExp(` ${status} `), request);
    }
  });

  it('loses the headers of its connection, and keeps the rest', async () => {
    const site = await serve(ECHO);
    const request = head('POST /', 'Connection: close, X-Hop, host', 'X-Hop: 1', 'TE: trailers', 'Keep-Alive: 5', 'Transfer-Encoding: chunked', 'X-A: 1', 'x-a: \xe9', 'Cookie: a=1', 'Cookie: b=2');
    const [, , headers, body] = await seen(site, `${request}1\r\na\r\n2\r\nbc\r\n0\r\n\r\n`);
    assert.deepEqual(headers, [['cookie', 'a=1; b=2'], ['host', 'a.test'], ['x-a', '1, é']]);
    assert.equal(body, 'abc');
    assert.deepEqual((await seen(site, `${last('GET /', 'Content-Length: 1')}x`)).slice(2), [[['host', 'a.test']], null]);
  });

  it('has the headers that middleware left, which a client cannot take away', async () => {
    const site = forwarder(ECHO);
    const server = await listen((req, res) => {
      delete req.headers.authorization;
      req.headers['x-user'] = decodeURIComponent(req.url.slice(1));
      site.listener(req, res);
    });
    const text = await connect(server, head('GET /ann', 'Authorization: secret', 'X-User: root', 'Connection: x-user, close')).closed;
    assert.match(text, /\[\["host","a.test"\],\["x-user","ann"\]\]/);
    assert.match(await connect(server, last('GET /ann%0Ax-admin:1')).closed, /^HTTP\/1.1 400/);
  });

  it('takes one frame from the guest, with a small body and a small response', async () => {
    const site = await serve('return new Response(await request.text());');
    const request = `${last('POST /', 'Content-Length: 2')}hi`;
    await site.thread.exports;
    const connection = connectionOf(site.thread);
    const { dispatch } = connection;
    const kinds = [];
    connection.dispatch = (...frame) => (kinds.push(frame[0]), dispatch.apply(connection, frame));
    assert.equal((await site.ask(request)).body, 'hi');
    assert.deepEqual(kinds.filter((kind) => kind === Kind.CALL || kind === Kind.RESULT), [Kind.RESULT]);
    const { error, status, cpuTimeMs, wallTimeMs } = await site.outcome();
    assert.deepEqual([error, status, cpuTimeMs > 0, wallTimeMs > 0], [undefined, 200, true, true]);
  });

  it('gets one 100 Continue, and with checkContinue only once its body is read', async () => {
    const site = await serve("return request.url.endsWith('no') ? new Response(null, { status: 403 }) : new Response(await request.text());");
    for (const isChecked of [false, true]) {
      if (isChecked) site.server.on('checkContinue', site.listener);
      const client = site.connect(last('POST /', 'Expect: 100-continue', 'Content-Length: 2'));
      await client.until(/100 Continue\r\n\r\n/);
      client.socket.write('hi');
      assert.match(await client.closed, /^HTTP\/1.1 100 Continue\r\n\r\nHTTP\/1.1 200 OK.*hi$/s);
    }
    assert.match((await site.ask(head('POST /no', 'Expect: 100-continue', 'Content-Length: 2'))).line, / 403 /);
  });

  for (const [how, code] of Object.entries({ 'nobody reads': '', 'is read in part': 'await request.body.getReader().read();', 'is cancelled': 'await request.body?.cancel();' })) {
    it(`leaves its connection usable after a body that ${how}`, async () => {
      const site = await serve(`if (request.method === 'POST') { ${code} } return new Response(request.method);`);
      const client = site.connect(head('POST /', `Content-Length: ${4 * MB}`) + 'x'.repeat(4 * MB) + last('GET /'));
      assert.match(await client.closed, /POSTHTTP\/1.1 200.*GET$/s);
    });
  }

  it('fails with 413 once a chunked body passes the limit', async () => {
    const site = await serve('await request.text().catch((error) => note(error.message)); await gate;', { maxBodyBytes: 5 });
    assert.match((await site.ask(`${last('POST /', 'Transfer-Encoding: chunked')}6\r\n123456\r\n0\r\n\r\n`)).line, / 413 /);
    assert.match(await site.noted(), /cancelled/);
  });

  it('is not read faster than its handler reads', async () => {
    const site = await serve('const reader = request.body.getReader(); for (let i = 0; i < 20; i++) await reader.read(); note(); await gate;');
    const accepted = once(site.server, 'connection');
    const client = site.connect(head('POST /', `Content-Length: ${32 * MB}`));
    client.socket.write(Buffer.alloc(32 * MB));
    await site.noted();
    await sleep(100);
    assert.ok((await accepted)[0].bytesRead < 3 * MB);
  });

  it('can be a 20 MB form, under a limit of 64 MB', async function () {
    this.timeout(60_000);
    const site = await serve(
      `const form = await request.formData();
       const file = new Uint8Array(await form.get('file').arrayBuffer());
       return Response.json([form.get('name'), file.length, file[0], file.at(-1)]);`,
      {},
      { resourceLimits: { maxMemoryMb: 64 } },
    );
    const body = new FormData();
    body.append('file', new Blob([Buffer.alloc(20 * MB, '\r\n--')]), 'a.bin');
    body.append('name', 'é');
    for (let i = 0; i < 3; i++) assert.deepEqual(await (await fetch(site.origin, { method: 'POST', body })).json(), ['é', 20 * MB, 13, 45]);
  });
});

describe('a response to node:http', () => {
  const TEXT = 'content-type: text/plain;charset=UTF-8';
  const STREAM = "ReadableStream.from([bytes('ab'), bytes(''), bytes('c')])";

  for (const [method, response, line, headers, body] of [
    ['GET', "new Response('é', { status: 201, statusText: 'Made' })", '201 Made', [TEXT, 'content-length: 2'], '\xc3\xa9'],
    ['GET', "new Response(new Response('abc').body)", '200 OK', ['content-length: 3'], 'abc'],
    ['GET', 'new Response()', '200 OK', ['content-length: 0'], ''],
    ['GET', "new Response('abc', { headers: { 'content-length': '1' } })", '200 OK', [TEXT, 'content-length: 3'], 'abc'],
    ['GET', "new Response(null, { headers: { 'content-length': '9' } })", '200 OK', ['content-length: 0'], ''],
    ['GET', `new Response(${STREAM}, { headers: { 'content-length': '1' } })`, '200 OK', ['Transfer-Encoding: chunked'], '2\r\nab\r\n1\r\nc\r\n0\r\n\r\n'],
    ['GET', "new Response('é'.repeat(100000))", '200 OK', [TEXT, 'content-length: 200000'], '\xc3\xa9'.repeat(100000)],
    ['HEAD', "new Response('abc')", '200 OK', [TEXT, 'content-length: 3'], ''],
    ['HEAD', "new Response('a'.repeat(100000))", '200 OK', [TEXT, 'content-length: 100000'], ''],
    ['HEAD', "new Response(null, { headers: { 'content-length': '9' } })", '200 OK', ['content-length: 9'], ''],
    ['HEAD', "new Response(null, { headers: { 'content-length': '9, 9' } })", '200 OK', [], ''],
    ['GET', "new Response(null, { status: 204, headers: { 'content-length': '9' } })", '204 No Content', [], ''],
    ['GET', 'new Response(null, { status: 205 })', '205 Reset Content', ['content-length: 0'], ''],
    ['GET', 'new Response(null, { status: 304 })', '304 Not Modified', [], ''],
    ['GET', "new Response(null, { status: 304, headers: { 'content-length': '9' } })", '304 Not Modified', ['content-length: 9'], ''],
    ['GET', "new Response(null, { headers: [['set-cookie', 'a=1'], ['x', '1'], ['Set-Cookie', 'b=2'], ['X', '2']] })", '200 OK', ['set-cookie: a=1', 'set-cookie: b=2', 'x: 1, 2', 'content-length: 0'], ''],
    ['GET', "new Response(null, { headers: { connection: 'X-Hop', 'x-hop': 1, upgrade: 'h2c', trailer: 'a', 'transfer-encoding': 'chunked' } })", '200 OK', ['content-length: 0'], ''],
    ['GET', "new Response('é', { headers: { 'content-disposition': 'é' } })", '200 OK', ['content-disposition: \xe9', TEXT, 'content-length: 2'], '\xc3\xa9'],
    ['GET', `new Response(${STREAM}, { headers: { x: 'é' } })`, '200 OK', ['x: \xe9', 'Transfer-Encoding: chunked'], '2\r\nab\r\n1\r\nc\r\n0\r\n\r\n'],
    ['GET', "new Response('', { headers: { a: '1', x: 'a\\x01' } })", '500 Internal Server Error', ['content-length: 0'], ''],
    ['GET', "new Response('', { headers: { x: 'a\\r\\nb: c' } })", '500 Internal Server Error', ['content-length: 0'], ''],
    ['GET', "new Response(Object.defineProperty(new Blob(), 'type', { value: 'a\\nb:c' }))", '500 Internal Server Error', ['content-length: 0'], ''],
    ['GET', 'Response.error()', '500 Internal Server Error', ['content-length: 0'], ''],
    ['GET', 'Promise.reject()', '500 Internal Server Error', ['content-length: 0'], ''],
  ]) {
    it(`to ${method}: ${response}`, async () => {
      const site = await serve(`return ${response};`);
      assert.deepEqual(await site.ask(last(`${method} /`)), { line: `HTTP/1.1 ${line}`, headers, body });
      assert.equal(Boolean((await site.outcome()).error), line.startsWith('500'));
    });
  }

  it('cancels the stream of a response to HEAD', async () => {
    const site = await serve('return new Response(new ReadableStream({ cancel: (reason) => note(reason.name) }));');
    assert.equal((await site.ask(last('HEAD /'))).body, '');
    assert.equal(await site.noted(), 'AbortError');
  });

  it('sends the head of an event stream at once, and each event as it comes', async () => {
    const site = await serve("return new Response(new ReadableStream({ start(body) { gate.then(() => body.enqueue(bytes('data: 1'))); } }));");
    const client = site.connect(head('GET /'));
    await client.until(/\r\n\r\n/);
    await site.open();
    await client.until(/data: 1/);
  });

  it('is cut short, and not ended, when its body fails', async () => {
    const site = await serve("return new Response(new ReadableStream({ start: (body) => body.enqueue(bytes('a')), pull: () => gate.then(() => { throw new RangeError('mine'); }) }));");
    const client = site.connect(head('GET /'));
    await client.until(/a\r\n$/);
    await site.open();
    assert.match(await client.closed, /1\r\na\r\n$/);
    const { error, status } = await site.outcome();
    assert.deepEqual([error.message, status], ['mine', 200]);
  });

  it('is not made faster than its client reads, and ends at the deadline if that stops', async () => {
    const site = await serve('state.made = 0; return new Response(new ReadableStream({ pull(body) { body.enqueue(new Uint8Array(65536)); state.made += 65536; } }));', { timeoutMs: 1000 });
    await site.thread.exports;
    site.connect(head('GET /')).socket.pause();
    assert.equal((await site.outcome()).error.code, 'ERR_GREEN_THREAD_TIMEOUT');
    // The sockets' buffers hold most of it.
    assert.ok((await site.state()).made < 16 * MB);
  });

  it('outlasts the deadline for as long as it moves on', async () => {
    const site = await serve("let left = 60; return new Response(new ReadableStream({ async pull(body) { await new Promise((go) => setTimeout(go, 20)); left-- ? body.enqueue(bytes('x')) : body.close(); } }));", { timeoutMs: 1000 });
    await site.thread.exports;
    assert.equal(await (await fetch(site.origin)).text(), 'x'.repeat(60));
  });

  it('keeps the order of pipelined requests', async () => {
    const site = await serve("if (request.url.endsWith('1')) await gate; else release(); return new Response(ReadableStream.from([bytes(request.url)]));");
    assert.match(await site.connect(head('GET /1') + last('GET /2')).closed, /test\/1\r\n0\r\n.*test\/2\r\n0\r\n/s);
  });
});

describe('a client that leaves', () => {
  const ABORTED = 'request.signal.onabort = () => note(request.signal.reason.name); postMessage(0);';

  for (const [when, request, code, status] of [
    ['while the handler waits', head('GET /'), 'await notes; request.signal.throwIfAborted();', 499],
    ['in the middle of its body', `${head('POST /', 'Content-Length: 9')}abc`, 'await request.text(); state.whole = true;', 499],
    ['in the middle of the response', head('GET /'), 'return new Response(new ReadableStream());', 200],
  ]) {
    it(`${when} aborts the request's signal, and is no failure`, async () => {
      const site = await serve(ABORTED + code);
      const client = site.connect(request);
      await (status === 200 ? client.until(/\r\n\r\n/) : once(site.thread, 'message'));
      client.socket.destroy();
      assert.equal(await site.noted(), 'AbortError');
      const outcome = await site.outcome();
      assert.deepEqual([outcome.error, outcome.status, await site.state()], [undefined, status, {}]);
      assert.deepEqual([hostTableSizes(site.thread).calls, site.outcomes], [0, []]);
    });
  }

  it('before its request is forwarded costs the guest nothing', async () => {
    const site = forwarder('state.ran = true;');
    const server = await listen((req, res) => (res.on('close', () => site.listener(req, res)), client.socket.destroy()));
    const client = connect(server, head('GET /'));
    assert.equal((await site.outcome()).status, 499);
    assert.deepEqual(await site.state(), {});
  });

  it('ends the requests that it has pipelined too', async () => {
    const site = await serve('if ((state.count = (state.count ?? 0) + 1) === 3) note(); return new Response(new ReadableStream());');
    const client = site.connect(head('GET /').repeat(3));
    await site.noted();
    client.socket.destroy();
    for (let i = 0; i < 3; i++) assert.equal((await site.outcome()).error, undefined);
  });

  for (const [what, code] of Object.entries({
    'a loop of writes': '(async () => { for (;;) await writer.write(bytes("x")); })();',
    'an interval of writes': 'setInterval(() => (state.ticks++, writer.write(bytes("x"))), 1);',
    'an interval that enqueues': 'return new Response(new ReadableStream({ start(body) { setInterval(() => (state.ticks++, body.enqueue(bytes("x"))), 1); } }));',
  })) {
    it(`does not end a guest that has ${what}, which stops`, async () => {
      const site = await serve(`const { readable, writable } = new TransformStream(); const writer = writable.getWriter(); state.ticks = 0; ${code} return new Response(readable);`);
      const client = site.connect(head('GET /'));
      await client.until(/x\r\n/);
      client.socket.destroy();
      await site.outcome();
      assert.equal(await site.thread.close({ timeoutMs: 5000 }), 0);
    });
  }
});

describe('ctx.waitUntil()', () => {
  for (const response of ["new Response('a')", "new Response(ReadableStream.from([bytes('a')]))"]) {
    it(`holds off close(), but not ${response}`, async () => {
      const site = await serve(`const { waitUntil } = ctx; onmessage = release; waitUntil(gate.then(() => waitUntil(env.later()))); return ${response};`, {}, {
        env: { later: () => sleep(20).then(() => order.push('later')) },
      });
      const order = [];
      assert.equal(await (await fetch(site.origin)).text(), 'a');
      assert.deepEqual(site.outcomes, []);
      site.thread.postMessage(0);
      order.push(await site.thread.close());
      assert.deepEqual(order, ['later', 0]);
      assert.equal((await site.outcome()).error, undefined);
    });
  }

  for (const [work, limits, expected] of [
    ['gate.then(() => { for (;;); })', { maxCpuTimeMs: 200 }, /CPU_LIMIT/],
    ['new Promise(() => {})', { timeoutMs: 1000 }, /TIMEOUT/],
    ["Promise.reject(Object.assign(new Error(), { code: 'MINE' }))", {}, /MINE/],
  ]) {
    it(`keeps the call's limits, and reports a failure after the response: ${work}`, async () => {
      const site = await serve(`ctx.waitUntil(${work}); return new Response('a');`, limits);
      await site.thread.exports;
      assert.equal(await (await fetch(site.origin)).text(), 'a');
      site.open().catch(() => {});
      const { error, status } = await site.outcome();
      assert.match(error.code, expected);
      assert.equal(status, 200);
    });
  }

  it('does not hold back the failure of its handler', async () => {
    const site = await serve("ctx.waitUntil(gate.then(() => note('ran'))); throw new RangeError('mine');");
    assert.equal((await fetch(site.origin)).status, 500);
    assert.equal((await site.outcome()).error.message, 'mine');
    await site.open();
    assert.equal(await site.noted(), 'ran');
  });

  it('works under thread.fetch(), and is refused once the request is over', async () => {
    const site = forwarder("ctx.waitUntil(gate.then(() => { setTimeout(() => { try { ctx.waitUntil(0); } catch (error) { note(error.code); } }); throw new RangeError('mine'); })); return new Response('a');");
    assert.equal(await (await site.thread.fetch('http://a.test/')).text(), 'a');
    const [[error]] = await Promise.all([once(site.thread, 'uncaught'), site.open()]);
    assert.equal(error.message, 'mine');
    assert.equal(await site.noted(), 'ERR_INVALID_STATE');
  });
});
