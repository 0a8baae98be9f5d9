'use strict';
// This host's guests that have the option `inspect`, from their start to their exit.
const { randomUUID } = require('node:crypto');
const binding = require('../native/binding');
const { invalidValue, threadError } = require('../../rpc/errors');

const InspectMode = /* GT_INSPECT_MODES */ { OFF: 0, ON: 1, WAIT: 2 };

/** @typedef {{ filename: string, connection: import('../calls/connection').Connection }} Target */

/** Whoever knows an id may debug that guest. @type {Map<string, Target>} */
const targets = new Map();

/** @param {unknown} value */
function readInspect(value) {
  if (value === false) return InspectMode.OFF;
  if (value !== true && value !== 'wait') throw invalidValue('options.inspect', "true, false or 'wait'", value);
  if (!binding.hasInspector) {
    throw threadError('UNSUPPORTED', `Guests can be debugged on Node.js 20, 22, 24 and 26, if it has the inspector and exports it. This is V8 ${process.versions.v8}`);
  }
  return value === 'wait' ? InspectMode.WAIT : InspectMode.ON;
}

/**
 * @param {Target} target
 * @returns {() => void} Takes it off the list.
 */
function addTarget(target) {
  const id = randomUUID();
  targets.set(id, target);
  return () => void targets.delete(id);
}

module.exports = { addTarget, readInspect, targets };
