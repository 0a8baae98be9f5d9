'use strict';
// What nearly every guest needs as it starts, with or without stubs in its `env`. The small snapshot
// holds all this, so each file here adds to every guest's memory, and none may read the clock, draw
// random numbers or keep a built-in that V8 adds only later (see finishSetUp in main.js).
require('./base/host');
const native = require('./base/native');

// Reading one makes it.
void [native.compileModule, native.linkModule, native.evaluateModule, native.runScript, native.serveExports, native.serveFunctions];
