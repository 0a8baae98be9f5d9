'use strict';

const assert = require('node:assert/strict');
const { coded, nextMessage, outcome, rejection, sleep } = require('../support/events');
const { spawn, spawnModule } = require('../support/spawn');

/** The error of a main module that fails, which `exports` and 'error' must share. */
async function failureOf(source, options) {
  const thread = spawnModule(source, options);
  const { errors, code } = await outcome(thread);
  assert.equal(code, 1);
  assert.equal(await rejection(thread.exports), errors[0]);
  return errors[0];
}

async function defaultOf(source, options) {
  return (await spawnModule(source, options).exports).default;
}

describe('exports', () => {
  it('has stubs for functions and copies of the rest', async () => {
    const exports = await spawnModule(`export const state = { count: 0 };
      export function add(step) { return (state.count += step); }
      export default 'plain';`).exports;
    assert.deepEqual(Object.keys(exports).sort(), ['add', 'default', 'state']);
    assert.equal(await exports.add(2), 2);
    assert.deepEqual([exports.state, exports.default], [{ count: 0 }, 'plain']);
  });

  it('rejects if one cannot be cloned, and points to call(), which works', async () => {
    const thread = spawnModule('export const cache = new WeakMap(), one = () => 1;');
    await assert.rejects(thread.exports, { name: 'DataCloneError', message: /exports.*thread\.call\(\).*WeakMap/ });
    assert.equal(await thread.call('one'), 1);
  });

  it('waits for top-level await', async () => {
    const source = 'export default await new Promise((resolve) => setTimeout(resolve, 10, "late"))';
    assert.equal(await defaultOf(source), 'late');
  });

  it('is one promise, which may be read late', async () => {
    const thread = spawnModule('export const one = 1; postMessage(0)');
    await nextMessage(thread);
    assert.equal(thread.exports, thread.exports);
    assert.equal((await thread.exports).one, 1);
  });

  it("rejects with the error that 'error' gets", async () => {
    assert.equal((await failureOf('throw new Error("early")')).message, 'early');
    assert.equal((await failureOf('await 0; throw new Error("late")')).message, 'late');
    assert.ok((await failureOf('export export')) instanceof SyntaxError);
  });

  it('rejects _EXITED if the guest is stopped first', async () => {
    const thread = spawnModule('await new Promise(() => {})');
    await thread.terminate();
    await assert.rejects(thread.exports, coded('EXITED'));
  });

  it('is never an unhandled rejection', async () => {
    const unhandled = [];
    const record = (reason) => unhandled.push(reason);
    process.on('unhandledRejection', record);
    const thread = spawnModule('throw new Error("ignored")');
    void thread.exports;
    await outcome(thread);
    await sleep(5);
    process.off('unhandledRejection', record);
    assert.deepEqual(unhandled, []);
  });
});

