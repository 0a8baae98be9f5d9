'use strict';
const assert = require('node:assert/strict');
const { spawn } = require('../support/spawn');

/** Runs in a guest. Wraps every method, accessor and global of the language, and gives the names of those that get used. */
function spyOnBuiltIns(allNames) {
  // A guest of a SharedIsolate has no FinalizationRegistry.
  const globalNames = allNames.filter((name) => name in globalThis);
  const { apply, construct, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
  const global = globalThis;
  const used = { __proto__: null };
  const holders = new Map([[getPrototypeOf(Uint8Array), 'TypedArray'], [getPrototypeOf(Uint8Array.prototype), 'TypedArray#']]);
  for (const name of globalNames) holders.set(global[name], name).set(global[name].prototype ?? {}, `${name}#`);
  for (const each of [[], '', new Map(), new Set(), ''.matchAll(/./g), (function* () {})()]) {
    for (let at = getPrototypeOf(each[Symbol.iterator]()); !holders.has(at); at = getPrototypeOf(at)) holders.set(at, 'Iterator#');
  }
  const changes = [];
  const plan = (holder, key, name) => {
    const { configurable, get, set, value } = getOwnPropertyDescriptor(holder, key);
    // V8 reads these of its own accord, and hands them nothing of the runtime's.
    if (holder === Promise && key === Symbol.species) return;
    if (!configurable || key === 'prepareStackTrace' || (key === 'constructor' && holder !== Array.prototype)) return;
    const spy = (original) => new Proxy(original, {
      __proto__: null,
      apply: (_, self, args) => ((used[name] = true), apply(original, self, args)),
      construct: (_, args) => ((used[name] = true), construct(original, args)),
    });
    if (holder === global || key === 'constructor') changes.push({ holder, key, to: { __proto__: null, get: () => ((used[name] = true), value) } });
    else if (get) changes.push({ holder, key, to: { __proto__: null, get: spy(get), set } });
    else if (typeof value === 'function') changes.push({ holder, key, to: { __proto__: null, value: spy(value) } });
  };
  for (const [holder, name] of holders) for (const key of ownKeys(holder)) plan(holder, key, `${name}.${String(key)}`);
  for (const name of globalNames) plan(global, name, name);
  for (let i = 0; i < changes.length; i++) defineProperty(changes[i].holder, changes[i].key, changes[i].to);
  return () => ownKeys(used);
}

const BUILT_INS = Object.keys(require('globals').es2023).filter((name) => Object(globalThis[name]) === globalThis[name] && !/^(globalThis|Intl|eval|[a-z]+[A-Z]\w*Of|constructor|hasOwnProperty|propertyIsEnumerable|to\w+)$/.test(name));

/** These use no built-in themselves. Streams are left out, since a library provides them. */
const PATHS = {
  'calls, stubs and errors': `[await env.use((n) => n + 1, new (class extends RpcTarget { constructor() { super(); } ping() { return 1; } })()),
    await (async () => { try { await env.fail(); } catch (error) { return error.message; } })()]`,
  'timers, clones and the console': `(console.log('%s', { a: [1] }, () => {}), clearTimeout(setTimeout(() => {})), structuredClone({ a: [1] }))`,
  'channels and signals': `(async (channel, controller) => (await channel.put(1), controller.abort(2), [await channel.take(), controller.signal.reason]))(new Channel(1), new AbortController())`,
  'a host\'s Buffer': `[env.bytes.toString('hex'), env.bytes.toString('base64url'), env.bytes.toString('ascii', 1), env.bytes.toString('UTF16LE')]`,
  'URLs': `((url) => (url.searchParams.append('é !', 'b'), url.searchParams.set('a', '%'), url.searchParams.sort(), url.port = 1,
    [url.href, url.origin, url.searchParams.getAll('c'), new URLSearchParams({ a: 1 }).size, new URLSearchParams([['a', 1]]).size]))(new URL('https://a.test/?c=%C3%A9+&a'))`,
  'encodings': `[atob(btoa('abcd') + ' '), new TextDecoder('utf-8', { fatal: true }).decode(new TextEncoder().encode('é\\ufffd')),
    new TextDecoder('iso-2022-jp').decode(env.bytes, { stream: true }), new TextEncoder().encodeInto('é😀', env.bytes)]`,
  'bodies': `(async (form) => {
    form.append('a"', 'b\\n');
    form.set('f', new Blob(['x', env.bytes]).slice(1), 'name');
    const back = await new Request('https://a.test/', { method: 'post', body: form, cache: 'reload' }).clone().formData();
    const blob = await new Response('x', { headers: [['content-type', 'a/b; c="d\\\\"e"']] }).blob();
    return [back.get('a"'), await back.get('f').text(), blob.type, await Response.json([1]).json()];
  })(new FormData())`,
  'a Response on its way out': `env.read(new Response(env.bytes, { headers: { b: ' 1', a: '2' } }))`,
  'performance': `(performance.mark('a'), performance.measure('b', 'a'), performance.clearMarks(), performance.getEntries().length)`,
  'crypto': `(async ({ subtle }) => {
    const aes = await subtle.generateKey({ name: 'AES-CTR', length: 128 }, true, ['encrypt', 'decrypt']);
    const how = { name: 'aes-ctr', counter: await subtle.deriveBits({ name: 'HKDF', hash: 'SHA-256', salt: env.bytes, info: env.bytes },
      await subtle.importKey('raw', env.bytes, 'HKDF', false, ['deriveBits']), 128), length: 64 };
    const curve = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
    const pair = await subtle.generateKey(curve, true, ['sign', 'verify']);
    const key = await subtle.importKey('jwk', await subtle.exportKey('jwk', pair.publicKey), curve, true, ['verify']);
    return [await subtle.decrypt(how, aes, await subtle.encrypt(how, aes, env.bytes)), key.usages, crypto.randomUUID().length,
      await subtle.verify(curve, key, await subtle.sign(curve, pair.privateKey, env.bytes), crypto.getRandomValues(env.bytes))];
  })(crypto)`,
};

describe('a guest that wraps every built-in', () => {
  const newEnv = () => ({
    bytes: Buffer.from('abcdef'),
    use: async (callback, target) => [await callback(1), await target.ping()],
    fail: () => Promise.reject(new RangeError('no')),
    read: async (response) => [await response.text(), [...response.headers]],
  });

  for (const [name, path] of Object.entries(PATHS)) {
    it(`sees none of them used for ${name}`, async () => {
      const run = (before) => spawn(before, { env: newEnv(), console: false }).evaluate(`(async () => [await (${path}), used()])()`);
      assert.deepEqual(await run(`var used = (${spyOnBuiltIns})(${JSON.stringify(BUILT_INS)});`), await run('var used = () => [];'));
    });
  }

  it('would see one that is used', async () => {
    const thread = spawn(`var used = (${spyOnBuiltIns})(${JSON.stringify(BUILT_INS)});`);
    assert.deepEqual(await thread.evaluate('"a".trim(), Math, used()'), ['String#.trim', 'Math']);
  });
});
