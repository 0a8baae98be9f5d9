'use strict';
// The order of lib/. A file may require those of its own level, and of the levels before it.
// `npm run lint` checks that, for lazy requires too.

const RPC = '^lib/rpc/';
const HOST = [
  RPC,
  ...['validation', 'native', 'values', 'calls', 'services', 'inspector', 'tiers', 'api'].map((folder) => `^lib/host/${folder}/`),
  '^lib/green-thread\\.js$',
  '^lib/templates/',
  '^lib/server/',
  '^lib/(?!green-thread)[^/]+$',
];
const GUEST = [
  RPC,
  ...['base', 'guards', 'modules', 'web', 'messaging', 'node'].map((folder) => `^lib/guest/${folder}/`),
  // The bootstrap, which joins the rest.
  '^lib/guest/[^/]+$',
];

const refuse = (name, from, to) => ({ name, severity: 'error', from, to });

const inOrder = (levels) => levels.slice(1).map((path, i) => refuse('against-the-order', { path }, { path: '^lib/', pathNot: levels.slice(0, i + 2) }));

module.exports = {
  forbidden: [
    refuse('cycle', {}, { circular: true }),
    refuse('not-found', {}, { couldNotResolve: true }),
    refuse('against-the-order', { path: RPC }, { path: '^lib/', pathNot: RPC }),
    ...inOrder(HOST),
    ...inOrder(GUEST),
    refuse('folder-has-no-level', { path: '^lib/', pathNot: [...HOST, ...GUEST] }, {}),
    // A guest can load only what lib/host/native/guest-sources.js hands to the core.
    refuse('not-in-a-guest', { path: '^lib/(guest|rpc)/' }, { pathNot: ['^lib/(guest|rpc)/', 'node_modules/(cjs-module-lexer|urlpattern-polyfill|web-streams-polyfill)/'] }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    moduleSystems: ['cjs'],
    // The loader itself answers for a guest's natives, which have only declarations.
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['require', 'node', 'default'], extensions: ['.js', '.json', '.d.ts'] },
  },
};