describe('a module guest', () => {
  it('is strict', async () => {
    assert.ok((await failureOf('undeclared = 1')) instanceof ReferenceError);
  });

  it('has its filename as import.meta.url', async () => {
    const urlOf = (filename) => defaultOf('export default import.meta.url', { filename });
    assert.equal(await urlOf(undefined), 'file:///green-thread.js');
    assert.equal(await urlOf('/my app/main.js'), 'file:///my%20app/main.js');
    assert.equal(await urlOf('app://plugin/main.js'), 'app://plugin/main.js');
  });

  it('gets messages that were sent while its imports were being fetched', async () => {
    const thread = spawnModule('import "/slow.js"; onmessage = ({ data }) => postMessage(data)', {
      load: () => sleep(20, { source: '' }),
    });
    thread.postMessage('early');
    assert.equal(await nextMessage(thread), 'early');
  });

  it('resolves URLs and paths against the importer, without the resolve hook', async () => {
    const source = `import a from './a.js'; import b from '../b.js'; import c from '/c.js';
      import d from 'app://lib/d.js'; export default [a, b, c, d];`;
    const self = 'export default import.meta.url';
    const urls = await defaultOf(source, {
      filename: '/app/main.js',
      modules: {
        '/app/a.js': self,
        'file:///b.js': { source: self },
        '/c.js': { source: Buffer.from(self), format: 'module' },
        'app://lib/d.js': 'export { default } from "./e.js"',
        'app://lib/e.js': self,
      },
      resolve: () => assert.fail('resolve was asked'),
    });
    assert.deepEqual(urls, ['file:///app/a.js', 'file:///b.js', 'file:///c.js', 'app://lib/e.js']);
  });

  it('asks resolve for other specifiers, and load for what modules lacks', async () => {
    const asked = [];
    const value = await defaultOf('import a from "a"; import b from "b"; export default a + b', {
      modules: { 'lib:a': 'export default "é"' },
      async resolve(specifier, { referrer, attributes }) {
        asked.push([specifier, referrer, { ...attributes }]);
        return { url: `lib:${specifier}` };
      },
      async load(url, { attributes }) {
        asked.push([url, { ...attributes }]);
        return { source: new TextEncoder().encode('export default "€"') };
      },
    });
    assert.equal(value, 'é€');
    const main = 'file:///green-thread.js';
    assert.deepEqual(asked, [['a', main, {}], ['b', main, {}], ['lib:b', {}]]);
  });

  it('asks each question once, and runs each module once', async () => {
    const asked = [];
    const source = `import one from 'shared'; import two from '/shared.js';
      const again = await Promise.all([import('shared'), import('shared'), import('/late.js'), import('/late.js')]);
      export default [one === two, again[0].default === one, again[2] === again[3]];`;
    const same = await defaultOf(source, {
      resolve: (specifier) => (asked.push(specifier), { url: 'file:///shared.js' }),
      load: (url) => (asked.push(url), { source: 'export default {}' }),
    });
    assert.deepEqual(same, [true, true, true]);
    assert.deepEqual(asked.sort(), ['file:///late.js', 'file:///shared.js', 'shared']);
  });

  it('fetches the whole graph before any of it runs', async () => {
    const thread = spawnModule('import "/first.js"; import "/second.js"', {
      modules: { '/first.js': 'postMessage("ran")', '/second.js': 'import "/missing.js"' },
    });
    const { messages, errors } = await outcome(thread);
    assert.deepEqual([messages, errors[0].code], [[], 'ERR_MODULE_NOT_FOUND']);
  });

  it('fetches a graph that is larger than its queue, a part at a time', async () => {
    const source = `(globalThis.count ??= []).push(0); // ${'x'.repeat(2 ** 20)}`;
    const imports = Array.from({ length: 12 }, (_, index) => `import '/large.js?${index}';`).join('');
    const options = { load: () => ({ source }), resourceLimits: { maxQueuedMb: 8 } };
    assert.equal(await defaultOf(`${imports} export default count.length`, options), 12);
  });

  it('links cycles, also through the main module', async () => {
    const source = `import { odd } from './odd.js';
      export function even(n) { return n === 0 || odd(n - 1); }
      export default even(10);`;
    const odd = 'import { even } from "./green-thread.js"; export const odd = (n) => n > 0 && even(n - 1)';
    assert.equal(await defaultOf(source, { modules: { '/odd.js': odd } }), true);
  });

  it('imports JSON', async () => {
    const value = await defaultOf('export { default } from "/data.json" with { type: "json" }', {
      load: (_url, { attributes }) => ({ source: JSON.stringify(attributes), format: 'json' }),
    });
    assert.deepEqual(value, { type: 'json' });
  });

  it('names the file that has a syntax error', async () => {
    const error = await failureOf('import "/bad.js"', { modules: { '/bad.js': '\nlet = = 1' } });
    assert.ok(error instanceof SyntaxError);
    assert.match(error.stack, /bad\.js:2/);
  });

  it('names an export that is missing', async () => {
    const error = await failureOf('import { absent } from "/a.js"', { modules: { '/a.js': '' } });
    assert.ok(error instanceof SyntaxError);
    assert.match(error.message, /absent/);
  });

  it('names the specifier and the importer of a module that is missing', async () => {
    for (const specifier of ['bare', './gone.js']) {
      const error = await failureOf('import "/importer.js"', {
        modules: { '/importer.js': `import '${specifier}'` },
      });
      assert.equal(error.code, 'ERR_MODULE_NOT_FOUND');
      assert.ok(error.message.includes(specifier) && error.message.includes('importer.js'), error.message);
    }
  });

  it('fails with what a hook throws', async () => {
    const refuse = () => Promise.reject(Object.assign(new Error('no'), { code: 'E_REFUSED' }));
    assert.equal((await failureOf('import "a"', { resolve: refuse })).code, 'E_REFUSED');
    assert.equal((await failureOf('import "/a.js"', { load: refuse })).code, 'E_REFUSED');
  });

  const modules = { '/a.js': '', '/a.json': { source: '1', format: 'json' } };
  for (const [code, source, options] of [
    ['ERR_MODULE_NOT_FOUND', 'import "a"', { resolve() {} }],
    ['ERR_MODULE_NOT_FOUND', 'import "/a.js"', { load() {} }],
    ['ERR_UNSUPPORTED_ESM_URL_SCHEME', 'import "node:fs"', {}],
    ['ERR_IMPORT_ATTRIBUTE_MISSING', 'import "/a.json"', { modules }],
    ['ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE', 'import "/a.js" with { type: "json" }', { modules }],
    ['ERR_IMPORT_ATTRIBUTE_UNSUPPORTED', 'import "/a.js" with { type: "css" }', { modules }],
    ['ERR_IMPORT_ATTRIBUTE_UNSUPPORTED', 'import "/a.js" with { other: "x" }', { modules }],
    ['ERR_INVALID_RETURN_VALUE', 'import "a"', { resolve: () => 'file:///a.js' }],
    ['ERR_INVALID_RETURN_VALUE', 'import "/a.js"', { load: () => 'source' }],
    ['ERR_INVALID_RETURN_PROPERTY_VALUE', 'import "a"', { resolve: () => ({ url: 'not a URL' }) }],
    ['ERR_INVALID_RETURN_PROPERTY_VALUE', 'import "/a.js"', { load: () => ({ source: 1 }) }],
    ['ERR_INVALID_RETURN_PROPERTY_VALUE', 'import "/a.js"', { load: () => ({ source: '', format: 'wasm' }) }],
  ]) {
    it(`gives ${code} for ${source} ${options.resolve ?? options.load ?? ''}`, async () => {
      assert.equal((await failureOf(source, options)).code, code);
    });
  }
});

