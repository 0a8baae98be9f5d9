'use strict';

const assert = require('node:assert/strict');
const { agreesWithNode, inGuest } = require('../support/differential');
const { spawn } = require('../support/spawn');

describe('the classes of Fetch in a guest', () => {
  it('keeps Headers as Node does', () =>
    agreesWithNode(500, async ({ pick, list, text, note }) => {
      const name = () => pick('a', 'A', 'b', 'Set-Cookie', 'set-cookie', 'Cookie', 'x-y', 'x-y', pick('', 'a b', 'é', ':'));
      const value = () => pick('1', 'two', ' padded\t', '', text(4, [...'a, \r\n\0é€']));
      const init = pick(list(3, () => [name(), value()]), { [name()]: value() }, undefined, pick(null, 1, [['a']]));
      let headers = new Headers();
      await note(JSON.stringify(init), () => [...(headers = new Headers(init))]);
      for (let step = 0; step < 8; step++) {
        const method = pick('append', 'append', 'set', 'delete', 'get', 'has', 'getSetCookie');
        const values = [name(), value()].slice(0, pick(1, 2, 2, 2, 2));
        await note(`${method} ${values}`, () => headers[method](...values));
        await note('state', () => [[...headers], [...headers.values()], `${headers}`]);
      }
    }));

  it('makes and reads requests and responses as Node does', () =>
    agreesWithNode(1500, async ({ int, pick, text, bytes, note }) => {
      const word = () => text(4, [...'a=&é😀1"', '\ud800']);
      const maybe = (...values) => (int(3) === 0 ? pick(...values) : undefined);
      const body = () =>
        pick(
          () => undefined,
          word,
          () => JSON.stringify({ word: word() }),
          () => bytes(int(6)),
          () => new DataView(bytes(6).buffer, 2, 3),
          () => new URLSearchParams({ key: word() }),
          () => new Blob([word()], { type: pick('', 'Image/PNG') }),
          () => ReadableStream.from([bytes(2), pick(bytes(3), bytes(1), 'not bytes')]),
          () => ({ toString: () => 'an object' }),
        )();
      const headers = () => maybe({ 'content-type': pick('Text/HTML; Charset="utf-8"', 'a/b;x="1 2";y', 'nonsense') }, [['x', '1']]);
      const requestInit = () => ({
        method: pick('post', 'PUT', 'POST', maybe('GET', 'Purge', 'TRACE', 'a b')),
        body: body(),
        headers: headers(),
        duplex: 'half',
        [pick('mode', 'cache', 'redirect', 'credentials')]: maybe('same-origin', 'no-store', 'manual', 'no-cors'),
      });
      const responseInit = () => ({
        status: maybe(201, 404, '500', 204, 199, 600),
        statusText: maybe('Fine', 'é', 'a\r\nb'),
        headers: headers(),
      });
      const url = () => pick('https://example.com/a?b#c', 'HTTP://EXAMPLE.com:80/é', pick('/relative', 'https://u:p@example.com', 'data:,'));
      const fields = ['url', 'method', 'mode', 'cache', 'redirect', 'credentials', 'referrer', 'keepalive', 'status', 'statusText', 'ok', 'type', 'redirected', 'bodyUsed'];
      const describe = (message) => [fields.map((field) => message[field]), [...message.headers]];

      let message;
      const make = pick(
        () => new Request(url(), requestInit()),
        () => new Request(url(), requestInit()),
        () => new Response(body(), responseInit()),
        () => new Response(body(), responseInit()),
        pick(
          () => Response.json(pick({ a: word() }, null, undefined), responseInit()),
          () => Response.redirect(url(), maybe(301, 200)),
          () => Response.error(),
        ),
      );
      await note(`${make}`, () => describe((message = make())));
      if (!message) return;
      const read = (from) =>
        pick(
          () => from.text(),
          () => from.json(),
          () => from.arrayBuffer(),
          () => from.blob().then(async (blob) => [blob.type, await blob.arrayBuffer()]),
          () => from.body && new Response(from.body).arrayBuffer(),
        )();
      // Node pipes a body that moves to another request, so its lock goes at some later moment if it is empty.
      let hasMoved = false;
      for (let step = 0; step < 3; step++) {
        const action = pick(
          () => read(message),
          () => read(message.clone()),
          () => hasMoved || message.body?.locked,
          () => message.headers.set('x', 'changed'),
          () => (hasMoved = message instanceof Request) && describe(new Request(message, maybe({ method: 'PATCH' }))),
        );
        await note(`${action}`, action);
        await note('state', () => describe(message));
      }
    }));

  it('keeps blobs and forms as Node does', () =>
    agreesWithNode(300, async ({ int, pick, list, text, bytes, note }) => {
      const word = () => text(4, [...'ab é😀\r\n"-']);
      const blob = () =>
        new Blob(list(3, () => pick(word(), bytes(int(5)), bytes(2).buffer, new Blob([word()]), 7)), {
          type: pick('', 'Text/Plain', 'é'),
        });
      const describe = async (value) =>
        typeof value === 'string' ? value : [value.name, value.type, value.size, await value.arrayBuffer()];
      const entries = (form) => Promise.all([...form].map(async ([name, value]) => [name, await describe(value)]));

      await note('slice', () => describe(blob().slice(pick(undefined, int(9) - 4), pick(undefined, int(9) - 4), 'A/b')));
      await note('stream', () => new Response(blob().stream()).arrayBuffer());
      const form = new FormData();
      for (let step = 0; step < 6; step++) {
        const method = pick('append', 'append', 'append', 'set', 'delete', 'has');
        const values = pick([word()], [blob()], [blob(), `f${word()}`], [new File([word()], 'f.txt')]);
        await note(method, () => form[method](pick('a', 'b', `k${word()}`), ...values));
      }
      await note('entries', () => entries(form));
      form.append('last', 'field');
      await note('multipart', async () => entries(await new Response(form).formData()));
      await note('urlencoded', async () => entries(await new Response(new URLSearchParams({ a: word() })).formData()));
      const broken = pick('', '--b\r\n', '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\ncut');
      await note('broken', () => new Response(broken, { headers: { 'content-type': 'multipart/form-data; boundary=b' } }).formData());
    }));

  it('writes a form that Node reads, and reads one that Node wrote', async () => {
    const form = new FormData();
    form.append('größe', 'XL');
    form.append('photo', new Blob([Uint8Array.of(0, 13, 10, 45, 45, 255)], { type: 'image/png' }), 'a "b".png');
    const written = new Response(form);
    const [bytes, type] = await inGuest(
      async (input, inputType) => {
        const read = await new Response(Uint8Array.from(input), { headers: { 'content-type': inputType } }).formData();
        const again = new Response(read);
        return [await again.bytes(), again.headers.get('content-type')];
      },
      [...new Uint8Array(await written.arrayBuffer())],
      written.headers.get('content-type'),
    );
    const back = await new Response(bytes, { headers: { 'content-type': type } }).formData();
    assert.equal(back.get('größe'), 'XL');
    assert.deepEqual([back.get('photo').name, back.get('photo').type], ['a "b".png', 'image/png']);
    assert.deepEqual([...new Uint8Array(await back.get('photo').arrayBuffer())], [0, 13, 10, 45, 45, 255]);
  });

  it("makes a request's signal follow the one it was given", async () => {
    const reasons = await inGuest(() => {
      const controller = new AbortController();
      const request = new Request('https://example.com', { signal: controller.signal });
      const heard = [];
      request.signal.addEventListener('abort', () => heard.push(request.signal.reason));
      controller.abort('why');
      return [...heard, request.clone().signal.reason, new Request(request).signal.reason];
    });
    assert.deepEqual(reasons, ['why', 'why', 'why']);
  });

  it('pipes, tees and cancels streams as Node does', () =>
    agreesWithNode(200, async ({ int, pick, note }) => {
      const [count, failAt, stopAt, highWaterMark] = [int(6), int(12), int(8), int(3)];
      let next = 0;
      let stream = new ReadableStream(
        {
          pull(controller) {
            if (next === failAt && next === 0) throw new RangeError('source');
            if (next < count) controller.enqueue(next++);
            else controller.close();
          },
        },
        new CountQueuingStrategy({ highWaterMark }),
      );
      if (int(2)) stream = stream.pipeThrough(new TransformStream({ transform: (n, out) => out.enqueue(n * 2) }));
      const seen = [];
      const consume = pick(
        async () => {
          for await (const n of stream) if (seen.push(n) === stopAt) break;
        },
        () =>
          stream.pipeTo(
            new WritableStream({
              write(n) {
                if (seen.push(n) === stopAt) throw new URIError('sink');
              },
            }),
          ),
        async () => {
          for (const branch of stream.tee()) for await (const n of branch) seen.push(n);
        },
      );
      await note(`${consume}`, consume);
      await note('seen', () => [seen, stream.locked]);
    }));

  it("keeps a Response's url and redirected, into a guest and out again", async () => {
    const fetched = Object.defineProperties(new Response('a'), { url: { value: 'https://a.test/b' }, redirected: { value: true } });
    const thread = spawn('var look = (response) => [response.clone().url, response.redirected], pass = (response) => response;');
    const back = await thread.call('pass', [fetched]);
    assert.deepEqual([back.url, back.clone().url, back.redirected], ['https://a.test/b', 'https://a.test/b', true]);
    assert.deepEqual(await thread.call('look', [back]), ['https://a.test/b', true]);
  });
});
