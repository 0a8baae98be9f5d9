'use strict';
// An ESLint rule for the code that runs inside guests. A guest may replace any built-in, and what
// it puts there would be handed the runtime's own objects. lib/rpc/intrinsics.js has the originals.
const globals = require('globals');

const TypedArray = Object.getPrototypeOf(Uint8Array);
const BUILT_INS = [Array, ArrayBuffer, DataView, Date, Function, Number, Object, Promise, RegExp, String, TypedArray, WeakRef];
// The rule sees names and no types. These are also SafeMap's, whose methods are its own.
const PINNED = ['get', 'set', 'has', 'delete', 'clear', 'forEach'];
// A Peer has a call() too.
const PEERS = ['this', 'peer', 'host'];
const CONSTANTS = ['undefined', 'NaN', 'Infinity'];

const methods = new Set(BUILT_INS.flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype)).filter((name) => !PINNED.includes(name)));
const getters = new Set(['buffer', 'byteLength', 'byteOffset', 'maxByteLength', 'resizable']);
const isReplaceableGlobal = (/** @type {string} */ name) => (name in globals.builtin || name === 'WebAssembly') && !CONSTANTS.includes(name);

/** @type {import('eslint').Rule.RuleModule} */
module.exports = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    /** @type {(node: any, what: string) => void} */
    const report = (node, what) => context.report({ node, message: `A guest can replace ${what}. Use lib/rpc/intrinsics.js or lib/rpc/safe/.` });
    return {
      'CallExpression > MemberExpression.callee[computed=false] > Identifier.property'(/** @type {any} */ node) {
        const isPeerCall = node.name === 'call' && PEERS.includes(context.sourceCode.getText(node.parent.object));
        if (methods.has(node.name) && !isPeerCall) report(node, `the method ${node.name}()`);
      },
      'MemberExpression[computed=false] > Identifier.property'(/** @type {any} */ node) {
        if (getters.has(node.name)) report(node, `the getter ${node.name}`);
      },
      'ForOfStatement, ArrayPattern, YieldExpression[delegate=true], :not(ObjectExpression) > SpreadElement'(/** @type {any} */ node) {
        report(node, 'the iterator that this uses');
      },
      'AwaitExpression[argument.callee.name!="awaitable"]': (/** @type {any} */ node) => report(node, 'the `then` that this may call'),
      'BinaryExpression[operator="instanceof"]': (/** @type {any} */ node) => report(node, 'Symbol.hasInstance'),
      'Program:exit'(node) {
        const scope = context.sourceCode.getScope(node);
        for (const { identifier } of [...scope.through, ...scope.variables.flatMap(({ references }) => references)]) {
          if (isReplaceableGlobal(identifier.name)) report(identifier, `the global ${identifier.name}`);
        }
      },
    };
  },
};
