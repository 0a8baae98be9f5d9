'use strict';
// tsc checks how lib/index.d.ts is used. This checks that it names what exists.
const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const library = require('../..');

describe('the type declarations', function () {
  this.timeout(60000);
  let declared;

  before(() => {
    const ts = require('typescript');
    const text = readFileSync(join(__dirname, '../../lib/index.d.ts'), 'utf8');
    declared = ts.createSourceFile('index.d.ts', text, ts.ScriptTarget.Latest).statements
      .filter((node) => ts.isClassDeclaration(node) || ts.isFunctionDeclaration(node));
  });

  const names = (nodes) => [...new Set(nodes.map(({ name }) => name?.text))].filter((name) => /^\w/.test(name ?? '')).sort();

  it('name each export, and nothing else', () => {
    assert.deepEqual(names(declared), Object.keys(library).sort());
  });

  it('name each member of each class', () => {
    const builtIn = ['constructor', 'length', 'name', 'prototype'];
    for (const { name, members } of declared.filter((node) => node.members)) {
      const Class = library[name.text];
      const actual = [Class, Class.prototype].flatMap(Object.getOwnPropertyNames).filter((key) => !builtIn.includes(key));
      assert.deepEqual(names(members), actual.sort(), name.text);
    }
  });

  it('name what both require and import give', async () => {
    const imported = await import('green-threads');
    for (const name of names(declared)) assert.equal(imported[name], library[name], name);
  });
});
