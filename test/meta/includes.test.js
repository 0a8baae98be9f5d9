'use strict';
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { makeFolder } = require('../support/folder');

function lint(files) {
  const script = require.resolve('../../scripts/lint-includes');
  const { status, stderr } = spawnSync(process.execPath, [script, makeFolder(files)], { encoding: 'utf8' });
  return { status, problems: stderr.split('\n').filter(Boolean).sort() };
}

describe('the check of native includes', () => {
  it('accepts the order of the layers', () => {
    assert.deepEqual(lint({
      'core/sched/a.c': '#include <stdlib.h>\n#include "core/sched/a.h"\n#include "core/util/b.h"',
      'core/runtime.c': '#include "core/process/c.h"',
      'engine/d.cc': '#include <v8.h>\n#include "core/runtime.h"',
      'binding/e.cc': '#include <node_api.h>\n#include "engine/plain.h"',
    }), { status: 0, problems: [] });
  });

  it('refuses a higher layer, V8 outside the engine, and an unknown folder', () => {
    assert.deepEqual(lint({
      'binding/direct.cc': '#include <v8-isolate.h>',
      'binding/indirect.cc': '#include "engine/values.h"',
      'core/extra/new.c': '',
      'core/guest/guest.h': '',
      'core/host/top.c': '# include <core/runtime.h>',
      'core/sched/relative.c': '#include "../guest/guest.h"',
      'core/sched/up.c': '#include "core/guest/guest.h"',
      'engine/values.h': '#include <node.h>',
    }), {
      status: 1,
      problems: [
        'src/binding/direct.cc: includes V8 through v8-isolate.h',
        'src/binding/indirect.cc: includes V8 through engine/values.h',
        'src/core/extra/new.c: its folder is not among the layers in scripts/lint-includes.js',
        'src/core/host/top.c: includes core/runtime.h, which is in a higher layer',
        'src/core/sched/relative.c: includes core/guest/guest.h, which is in a higher layer',
        'src/core/sched/up.c: includes core/guest/guest.h, which is in a higher layer',
      ],
    });
  });
});
