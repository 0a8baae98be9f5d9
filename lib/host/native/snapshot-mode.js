'use strict';
// Whether, and when, the core derives the small snapshot (src/core/guest/base_image.h).

/** In the order of gt_image_mode. */
const MODES = ['auto', 'always', 'off'];
/** A derived snapshot can be wrong in silence, so it is used only where the tests have run on one. */
const DEFAULT_MODE = ['linux-x64', 'linux-arm64', 'win32-x64'].includes(`${process.platform}-${process.arch}`) ? 'auto' : 'off';

// Under a profiler's flags V8 may give functions machine code of their own, and it crashes as it saves
// that. Under the last two it keeps strings in a heap that all isolates share.
const FLAGS_AGAINST = /(^| )--(interpreted.frames.native.stack|perf.(basic.)?prof|harmony.struct|shared.string.table)/;

/** @param {(message: string) => void} warn */
function snapshotMode(warn) {
  if (FLAGS_AGAINST.test([process.env.NODE_OPTIONS, ...process.execArgv].join(' '))) return MODES.indexOf('off');
  const text = process.env.NODE_GREEN_THREADS_SNAPSHOT || DEFAULT_MODE;
  if (MODES.includes(text)) return MODES.indexOf(text);
  warn(`NODE_GREEN_THREADS_SNAPSHOT must be auto, always or off, not '${text}'. Using ${DEFAULT_MODE}.`);
  return MODES.indexOf(DEFAULT_MODE);
}

module.exports = { snapshotMode };
