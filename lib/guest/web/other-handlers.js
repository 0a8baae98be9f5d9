'use strict';

// The guest's half of lib/server/handler-call.js: calls a method of the default export, such as `scheduled`.

const { apply, push } = require('../../rpc/intrinsics');
const { HostService, Part } = require('../../rpc/protocol');
const { awaitable } = require('../../rpc/safe/objects');
const { host } = require('../base/host');
const { awaitExtensions, newExtensions } = require('./execution-context');

/**
 * The call stays open for what waitUntil() is given, so that its limits cover that. The outcome then goes ahead of it.
 * @param {number} id
 * @param {object} handlers
 * @param {Function} handler
 * @param {unknown[]} args
 * @param {unknown} env
 */
async function callHandler(id, handlers, handler, args, env) {
  const extensions = newExtensions();
  // A handler's first parameter is its event.
  if (args.length === 0) push(args, undefined);
  push(args, env);
  push(args, extensions.ctx);
  try {
    const result = await awaitable(apply(handler, handlers, args));
    if (!extensions.isPending) return ((extensions.isOver = true), result);
    await awaitable(host.call(0, HostService.RESPOND, [id, Part.WHOLE, result]));
  } catch (error) {
    if (!extensions.isPending) throw ((extensions.isOver = true), error);
    await awaitable(host.call(0, HostService.RESPOND, [id, Part.FAILURE, require('../../rpc/thrown').packThrown(error)]));
  }
  return await awaitable(awaitExtensions(extensions));
}

module.exports = { callHandler };
