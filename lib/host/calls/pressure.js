'use strict';
// A stub, signal or channel keeps something alive on the other side until it is collected, and the
// collector on its own side sees only a small object. So the host watches what each side holds for
// the other, and has the holder collect. src/core/guest/pressure.h is the guest's half.
const { getHeapStatistics } = require('node:v8');
const binding = require('../native/binding');
const { Flag, Kind, Limit } = require('../../rpc/protocol');

const MB = 2 ** 20;
/** Sizes are read no more often than this. */
const LOOK_EVERY_MS = 0.5;
/** A heap of this size is collected in a short pause. A larger one is only ever collected in steps. */
const SMALL_HEAP = 32 * MB;
/** How long the host rests between collections in steps, for each MB of its heap. */
const REST_MS_PER_MB = 4;
/** A guest whose memory is this full may not last through a collection in steps. */
const URGENT_SHARE = 0.5;
/** The share of the host's time that whole collections may take. What goes unused is saved up, for this long. */
const PAUSED_SHARE = 0.1;
const SAVED_MS = 1000;
const LEAST_GROWTH = 32 * MB;
/** What stands for a guest's limit, if that is higher or absent. */
const LARGEST_LIMIT = 2047 * MB;
const LEAST_LOANS = 8;
/** An unread stream may hold a socket or a file, so these are counted whatever their size. */
const LEAST_STREAMS = 64;
/** How many guests, those that took the most, are asked for each rise in the host's memory. */
const GUESTS_ASKED = 8;

const nowMs = () => process.uptime() * 1000;

/** Follows how far a level has risen above its lowest since it was last reset. */
class Gauge {
  floor = Infinity;
  level = 0;

  /** @param {number} level */
  riseTo(level) {
    this.level = level;
    this.floor = Math.min(this.floor, level);
    return level - this.floor;
  }

  /** Whether a third of the room has gone. A level that rises for good thus costs few collections. @param {number} share Of a limit. */
  fillsTo(share) {
    return this.riseTo(share) >= Math.max(1 - this.floor, 1 / 8) / 3;
  }

  /** @param {number} bytes */
  growsTo(bytes) {
    return this.riseTo(bytes) >= Math.max(LEAST_GROWTH, this.floor / 4);
  }

  reset() {
    this.floor = this.level;
  }
}

const hostMemory = new Gauge();
const hostQueue = new Gauge();
/** What each guest has been lent since it was last asked to collect. @type {Map<Pressure, number>} */
const loans = new Map();
let nextHostLook = 0;
let restsUntil = 0;
let pausesFrom = -Infinity;

/**
 * A guest can bring this about, so it is rationed, and never pauses a host that has a large heap.
 * @param {boolean} isUrgent
 * @returns {boolean} Whether a collection began.
 */
function collectHost(isUrgent) {
  const began = nowMs();
  if (began < (isUrgent ? pausesFrom : restsUntil)) return false;
  const heap = getHeapStatistics().used_heap_size;
  const atOnce = isUrgent && heap <= SMALL_HEAP;
  if (!atOnce && began < restsUntil) return false;
  binding.collect(atOnce);
  const ended = nowMs();
  if (atOnce) pausesFrom = Math.max(pausesFrom, began - SAVED_MS) + (ended - began) / PAUSED_SHARE;
  restsUntil = ended + (heap / MB) * REST_MS_PER_MB;
  return true;
}

function askBorrowers() {
  const most = [...loans].sort((a, b) => b[1] - a[1]).slice(0, GUESTS_ASKED);
  for (const [pressure, count] of most) pressure.askIfOver(count, LEAST_LOANS);
}

/**
 * For each new Channel of the host's: those that were dropped may still hold values.
 * @param {import('../native/binding').Link} ownLink
 */
function watchOwnQueue(ownLink) {
  if (!hostQueue.growsTo(binding.usage(ownLink)[3]) || !collectHost(false)) return;
  hostQueue.reset();
  askBorrowers();
}

/** For one guest. */
class Pressure {
  #memory = new Gauge();
  #queue = new Gauge();
  #borrowed = new Gauge();
  #lent = new Gauge();
  #streams = new Gauge();
  #nextLook = 0;
  #connection;
  #link;
  #memoryLimit;
  #queueLimit;

  /**
   * @param {import('./connection').Connection} connection
   * @param {Pick<import('../validation/resource-limits').Limits, 'memory' | 'queued'>} limits
   */
  constructor(connection, { memory: [total, old], queued }) {
    this.#connection = connection;
    this.#link = /** @type {import('../native/binding').Link} */ (connection.link);
    this.#memoryLimit = Math.min(total || LARGEST_LIMIT, old || Infinity);
    this.#queueLimit = Math.min(queued, LARGEST_LIMIT);
  }

  /**
   * The host has a new object that keeps something of the guest's alive.
   * @param {number} owedAnswers An unread response is one.
   */
  noteBorrowed(owedAnswers) {
    const now = nowMs();
    if (now < this.#nextLook) return;
    this.#nextLook = now + LOOK_EVERY_MS;
    const [, memory, , queued] = binding.usage(this.#link);
    const { stubs, signals } = this.#connection;
    const share = Math.max(stubs.importWeight / Limit.REFERENCE_WEIGHT, signals.sentCount / Limit.SIGNALS, owedAnswers / Limit.CALLS);
    const fillsMemory = this.#memory.fillsTo(memory / this.#memoryLimit);
    const fillsQueue = this.#queue.fillsTo(queued / this.#queueLimit);
    const fillsTable = this.#borrowed.fillsTo(share);
    if (!fillsMemory && !fillsQueue && !fillsTable) return;
    if (!collectHost(Math.max(this.#memory.level, this.#queue.level) >= URGENT_SHARE)) return;
    for (const gauge of [this.#memory, this.#queue, this.#borrowed]) gauge.reset();
    // A channel goes only once all its holders have dropped it, and a signal once either has.
    if (fillsQueue) askBorrowers();
    if (fillsTable) this.#ask();
  }

  /** The guest has a new object that keeps something of the host's alive. */
  noteLent() {
    const { stubs, signals } = this.#connection;
    loans.set(this, (loans.get(this) ?? 0) + 1);
    if (this.#lent.fillsTo(Math.max(stubs.exportWeight / Limit.REFERENCE_WEIGHT, signals.receivedCount / Limit.SIGNALS))) this.#ask();
    const streams = this.#streams.riseTo(stubs.lentStreams);
    if (streams >= LEAST_STREAMS) this.askIfOver(streams, Math.max(LEAST_STREAMS, this.#streams.floor / 2));

    const now = nowMs();
    if (now < nextHostLook) return;
    nextHostLook = now + LOOK_EVERY_MS;
    // The heap's pages, and not its objects, which rise and fall with each scavenge.
    const { total_heap_size: pages, external_memory: external } = getHeapStatistics();
    if (!hostMemory.growsTo(pages + external)) return;
    hostMemory.reset();
    askBorrowers();
  }

  /**
   * A collection takes time in step with the guest's size, so each MB calls for one more reason.
   * @param {number} count
   * @param {number} least
   */
  askIfOver(count, least) {
    if (count >= least + binding.usage(this.#link)[1] / MB) this.#ask();
  }

  #ask() {
    loans.delete(this);
    this.#lent.reset();
    this.#streams.reset();
    binding.send(this.#link, Kind.RELEASE, Flag.FORCED, 0, 0, 0, 0);
  }

  end() {
    loans.delete(this);
  }
}

module.exports = { Pressure, watchOwnQueue };
