'use strict';

const assert = require('node:assert/strict');
const { stripTypeScriptTypes } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { SharedIsolate } = require('../..');
const { attach, pauseAfter, placesOf } = require('../support/debugger');
const { nextMessage, rejection, until } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { spawn, spawnFile, spawnModule } = require('../support/spawn');
const { closeTemplates, createTemplate } = require('../support/templates');

const SOURCE = `function double(n) {
  const twice = n * 2;
  return twice;
}
function total(n) {
  const doubled = double(n);
  return doubled + 1;
}`;

/** Breaks on a line, counted from 1, in a call of total(20). */
async function breakInCall(thread, client, url, line) {
  await client.Debugger.setBreakpointByUrl({ url, lineNumber: line - 1 });
  let result;
  const pause = await pauseAfter(client, () => void (result = thread.call('total', [20])));
  return { pause, result };
}

async function valueOnFrame(client, pause, expression) {
  return (await client.Debugger.evaluateOnCallFrame({ callFrameId: pause.callFrames[0].callFrameId, expression })).result.value;
}

describe('a debugger on the socket', () => {
  afterEach(closeTemplates);

  it('breaks, steps, reads scopes and changes a variable', async () => {
    const thread = spawn(SOURCE, { inspect: true, filename: 'plugin.js' });
    await thread.evaluate('0');
    const client = await attach();
    const { pause, result } = await breakInCall(thread, client, 'plugin.js', 6);
    assert.deepEqual(placesOf(pause), ['total:6']);
    await client.Debugger.setVariableValue({ callFrameId: pause.callFrames[0].callFrameId, scopeNumber: 0, variableName: 'n', newValue: { value: 30 } });
    assert.deepEqual(placesOf(await pauseAfter(client, client.Debugger.stepInto)), ['double:2', 'total:6']);
    const stepped = await pauseAfter(client, client.Debugger.stepOver);
    assert.deepEqual(placesOf(stepped), ['double:3', 'total:6']);
    const scope = await client.Runtime.getProperties({ objectId: stepped.callFrames[0].scopeChain[0].object.objectId });
    assert.deepEqual(scope.result.map(({ name, value }) => [name, value.value]), [['n', 30], ['twice', 60]]);
    const back = await pauseAfter(client, client.Debugger.stepOut);
    assert.equal(await valueOnFrame(client, back, `'é€😀' + n`), 'é€😀30');
    await client.Debugger.resume();
    assert.equal(await result, 61);
  });

  it("runs nothing of a guest that has 'wait' until it is told to", async () => {
    const seen = [];
    const thread = spawnModule(`env.note('first');\nexport const total = () => 1;`, { inspect: 'wait', env: { note: (text) => void seen.push(text) } });
    const result = thread.call('total', [], { timeoutMs: 5000 });
    const client = await attach();
    await client.Debugger.setBreakpointByUrl({ url: 'file:///green-thread.js', lineNumber: 0 });
    assert.deepEqual(client.scripts, []);
    assert.deepEqual(placesOf(await pauseAfter(client, client.Runtime.runIfWaitingForDebugger)), [':1']);
    assert.deepEqual(seen, []);
    await client.Debugger.resume();
    assert.equal(await result, 1);
    assert.deepEqual(seen, ['first']);
  });

  it("shows none of the runtime's files, and steps over them", async () => {
    const source = `function total() {
      debugger;
      new URL('https://example.com/');
      new Headers({ a: '1' }).forEach(function visit() {
        return 0;
      });
    }`;
    const thread = spawn(source, { inspect: true, filename: 'plugin.js' });
    const client = await attach();
    await client.Debugger.setBlackboxPatterns({ patterns: ['node_modules'] });
    let result;
    await pauseAfter(client, () => void (result = thread.call('total')));
    const places = [];
    while (places.at(-1)?.[0] !== 'visit:5' && places.length < 6) places.push(placesOf(await pauseAfter(client, client.Debugger.stepInto)));
    assert.deepEqual(places.at(-1), ['visit:5', 'total:4']);
    assert.deepEqual([...new Set(places.slice(0, -1).flat())], ['total:3', 'total:4']);
    await client.Debugger.resume();
    await result;
    assert.deepEqual(client.scripts.map(({ url }) => url), ['plugin.js']);
  });

  it('shows CommonJS in a package as it is on disk', async () => {
    const body = `${SOURCE}\nexports.total = total;`;
    const folder = makeFolder({ 'index.mjs': "export { total } from 'maths';", 'node_modules/maths/index.js': body });
    const url = pathToFileURL(path.join(folder, 'node_modules/maths/index.js')).href;
    const thread = spawnFile(path.join(folder, 'index.mjs'), { inspect: true });
    const client = await attach();
    const { pause, result } = await breakInCall(thread, client, url, 2);
    assert.deepEqual(placesOf(pause), ['double:2', 'total:6']);
    const { scriptId, startLine, endLine } = client.scripts.find((script) => script.scriptId === pause.callFrames[0].location.scriptId);
    assert.deepEqual([startLine, endLine], [0, 8]);
    assert.equal((await client.Debugger.getScriptSource({ scriptId })).scriptSource, body);
    assert.deepEqual(client.scripts.map((script) => script.url).sort(), [pathToFileURL(path.join(folder, 'index.mjs')).href, url]);
    await client.Debugger.resume();
    assert.equal(await result, 41);
  });

  it('breaks in TypeScript', async function () {
    if (!stripTypeScriptTypes) this.skip();
    const file = path.join(makeFolder({ 'index.mts': `type N = number;\nexport function total(n: N): N {\n  return n + 1;\n}` }), 'index.mts');
    const thread = spawnFile(file, { inspect: true });
    const client = await attach();
    const { pause, result } = await breakInCall(thread, client, pathToFileURL(file).href, 3);
    assert.deepEqual(placesOf(pause), ['total:3']);
    assert.equal(await valueOnFrame(client, pause, 'n'), 20);
    await client.Debugger.resume();
    assert.equal(await result, 21);
  });

  it("is told of a script's source map", async () => {
    const map = `data:application/json;base64,${btoa('{"version":3,"sources":["a.ts"],"mappings":"AAAA"}')}`;
    await spawn(`${SOURCE}\n//# sourceMappingURL=${map}`, { inspect: true }).call('total', [1]);
    assert.deepEqual((await attach()).scripts.map((script) => script.sourceMapURL), [map]);
  });

  it('is sent to no server that the guest names for a source map', async () => {
    const thread = spawn('', { inspect: true, filename: 'https://own.invalid/main.js' });
    const session = thread.inspectorSession();
    await session.post('Debugger.enable');
    let shown;
    for (const event of ['scriptParsed', 'scriptFailedToParse']) session.on(`Debugger.${event}`, ({ params }) => (shown = params.sourceMapURL));
    const isShown = async (map, code = '', filename = 'a.js') => {
      shown = undefined;
      await thread.evaluate(`${code}\n//# sourceMappingURL=${map}\n`, { filename }).catch(() => {});
      await session.post('Runtime.getIsolateId');
      assert.ok(shown === map || shown === '', `${map}: ${shown}`);
      return shown === map;
    };
    for (const map of ['a.js.map', '../maps/a.js.map', 'file:///app/a.js.map']) assert.equal(await isShown(map), true, map);
    assert.equal(await isShown('a.js.map', '', 'https://own.invalid/a.js'), true);
    for (const map of ['http://other.invalid/?secret', '//other.invalid/a', 'file://other.invalid/a', 'file:////other.invalid/a', 'http://[']) {
      assert.equal(await isShown(map), false, map);
    }
    assert.equal(await isShown('http://other.invalid/', '}'), false);
    assert.equal(await isShown('a.js.map', '//# sourceURL=http://other.invalid/a.js'), false);

    const sized = (text) => `${String.fromCharCode(text.length)}${text}`;
    const wasm = Buffer.from(`\0asm\x01\0\0\0\0${sized(sized('sourceMappingURL') + sized('http://other.invalid/'))}`);
    const scripts = [];
    session.on('Debugger.scriptParsed', ({ params }) => params.scriptLanguage === 'WebAssembly' && scripts.push(params));
    await thread.evaluate(`void new WebAssembly.Module(new Uint8Array([${wasm.join()}]))`);
    await until(() => scripts.length);
    assert.doesNotMatch(JSON.stringify(scripts), /other\.invalid/);
  });

  it('breaks in the code of a template, in that guest alone', async () => {
    const template = await createTemplate(SOURCE, { filename: 'step.js' });
    await template.setWarmPoolSize(1);
    const thread = template.start({ inspect: true });
    const client = await attach();
    const { pause, result } = await breakInCall(thread, client, 'step.js', 2);
    assert.deepEqual(placesOf(pause), ['double:2', 'total:6']);
    assert.equal(await template.call('total', [1]), 3);
    await client.Debugger.resume();
    assert.equal(await result, 41);
  });

  it("waits in a template's guests, and not as the template is made", async () => {
    const template = await createTemplate(`debugger;\n${SOURCE}`, { inspect: 'wait' });
    const result = template.call('total', [2]);
    const client = await attach();
    assert.deepEqual(placesOf(await pauseAfter(client, client.Runtime.runIfWaitingForDebugger)), [':1']);
    await client.Debugger.resume();
    assert.equal(await result, 5);
  });

  it("neither sees nor stops the guest's neighbours in a SharedIsolate", async () => {
    const isolation = new SharedIsolate({ resourceLimits: { maxMemoryMb: 32 } });
    const neighbour = spawn(SOURCE, { isolation, filename: 'neighbour.js' });
    const thread = spawn(SOURCE, { isolation, inspect: true, filename: 'plugin.js' });
    const client = await attach();
    const { result } = await breakInCall(thread, client, 'plugin.js', 2);
    assert.equal(await neighbour.call('total', [1]), 3);
    assert.deepEqual(client.scripts.map(({ url }) => url), ['plugin.js']);
    await client.Debugger.resume();
    await result;
    assert.equal(thread.isolation, 'isolate');
    const error = await rejection(thread.evaluate('globalThis.kept = new Uint8Array(64 << 20).fill(1); 0'));
    assert.match(`${error.code} ${error.message}`, /OUT_OF_MEMORY|allocation failed/);
  });

  it('gets console lines with their objects and places, and so does the host', async () => {
    const printed = [];
    const thread = spawn("console.log('early');", { inspect: true, console: { log: (text) => printed.push(text) } });
    await thread.evaluate('0');
    const client = await attach();
    const lines = [];
    client.Runtime.consoleAPICalled((line) => lines.push(line));
    await client.Runtime.enable();
    await thread.evaluate("\nconsole.warn('late', { a: 1 });\nconsole.assert(false, 'wrong');", { filename: 'call.js' });
    await until(() => lines.length === 3);
    assert.deepEqual(lines.map(({ type, args }) => [type, args[0].value]), [['log', 'early'], ['warning', 'late'], ['assert', 'wrong']]);
    assert.equal(lines[1].args[1].preview.properties[0].name, 'a');
    assert.deepEqual(lines[1].stackTrace.callFrames.map(({ url, lineNumber }) => [url, lineNumber]), [['call.js', 1]]);
    assert.equal(printed.length, 3);
  });

  it('pauses a guest that spins', async () => {
    const thread = spawn('function spin() {\n  postMessage(0);\n  for (;;);\n}\nspin();', { inspect: true });
    await nextMessage(thread);
    const client = await attach();
    assert.deepEqual(placesOf(await pauseAfter(client, client.Debugger.pause)), ['spin:3', ':5']);
  });

  it('pauses on an exception', async () => {
    const thread = spawn('function fail() {\n  null.x;\n}', { inspect: true });
    const client = await attach();
    await client.Debugger.setPauseOnExceptions({ state: 'all' });
    let failure;
    const pause = await pauseAfter(client, () => void (failure = rejection(thread.call('fail'))));
    assert.deepEqual([pause.reason, ...placesOf(pause)], ['exception', 'fail:2']);
    await client.Debugger.resume();
    assert.equal((await failure).name, 'TypeError');
  });

  it('awaits promises, and breaks in what it evaluates', async () => {
    // A debugger would break into a start that is slow.
    await spawn(SOURCE, { inspect: true, env: { later: async () => 20 } }).evaluate('0');
    const client = await attach();
    const { result } = await client.Runtime.evaluate({ expression: 'total(await env.later())', replMode: true });
    assert.equal(result.value, 41);
    let reply;
    const pause = await pauseAfter(client, () => void (reply = client.Runtime.evaluate({ expression: '(function inner(n) { debugger; return n; })(7)' })));
    assert.equal(await valueOnFrame(client, pause, 'n = 8'), 8);
    await client.Debugger.resume();
    assert.equal((await reply).result.value, 8);
  });
});
