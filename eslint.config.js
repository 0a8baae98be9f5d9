'use strict';
const js = require('@eslint/js');
const globals = require('globals');
const noReplaceable = require('./scripts/no-replaceable');

// These run inside guests, where a CommonJS wrapper is all that they have of Node.
const GUEST_SIDE = ['lib/guest/**', 'lib/rpc/**'];

module.exports = [
  { ignores: ['build/', 'test/fixtures/node-jobs/'] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      'eqeqeq': ['error', 'always', { null: 'ignore' }],
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all', ignoreReadBeforeAssign: true }],
    },
  },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' }, rules: { strict: ['error', 'global'] } },
  { ignores: GUEST_SIDE, languageOptions: { globals: globals.node } },
  { files: GUEST_SIDE, languageOptions: { globals: { ...globals.commonjs, WebAssembly: 'readonly' } } },
  {
    files: GUEST_SIDE,
    ignores: [
      // These run before any guest code does.
      'lib/guest/{boot,shared-isolate}.js',
      'lib/rpc/intrinsics.js',
      // Node's modules are guest code like any other. Only the files below stand between them and the runtime.
      'lib/guest/node/**',
      '!lib/guest/node/{index,support/packages,support/runtime}.js',
    ],
    plugins: { runtime: { rules: { 'no-replaceable': noReplaceable } } },
    rules: { 'runtime/no-replaceable': 'error' },
  },
  { files: ['test/**'], languageOptions: { globals: globals.mocha } },
  // Modules in these folders are written to be guests.
  { files: ['{examples,test}/**/*.mjs'], languageOptions: { globals: { ...globals.worker, env: 'readonly', RpcTarget: 'readonly', WebSocketPair: 'readonly' } } },
];
