'use strict';
// What nearly every guest needs as it starts, with or without stubs in its `env`. The small snapshot
// holds all this, so each file here adds to every guest's memory, and none may read the clock, draw
// random numbers or keep a built-in that V8 adds only later (see finishSetUp in main.js). Nor may one change a
// property that is saved with a number other than a small integer: the guests of a SharedIsolate would share its box.
require('./base/host');
const native = require('./base/native');
const { compileAndList, newModule } = require('./modules/table');

// Reading one makes it.
void [native.compileModule, native.linkModule, native.evaluateModule, native.runScript, native.serveExports, native.serveFunctions];

// Linking a module makes V8's maps for the next. A snapshot that holds one also keeps its hashes,
// which V8 would otherwise work out anew for each isolate, from the same seed.
const sample = newModule('green-threads:sample', '', 'module');
compileAndList(sample, 'export const sample = 0');
native.linkModule(sample.index);
