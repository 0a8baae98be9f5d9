'use strict';
// A template's second snapshot, which holds the code of the functions that its guests commonly call.

const assert = require('node:assert/strict');
const { json } = require('node:stream/consumers');
const { resultOfChild } = require('../support/child');
const { until } = require('../support/events');
const { canSnapshot, closeTemplates, createTemplate } = require('../support/templates');

const COUNT = 120;
const FORMS = [
  (n) => `function () { return ${n}; }`,
  (n) => `() => ${n}`,
  (n) => `{ method() { return ${n}; } }.method`,
  (n) => `class { static method() { return ${n}; } }.method`,
];
const functions = `[${Array.from({ length: COUNT }, (_, n) => FORMS[n % FORMS.length](n))}]`;
const SUM = COUNT * (COUNT - 1) / 2;
// The top level calls setUp(), and guests call the functions inside it.
const LIBRARY = `
  function setUp() { return { used: ${functions}, unused: ${functions} }; }
  const lists = setUp();
  let calls = 0;
  globalThis.madeAt = Date.now();
  globalThis.run = (name) => [lists[name].reduce((sum, each) => sum + each(), 0), ++calls];`;

const importing = (format) => ({ type: 'module', resolve: () => ({ url: 'file:///library.js' }), load: () => ({ source: LIBRARY, format }) });

async function countCompiled(thread) {
  const { snapshot: { meta }, nodes, strings } = await json(await thread.getHeapSnapshot({ exposeInternals: true }));
  const width = meta.node_fields.length;
  return nodes.filter((name, at) => at % width === 1 && /^system \/ BytecodeArray$|^\(bytecode for /.test(strings[name])).length;
}

/** How many functions a new guest compiles as it runs one list. */
async function compiledBy(template, name) {
  const thread = template.start();
  const before = await countCompiled(thread);
  assert.deepEqual(await thread.evaluate(`run('${name}')`), [SUM, 1]);
  const after = await countCompiled(thread);
  await thread.terminate();
  return after - before;
}

async function useUntilRemade(template, options) {
  const first = await template.evaluate('madeAt');
  await until(async () => {
    const [answer, madeAt] = await template.evaluate('[run("used"), madeAt]', options);
    assert.deepEqual(answer, [SUM, 1]);
    return madeAt !== first;
  });
}

describe("the functions that a template's guests commonly call", () => {
  before(function () {
    if (!canSnapshot || parseInt(process.versions.node, 10) < 24) this.skip();
  });
  afterEach(closeTemplates);

  for (const [place, source, options] of [
    ['a script', LIBRARY],
    ['a module', LIBRARY, { type: 'module' }],
    ['an imported module', 'import "library";', importing('module')],
    ['imported CommonJS', 'import "library";', importing('commonjs')],
  ]) {
    it(`come compiled from ${place}, and no others do`, async () => {
      const template = await createTemplate(source, options);
      assert.ok(await compiledBy(template, 'used') >= COUNT);
      // One guest's use makes nothing common.
      assert.ok(await compiledBy(template, 'unused') >= COUNT);
      await useUntilRemade(template);
      assert.ok(await compiledBy(template, 'used') < COUNT / FORMS.length);
      assert.ok(await compiledBy(template, 'unused') >= COUNT);
      assert.equal(template.mode, 'snapshot');
    });
  }

  it('are learned from warm guests too', async () => {
    const template = await createTemplate(LIBRARY);
    await template.setWarmPoolSize(2);
    await useUntilRemade(template);
    await template.setWarmPoolSize(0);
    assert.ok(await compiledBy(template, 'used') < COUNT / FORMS.length);
  });

  it("are compiled under the template's limits, whatever those of its guests are", async () => {
    const template = await createTemplate(`${LIBRARY} globalThis.large = Array.from({ length: 1.5e6 }, (_, i) => i + 0.5);`);
    await useUntilRemade(template, { resourceLimits: { maxMemoryMb: 24 } });
  });

  it('are compiled with no output from the source, and hold no process open', async () => {
    const lines = await resultOfChild(async ({ Template }, library) => {
      const seen = [];
      const template = await Template.create(`${library} console.log('top');`, { console: { log: (line) => seen.push(line) } });
      const first = await template.evaluate('madeAt');
      while (await template.evaluate('run("used"), madeAt') === first);
      const other = await Template.create(library);
      for (let i = 0; i < 20; i++) await other.evaluate('run("used")');
      return seen.length;
    }, { input: LIBRARY });
    assert.equal(lines, 1);
  });
});