describe('import()', () => {
  const modules = {
    '/lib/a.js': 'export const next = () => import("./b.js")',
    '/lib/b.js': 'export default await "b"',
    '/throws.js': 'throw new Error("once")',
    '/data.json': { source: '[1]', format: 'json' },
  };

  it('works from scripts and evaluations, and resolves against the importer', async () => {
    const source = 'import("/lib/a.js").then((a) => a.next()).then((b) => b.default)';
    assert.equal(await nextMessage(spawn(`${source}.then(postMessage)`, { modules })), 'b');
    assert.equal(await spawn('', { modules }).evaluate(source), 'b');
  });

  it('takes attributes', async () => {
    const source = 'import("/data.json", { with: { type: "json" } }).then((data) => data.default)';
    assert.deepEqual(await spawn('', { modules }).evaluate(source), [1]);
  });

  it('rejects, and the guest lives', async () => {
    const thread = spawn('', { modules });
    await assert.rejects(thread.evaluate('import("/gone.js")'), { code: 'ERR_MODULE_NOT_FOUND' });
    await assert.rejects(thread.evaluate('import("/throws.js")'), { message: 'once' });
    await assert.rejects(thread.evaluate('import("/throws.js")'), { message: 'once' });
    assert.equal(await thread.evaluate('1'), 1);
  });

  it('finds nothing on the prototype of modules', async () => {
    const thread = spawn('', { modules });
    for (const name of ['constructor', '__proto__']) {
      await assert.rejects(thread.evaluate(`import('${name}')`), { code: 'ERR_MODULE_NOT_FOUND' });
    }
  });
});
