'use strict';
// A template's guest that has no GreenThread: one that makes or tries a snapshot, or waits in a warm pool.
const binding = require('../host/native/binding');
const { connections, newLinkId } = require('../host/native/runtime');
const { guestStopError } = require('../host/calls/stop-errors');
const { place } = require('../host/tiers/isolation');
const { Kind, Reason } = require('../rpc/protocol');

/**
 * How its prelude (src/core/guest/prelude.h) ended: with an Outcome, or else with a stop.
 * @typedef {{ outcome?: number, refusal?: string, error?: Error }} Ending
 */

class Standby {
  /** Questions that the recording could not answer. They wait for a connection. @type {Parameters<Standby['dispatch']>[]} */
  #questions = [];
  #onEnding;
  placed;
  hasStopped = false;

  /**
   * @param {import('../host/api/options').Settings} settings
   * @param {(ending: Ending) => void} onEnding Is called again if it stops later.
   */
  constructor(settings, onEnding) {
    this.#onEnding = onEnding;
    this.placed = place(newLinkId(), settings);
    connections.set(this.placed.id, /** @type {any} */ (this));
  }

  /** @type {(...frame: [kind: number, flags: number, id: number, target: number, detail: number, invocation: number, value: any]) => void} */
  dispatch = (...frame) => {
    const [kind, , , , detail, , value] = frame;
    if (kind === Kind.PRELUDE_OVER) {
      this.#onEnding({ outcome: detail });
    } else if (kind === Kind.CALL) {
      this.#questions.push(frame);
      this.#onEnding({});
    } else if (kind === Kind.STOPPED) {
      this.hasStopped = true;
      this.#onEnding({ refusal: detail === Reason.CLOSED ? value : undefined, error: guestStopError(detail) });
    } else if (kind === Kind.EXIT) {
      connections.delete(this.placed.id);
    }
  };

  /** Once a GreenThread has taken it over. */
  passOnQuestions() {
    for (const frame of this.#questions.splice(0)) queueMicrotask(() => connections.get(this.placed.id)?.dispatch(...frame));
  }

  stop() {
    binding.stop(this.placed.link, Reason.TERMINATED);
  }
}

module.exports = { Standby };
