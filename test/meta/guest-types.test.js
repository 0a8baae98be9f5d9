'use strict';
// Keeps green-threads/guest equal to what a guest has.
const assert = require('node:assert/strict');
const { cpSync } = require('node:fs');
const { join } = require('node:path');
const { runInNewContext } = require('node:vm');
const { GreenThread } = require('../..');
const { root } = require('../support/child');
const { makeFolder } = require('../support/folder');

const USAGE = join(__dirname, '../fixtures/guest-types/guest.mts');
/** V8 puts these two beside the language's own. */
const LANGUAGE = runInNewContext('Object.getOwnPropertyNames(globalThis)').filter((name) => name !== 'console' && name !== 'WebAssembly');

/** Leaves out what every object has, and the old numeric constants of events and exceptions. */
const plain = (names) => [...new Set(names)].filter((name) => /^[a-z]/.test(name) && !(name in {}) && !['prototype', 'arguments', 'caller'].includes(name)).sort();

/** Runs in a guest. */
function describeGlobals(language) {
  const inherited = (object, last) => (object === last ? [] : [...Object.getOwnPropertyNames(object), ...inherited(Object.getPrototypeOf(object), last)]);
  const ofClass = (Class) => ({
    members: inherited(Class.prototype, Object.prototype),
    statics: inherited(Class, Function.prototype).filter((name) => name !== 'name' && name !== 'length'),
  });
  const names = Object.getOwnPropertyNames(globalThis).filter((name) => !language.includes(name));
  const classes = names.filter((name) => /^[A-Z]/.test(name) && typeof globalThis[name] === 'function');
  return {
    names,
    classes: classes.map((name) => [name, ofClass(globalThis[name])]),
    console: Object.getOwnPropertyNames(console),
    wasm: Object.getOwnPropertyNames(WebAssembly),
  };
}

describe('green-threads/guest', function () {
  this.timeout(60000);
  let checker, problems, declared, actual;

  before(async () => {
    const ts = require('typescript');
    const project = makeFolder({});
    for (const name of ['package.json', 'lib/guest-types']) cpSync(join(root, name), join(project, 'node_modules/green-threads', name), { recursive: true });
    const { options } = ts.convertCompilerOptionsFromJson({ strict: true, module: 'nodenext', lib: ['es2022'], types: ['green-threads/guest'] }, project);
    const program = ts.createProgram([USAGE], { ...options, configFilePath: join(project, 'tsconfig.json'), skipDefaultLibCheck: true });
    checker = program.getTypeChecker();
    problems = ts.getPreEmitDiagnostics(program).map((each) => ts.formatDiagnostic(each, ts.createCompilerHost({})));
    const isOurs = (symbol) => symbol.declarations?.some((node) => node.getSourceFile().fileName.includes('/lib/guest-types/'));
    declared = new Map(checker.getSymbolsInScope(program.getSourceFile(USAGE), ts.SymbolFlags.Value).filter(isOurs).map((symbol) => [symbol.name, symbol]));
    // `onclose` is looked up, and exists only once a guest sets it.
    const thread = new GreenThread('onclose = null', { env: {}, fetch: () => new Response() });
    actual = await thread.evaluate(`(${describeGlobals})(${JSON.stringify(LANGUAGE)})`).finally(() => thread.terminate());
  });

  const namesOf = (type) => checker.getPropertiesOfType(type).map((symbol) => symbol.name);

  it('declares each global, and no other', () => {
    assert.deepEqual([...declared.keys()].sort(), actual.names.sort());
  });

  it('declares each member of each class, and no other', () => {
    assert.ok(actual.classes.length > 40);
    // An error has a stack of its own.
    const besidesError = (names) => plain(names).filter((name) => name !== 'stack' && name !== 'cause');
    for (const [name, { members, statics }] of actual.classes) {
      const symbol = declared.get(name);
      assert.deepEqual(besidesError(namesOf(checker.getDeclaredTypeOfSymbol(symbol))), besidesError(members), name);
      if (name !== 'DOMException') assert.deepEqual(plain(namesOf(checker.getTypeOfSymbol(symbol))), plain(statics), name);
    }
  });

  it("declares the console's methods, and only such of WebAssembly as exists", () => {
    assert.deepEqual(namesOf(checker.getTypeOfSymbol(declared.get('console'))).sort(), actual.console.sort());
    assert.deepEqual(namesOf(checker.getTypeOfSymbol(declared.get('WebAssembly'))).filter((name) => !actual.wasm.includes(name)), []);
  });

  it('compiles a guest, and refuses what a guest lacks', () => {
    assert.deepEqual(problems, []);
  });
});
