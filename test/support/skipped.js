'use strict';
// The tests that a system or an emulator cannot run, by reason. A test is named by any part of its full title.
// Whole suites for Linux alone, as those of helpers, signals and CPU placement, say so themselves.

const { emulator, hasHelpers } = require('./system');

const NEED_HELPERS = [
  "a template's snapshot is made by a helper for itself",
  'starts guests on any tier',
  'docs/isolation.md has samples',
  'is the same in a helper process',
  'runs out in a SharedProcess',
  'Tenants limits move a tenant that keeps costing an isolate to a helper process',
];

const SKIPPED = {
  win32: {
    'Node for Windows does not export Brotli': [
      "uses Node's Brotli",
      'read and write Brotli',
      'stop Brotli at quality 11',
      'refuse a decompression bomb',
      'refuse working memory that does not fit',
      'node:zlib exchanges data of many slices with Node',
    ],
    'The URL parser on Windows is a library, which uses built-ins': ['sees none of them used for URLs', 'sees none of them used for bodies'],
    "Windows counts a thread's CPU time in steps, so a short task may be given none": [
      "onusage leaves out a neighbour's work",
      'takes one frame from the guest, with a small body and a small response',
      'by replay keeps guests warm, and uses none twice',
    ],
    "A guest's paths are POSIX on every system, and Node's are not": ['on URLs and addresses'],
    'Windows lets nobody replace a library that is loaded': ['another version from the path of one that is loaded'],
    'Windows has no SIGHUP, and no graceful SIGTERM': ['the example tenant server'],
  },

  wine: {
    'Wine 8 makes no symbolic links': [
      'fromFile() reads only what the host may',
      'packages() takes no root that the host may not read',
      'goes by the real name of a link',
      'hides the folder for a host started through a link',
      'follows a link to the file',
      'gives one instance of a file, however it is named',
      "pnpm's layout",
      "tells the packages of Yarn's store apart",
      'serves the listed packages and their dependencies, and no other by any name',
      'the cache behind packages() sees each kind of change',
    ],
  },

  qemu: {
    'Translated code is ten times too slow for their limits': [
      'a paused guest is not charged for the steps',
      'refills, uses no isolate twice',
      'rules loses only the row whose formula never ends',
    ],
    'qemu keeps 6 MB for each GB of address space that was ever reserved': [
      'is refused as buffers that reserve address space',
      'counts a constructor found through a view',
      'counts address space that clones reserve',
      'counts new Wasm memories',
      'counts memories of instances',
      'counts memories that outlive their instances',
      'gives back the room of resizable',
      'gives back the room of new WebAssembly.Memory',
      'gives back the room of instance',
    ],
  },
};

const names = [process.platform, emulator].flatMap((place) => Object.values(SKIPPED[place] ?? {}).flat()).concat(hasHelpers ? [] : NEED_HELPERS);

exports.mochaHooks = {
  beforeEach() {
    const title = this.currentTest.fullTitle();
    if (names.some((name) => title.includes(name))) this.skip();
  },
};
