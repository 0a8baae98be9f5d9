'use strict';

// Seeded programs that must give the same in a guest as in Node.

const { agreesWithNode } = require('../support/differential');

const agrees = (count, scenario) => agreesWithNode(count, scenario, { nodeCompat: true });

describe("Node's modules agree with Node", function () {
  this.timeout(60_000);

  it('on the encodings of Buffer', () => agrees(150, async ({ int, pick, text, bytes, note }) => {
    const encoding = pick('utf8', 'UTF-8', 'latin1', 'binary', 'ascii', 'base64', 'base64url', 'hex', 'utf16le', 'ucs2');
    const source = text(pick(4, 80), ['a', 'F0', '9', '+', '_', '=', ' ', 'é', '€', '😀', '\ud800']);
    await note(`from ${source} ${encoding}`, () => [Buffer.from(source, encoding), Buffer.byteLength(source, encoding)]);
    const buffer = Buffer.from(bytes(int(90)));
    await note(`toString ${buffer.join()}`, () => buffer.toString(encoding, int(9), int(99)));
  }));

  // A guest follows this version, wherever it runs.
  describe('24', () => {
    before(function () {
      if (!process.version.startsWith('v24.')) this.skip();
    });

    it("on Buffer's methods", () => agrees(600, async ({ int, pick, list, text, note }) => {
      const some = () => Buffer.from(list(pick(3, 12, 400), () => pick(97, 98, 0)));
      const buffer = some();
      const index = () => pick(int(4), int(12), int(12), -int(5), undefined, 1.5, NaN, '2', 500);
      const word = () => text(3, ['a', 'b', 'é', '61']);
      const encoding = () => pick(undefined, undefined, 'utf8', 'latin1', 'hex', 'base64', 'nope');
      const number = `${pick('Int', 'UInt', 'Uint')}${pick('8', '16LE', '16BE', '32LE', '32BE', 'LE', 'BE')}`;
      const [method, ...args] = pick(
        [pick('indexOf', 'lastIndexOf', 'includes'), pick(word(), some(), 97, 354), index(), pick(undefined, 'latin1')],
        ['write', word(), index(), index(), encoding()],
        ['fill', pick(word(), some(), 257, true), index(), index(), encoding()],
        ['compare', some(), index(), index(), index(), index()],
        ['copy', some(), index(), index(), index()],
        ['toString', encoding(), index(), index()],
        [pick('slice', 'subarray'), index(), index()],
        [pick('swap16', 'swap32', 'swap64', 'toJSON', 'inspect')],
        [`read${pick(number, number, 'FloatLE', 'DoubleBE')}`, index(), int(8)],
        [`write${pick(number, number, 'FloatBE', 'DoubleLE')}`, pick(1, -1, 200, -129, 2 ** 31, -(2 ** 40), 1.5, '7'), index(), int(8)],
        [`writeBig${pick('Int', 'UInt')}64${pick('LE', 'BE')}`, pick(1n, -1n, 2n ** 63n), index()],
      );
      await note(`${buffer.toString('hex')} ${method} ${args.map((arg) => `${typeof arg} ${arg?.join?.() ?? arg}`)}`, () => [buffer[method](...args), buffer, args[0]?.join?.()]);
      await note('statics', () => [Buffer.concat([some(), some()], pick(undefined, int(9))), Buffer.compare(some(), some()), Buffer.alloc(int(9), word())]);
    }));

    it('on StringDecoder and querystring', () => agrees(300, async ({ pick, list, text, note }) => {
      const { StringDecoder } = process.getBuiltinModule('string_decoder');
      const decoder = new StringDecoder(pick('utf8', 'utf16le', 'base64', 'base64url', 'hex'));
      const chunks = list(5, () => Buffer.from(list(4, () => pick(0x61, 0xc3, 0xa9, 0xe2, 0x82, 0xf0, 0x9f, 0x3d, 0xd8, 0xde))));
      await note(`${decoder.encoding} ${chunks.map((chunk) => chunk.toString('hex'))}`, () => chunks.map((chunk) => decoder.write(chunk)).join('') + decoder.end());
      const querystring = process.getBuiltinModule('querystring');
      const query = text(9, ['a', 'b', '=', '&', '+', '%20', '%', '%C3', '%A9', 'é', '__proto__']);
      const parsed = await note(query, () => querystring.parse(query));
      await note('stringify', () => querystring.stringify({ ...parsed, n: pick(1, NaN, null, true, [], {}) }, pick(undefined, ';')));
    }));

    it('on paths', () => agrees(500, async ({ pick, list, text, note }) => {
      const { posix, win32 } = process.getBuiltinModule('path');
      const name = () => pick('a', 'B.txt', '.c', 'd.', '..', '.');
      const path = () => pick('', '/') + list(3, name).join(pick('/', '//')) + pick('', '', '/');
      const windows = () => pick('', 'C:\\', 'c:/', '\\', '\\\\server\\share\\') + [name(), ...list(2, name)].join(pick('/', '\\')) + pick('', '', '\\');
      for (const [functions, some, root] of [[posix, path, '/'], [win32, windows, 'C:\\']]) {
        const [method, ...args] = pick(
          [pick('normalize', 'dirname', 'basename', 'extname', 'parse', 'isAbsolute'), some()],
          ['basename', some(), '.txt'],
          ['join', some(), some()],
          ['resolve', root, some(), some()],
          ['relative', functions.resolve(root, some()), functions.resolve(root, some())],
          ['format', { root: pick('', root), dir: pick('', root, some()), name: name(), ext: text(1, ['js', '.js']) }],
        );
        await note(`${functions.sep} ${method} ${JSON.stringify(args)}`, () => functions[method](...args));
      }
    }));

    it('on URLs and addresses', () => agrees(200, async ({ pick, text, note }) => {
      const url = process.getBuiltinModule('url');
      const path = `/${text(4, ['a', '/', ' ', '%', '?', '#', 'é', '\\', '~', '\n'])}`;
      await note(path, () => [url.pathToFileURL(path).href, url.fileURLToPath(url.pathToFileURL(path))]);
      const href = `${pick('http://', 'https://u:p%40@')}${pick('a.test', 'É.test:81', '[::1]')}${pick('', '/a b/../c')}${pick('', '?a=1&a=2&b[c]')}${pick('', '#h')}`;
      await note(href, () => [url.format(url.parse(href)), url.parse(href, true).query, url.resolve(href, pick('x', '/y', '//z', '?q')), url.urlToHttpOptions(new URL(href))]);
      const address = pick(text(7, ['1.', '255.', '256.', '01.']).slice(0, -1), text(9, ['1:', ':', 'fe80:', 'g:']) + pick('1', '1.2.3.4', '1%eth0'));
      await note(address, () => process.getBuiltinModule('net').isIP(address));
    }));

    it('on deep equality, inspect and types', () => agrees(400, async ({ int, pick, list, note }) => {
      const util = process.getBuiltinModule('util');
      const assert = process.getBuiltinModule('assert');
      // The two differ in one choice at most.
      const choices = Array.from({ length: 60 }, () => int(1000));
      const make = (changed) => {
        let at = 0;
        const choose = (...options) => options[(choices[at % 60] + (at++ === changed ? 1 : 0)) % options.length];
        const value = (depth) => (depth === 0 ? choose(0, -0, '0', 1, NaN, null, undefined, 'a') : choose(
          () => [value(depth - 1), value(depth - 1)], () => ({ a: value(depth - 1), [choose('b', 'c')]: value(0) }),
          () => Object.assign(Object.create(null), { a: value(0) }), () => new Set([value(depth - 1), [value(0)]]),
          () => new Map([[[value(0)], value(depth - 1)], ['k', 1]]), () => new Date(choose(0, 1)), () => choose(/a/, /a/g), () => Object(choose(1, 2, 'a')),
          () => choose(Buffer, Uint8Array, Float64Array).from([choose(1, 2)]), () => value(0),
        )());
        return value(2);
      };
      const [a, b] = [make(-1), make(int(8))];
      const label = await note('inspect', () => util.format('%o %s', a, util.inspect(b, { depth: 4 }), Promise.resolve([1])));
      // Node's loose comparison takes a null in the expected array for anything.
      for (const method of ['deepStrictEqual', 'notDeepStrictEqual', 'deepEqual'].slice(0, label.includes('null') ? 2 : 3)) await note(`${method} ${label}`, () => assert[method](a, b));
      const [other] = list(1, () => pick(async function* () {}, new Proxy({}, {}), new Map().keys(), (function* () {})(), new WeakSet(), new Error()));
      await note('types', () => Object.keys(util.types).filter((name) => name !== 'isEventTarget' && util.types[name](other ?? a)).sort());
    }));

    it('on events, channels and streams', () => agrees(20, async ({ int, pick, note }) => {
      const load = process.getBuiltinModule;
      const { EventEmitter, errorMonitor, once } = load('events');
      const { Duplex, Readable, Writable, duplexPair, promises: { pipeline } } = load('stream');
      const log = [];
      const emitter = new EventEmitter({ captureRejections: true }).on('a', async () => Promise.reject(new RangeError())).on(errorMonitor, () => log.push('seen'));
      await note('rejections', async () => [emitter.emit('a'), (await once(emitter, 'error'))[0].name, log]);
      await note('unheard', () => emitter.emit('error', pick(1, new TypeError())));
      const tracing = load('diagnostics_channel').tracingChannel(`test${int(1e9)}`);
      tracing.subscribe(Object.fromEntries(['start', 'end', 'asyncStart', 'asyncEnd', 'error'].map((name) => [name, ({ result }) => log.push(name, result)])));
      await note('tracing', () => tracing.tracePromise(pick(async () => 1, () => Promise.reject(new Error()))).catch(() => {}).then(() => log));
      const fails = int(2);
      const web = new TransformStream({ transform: (chunk, out) => (fails ? out.error(new RangeError()) : out.enqueue(chunk)) });
      await note('web', () => pipeline(Readable.from(['a', 'b']), Duplex.fromWeb(web), load('stream/consumers').text));
      const [near, far] = duplexPair();
      await note('pair', () => Promise.all([Readable.toWeb(Readable.from(['a', 'é'])).pipeTo(Writable.toWeb(near.resume())), load('stream/consumers').text(far.end())]));
    }));
  });
});
