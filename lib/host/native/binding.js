'use strict';
// Loads the native addon. Its functions are in src/binding/binding.cc.
const { loadBinary } = require('./binary');
const { Kind } = require('../../rpc/protocol');

/** @typedef {{ readonly link: unique symbol }} Link */
/** Three sizes in bytes (total, old and young generation), and an isolate group. @typedef {[number, number, number, object | undefined]} Config */

/**
 * @typedef {object} Binding
 * @property {new () => object} Brand
 * @property {(value: object) => string} typeOf
 * @property {ArrayBuffer} sendNumbers
 * @property {(link: unknown, value: unknown, outgoing: unknown, buffers: unknown) => number} sendValue
 * @property {(link: unknown) => number} sendFlat
 * @property {Buffer} flatBytes Where flat-calls.js writes a call's arguments.
 * @property {(link: Link) => number} sendDeadline
 * @property {boolean} supportsGroups
 * @property {boolean} hasInspector
 * @property {boolean} hasUrlParser
 * @property {() => { problem?: string, processCpus: number, ownCpus: number }} place
 * @property {() => void} unpinHeirs
 * @property {() => void} assumeNoSnapshot
 * @property {(findHook: (name: string) => Function, slots: number, cpus: number, isMainThread: boolean) => Link | undefined} start
 * @property {(mode: number) => void} setSnapshotMode
 * @property {() => number} snapshotState
 * @property {(name: string, text: Uint8Array, twoByte: boolean) => boolean} defineSource
 * @property {(name: string) => string | undefined} readSource
 * @property {() => void} takeSources In a helper: defines those of its host.
 * @property {(pathPrefix: string) => boolean} hasLibraryFrom
 * @property {(variables: string) => boolean} prepareLaunch
 * @property {(pool: object) => string} launchFailure
 * @property {(id: number, maxQueued: number, taskCpuMs: number, cpuMs: number, shared: object | undefined, ...rest: [...Config, template?: object, role?: number, inspect?: number]) => Link | number} spawn
 * @property {(...config: Config) => object | number} newSharedIsolate
 * @property {Binding['spawn']} spawnInHelper Takes the pool of helpers in place of an isolate group.
 * @property {() => object | number} newTemplate
 * @property {(recorded: Link) => boolean} sealTemplate
 * @property {(template: object) => void} closeTemplate
 * @property {Binding['spawn']} spill As spawnInHelper, in a helper that the core chooses.
 * @property {() => import('../tiers/spill').Cause} lastShortage Once spawn has had no room.
 * @property {boolean} hasHelpers
 * @property {(node: string, flag: string, program: string) => object | number} newHelperPool
 * @property {(memoryLimit: number) => object | number} newSharedHelper
 * @property {(id: number, size: number, pool: object) => number} resizeWarmHelpers
 * @property {() => void} ignoreServiceSignals
 * @property {() => boolean} lockDown
 * @property {() => never} serveHost
 * @property {import('../../rpc/realm').Realm['send']} send
 * @property {(link: unknown, ...numbers: number[]) => number} sendFlatCall
 * @property {(link: Link, id: number, otherwise: unknown) => unknown} takeResult
 * @property {(link: Link, id: number, flags: number, timeoutMs: number) => number} setDeadline
 * @property {(link: Link, id: number) => number} callCpuTime Of a metered call that is open, in nanoseconds.
 * @property {<T>(fn: () => T) => T} callWithoutContext
 * @property {(link: Link, timeoutMs: number) => number} wait
 * @property {(link: Link, reason: number) => void} stop
 * @property {(link: Link, ms: number) => void} postponeStall
 * @property {(link: Link) => number[]} usage
 * @property {(atOnce: boolean) => void} collect
 * @property {() => number[]} stats
 * @property {(id: number, size: number, ...config: Config) => number} resizeWarmIsolates
 * @property {(alive: boolean) => void} keepAlive
 * @property {() => boolean} claimProcess True for the first caller only.
 * @property {(code: number) => void} setExitCode
 * @property {() => void} reclaimTraps Puts the addon's signal handlers in front again.
 * @property {(link?: Link) => number} runningTimeMs A clock that leaves out pauses of the whole process, and of that guest.
 * @property {(gracePeriodMs: number, abortTimeoutMs: number) => void} setTimeouts
 * @property {(timeoutMs: number, extraThreads: number, terminates: boolean) => void} setStallPolicy
 * @property {(bytes: number) => void} setTotalMemoryLimit
 * @property {() => object | undefined} newGroup
 */

const binding = /** @type {Binding} */ (loadBinary().exports);
const { sendDeadline, sendFlat, sendValue } = binding;
/** The addon reads these in place, as its SendNumbers. */
const numbers = new Float64Array(binding.sendNumbers, 0, 9);
binding.flatBytes = Buffer.from(binding.sendNumbers, numbers.byteLength);

/** @type {(kind: number, flags: number, id: number, target: number, detail: number, invocation: number, cpuMs: number) => void} */
function setHeader(kind, flags, id, target, detail, invocation, cpuMs) {
  numbers[0] = kind;
  numbers[1] = flags;
  numbers[2] = id;
  numbers[3] = target;
  numbers[4] = detail;
  numbers[5] = invocation;
  numbers[6] = cpuMs;
}

/**
 * @param {unknown} link @param {number} kind @param {number} flags @param {number} id @param {number} target @param {number} detail
 * @param {number} invocation @param {unknown} [value] @param {unknown} [outgoing] @param {unknown} [buffers] @param {number} [cpuMs]
 */
binding.send = (link, kind, flags, id, target, detail, invocation, value, outgoing, buffers, cpuMs = 0) => {
  setHeader(kind, flags, id, target, detail, invocation, cpuMs);
  return sendValue(link, value, outgoing, buffers);
};

/** @param {unknown} link @param {number} flags @param {number} id @param {number} target @param {number} method @param {number} size @param {number} cpuMs */
binding.sendFlatCall = (link, flags, id, target, method, size, cpuMs) => {
  setHeader(Kind.CALL, flags, id, target, method, 0, cpuMs);
  numbers[7] = size;
  return sendFlat(link);
};

/** @param {Link} link @param {number} id @param {number} flags @param {number} timeoutMs */
binding.setDeadline = (link, id, flags, timeoutMs) => {
  numbers[1] = flags;
  numbers[2] = id;
  numbers[8] = timeoutMs;
  return sendDeadline(link);
};

module.exports = binding;
