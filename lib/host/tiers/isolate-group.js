'use strict';
const binding = require('../native/binding');
const { invalidType, invalidValue, statusError, threadError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');

/** @type {WeakMap<object, object>} */
const handles = new WeakMap();

function newGroup() {
  if (!binding.supportsGroups) {
    throw threadError('ISOLATE_GROUPS_UNSUPPORTED', 'This build of Node.js supports only the default isolate group');
  }
  const group = binding.newGroup();
  if (!group) throw statusError(Status.NO_MEMORY);
  return group;
}

class IsolateGroup {
  constructor() {
    handles.set(this, newGroup());
  }

  static get supported() {
    return binding.supportsGroups;
  }
}

/**
 * @param {any} option
 * @returns {object | undefined} The engine's group, or undefined for the default.
 */
function readIsolateGroup(option) {
  if (option === undefined || option === 'default') return undefined;
  if (option === 'new') return newGroup();
  if (handles.has(option)) return handles.get(option);
  throw (typeof option === 'string' ? invalidValue : invalidType)('options.isolateGroup', "'new', 'default' or an IsolateGroup", option);
}

module.exports = { IsolateGroup, readIsolateGroup };
