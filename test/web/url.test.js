'use strict';

const assert = require('node:assert/strict');
const { agreesWithNode, inGuest } = require('../support/differential');
const { evaluate } = require('../support/spawn');

describe('URL in a guest', () => {
  it('parses and changes URLs as Node does', () =>
    agreesWithNode(1500, async ({ int, pick, text, note }) => {
      const pieces = [...'/\\?#@:.%[] \t\nab1=&+é€😀|^\'"', '..', '//', '%2e', '%41', '\ud800', 'C:'];
      const make = () =>
        pick('http://', 'HTTPS://', 'file://', 'ws:', 'git://', 'git:/', 'data:', 'blob:https://', '') +
        pick('', '', '', 'u@', 'u:p@', ':é@') +
        pick('example.com', 'Bücher.example', '0x7f.1', '[::ffff:1.2.3.4]', '', text(3, pieces)) +
        pick('', '', '', ':80', ':8080', ':99999') +
        text(8, pieces);
      const parts = ['href', 'protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash'];
      const describe = (url) => [...parts, 'origin'].map((part) => url[part]);

      const input = make();
      const base = pick(undefined, 'https://base.example/a/b?c#d', 'git:/.//p', make());
      const url = await note(`${input} against ${base}`, () => new URL(input, base));
      await note('parse', () => URL.parse(input, base));
      if (!url) return;
      await note('parts', () => [describe(url), URL.canParse(url.href)]);
      // Node aborts on changing a URL that its parser wrote but cannot read back,
      // and misplaces the host that it gives to a path that starts with two slashes.
      for (let step = int(4); step > 0 && URL.parse(url.href) && !url.href.includes(':/.//'); step--) {
        const part = pick(...parts);
        const value = pick(text(4, pieces), make(), 'https', '8', 'other.example:1', '');
        await note(`${part} = ${value}`, () => {
          url[part] = value;
          return describe(url);
        });
      }
    }));

  it('keeps URLSearchParams as Node does, alone and tied to a URL', () =>
    agreesWithNode(600, async ({ int, pick, list, text, note }) => {
      const word = () => text(3, [..."ab &=+?#~*!'(é😀", '%41', '%C3%A9', '\udc00']);
      const url = new URL('https://example.com/?a=1&b=%20#end');
      const params = pick(
        () => url.searchParams,
        () => new URLSearchParams(text(12, [...'ab&=+?%', '%41', '%C3%A9', '%FF', '%E2%82'])),
        () => new URLSearchParams(list(4, () => [word(), word()])),
        () => new URLSearchParams({ [word()]: word(), [word()]: int(9) }),
      )();
      for (let step = 0; step < 8; step++) {
        const method = pick('append', 'append', 'set', 'delete', 'get', 'getAll', 'has', 'sort');
        const values = [pick('a', 'b', word()), pick('1', word())].slice(0, pick(0, 1, 2, 2, 2));
        await note(`${method} ${values}`, () => params[method](...values));
        if (int(6) === 0) url[pick('search', 'hash')] = text(4, [...'ab=&']);
        await note('state', () => [`${params}`, [...params], [...params.keys()], params.size, url.href, url.search]);
      }
      await note('bad pairs', () => new URLSearchParams(pick([['a']], [1], [['a', 'b', 'c']])));
    }));

  it('gives a host to a path that starts with two slashes', async () => {
    const parts = await inGuest(() => {
      const url = new URL('git:/.//path');
      url.host = 'example.com';
      return [url.href, url.host, url.pathname];
    });
    assert.deepEqual(parts, ['git://example.com//path', 'example.com', '//path']);
  });

  it('codes an invalid URL, and names the limit that a long one passes', async () => {
    const errors = await inGuest(() =>
      ['nowhere', `https://${'é'.repeat(9000)}/`, `data:,${'a'.repeat(3e6)}`].map((input) => {
        try {
          return new URL(input);
        } catch ({ code, message }) {
          return [code, /limit/.test(message)];
        }
      }),
    );
    assert.deepEqual(errors, [
      ['ERR_INVALID_URL', false],
      ['ERR_INVALID_URL', true],
      ['ERR_INVALID_URL', true],
    ]);
    assert.equal(await inGuest(() => new URL(`data:,${'a'.repeat(1e6)}`).pathname.length), 1e6 + 1);
  });

  it('matches patterns as Node does', async function () {
    if (!globalThis.URLPattern) this.skip();
    await agreesWithNode(300, async ({ int, pick, text, note }) => {
      const path = text(3, ['/a', '/:id', '/*', '/:rest*', '{/b}?', '/(\\d+)', '/é']) || '/';
      const args = pick([{ pathname: path }], [path, 'https://a.test'], [`http{s}?://*.test${path}`], [{ pathname: path }, { ignoreCase: true }], [path], [{}, 'https://a.test']);
      const pattern = await note(JSON.stringify(args), () => new URLPattern(...args));
      if (!pattern) return;
      await note('parts', () => [pattern.protocol, pattern.hostname, pattern.pathname, pattern.search, pattern.hasRegExpGroups]);
      const url = `https://a.test${text(3, ['/a', '/A', '/b', '/12', '/é'])}`;
      const input = int(2) ? url : new URL(url);
      await note(url, () => [pattern.test(input), Object.entries(pattern.exec(input)?.pathname.groups ?? {}).sort()]);
    });
  });

  it("matches patterns whatever a script's own URL is", async () => {
    const source = "const URL = 'https://a.test/books/12'; new URLPattern({ pathname: '/books/:id' }).exec(URL).pathname.groups.id";
    assert.equal(await evaluate(source), '12');
  });
});
