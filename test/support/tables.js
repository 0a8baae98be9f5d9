'use strict';

// Looks into both sides' RPC tables, to find leaks.

const { Session } = require('node:inspector/promises');
const { connectionOf } = require('../../lib/green-thread');
const { GuestService } = require('../../lib/rpc/protocol');

function hostTableSizes(thread) {
  return connectionOf(thread).tableSizes();
}

async function tableSizes(thread) {
  const guest = await connectionOf(thread).call(0, GuestService.TABLE_SIZES, []);
  return { guest, host: hostTableSizes(thread) };
}

/** Collects on both sides. The guest needs a memory limit: V8 collects when a buffer is refused. */
async function collectGarbage(thread) {
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  await thread.evaluate('try { new ArrayBuffer(2 ** 30); } catch {}');
  session.disconnect();
}

module.exports = { collectGarbage, hostTableSizes, tableSizes };
