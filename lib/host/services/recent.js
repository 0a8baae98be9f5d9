'use strict';
// A map of bounded size, which drops what was used longest ago.

/** @template T */
class Recent {
  /** In order of use. @type {Map<string, { key: string, value: T, size: number }>} */
  #entries = new Map();
  #room;
  #capacity;

  /** @param {number} capacity */
  constructor(capacity) {
    this.#room = this.#capacity = capacity;
  }

  /** @param {string} key */
  get(key) {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    // The caller's key may be a slice of a much longer string, which it would keep alive.
    this.#entries.set(entry.key, entry);
    return entry.value;
  }

  /**
   * @param {string} key Its length counts too.
   * @param {T} value
   * @param {number} size
   */
  set(key, value, size) {
    this.delete(key);
    size += key.length;
    if (size > this.#capacity) return;
    this.#entries.set(key, { key, value, size });
    this.#room -= size;
    for (const oldest of this.#entries.keys()) {
      if (this.#room >= 0) return;
      this.delete(oldest);
    }
  }

  /** @param {string} key */
  delete(key) {
    this.#room += this.#entries.get(key)?.size ?? 0;
    this.#entries.delete(key);
  }
}

module.exports = { Recent };
