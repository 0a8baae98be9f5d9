'use strict';
// An Intl object is a few words on the heap, and kilobytes of ICU's beside it.
const { Intl, SafeWeakMap, apply, getPrototypeOf, hasOwn, iteratorSymbol, keys } = require('../../rpc/intrinsics');
const native = require('../base/native');
const { argument, guardConstructor, guardMethod } = require('./wrap');

const KB = 1024;

/** About what one of each takes once it has been used. @type {Record<string, number>} */
const COSTS = {
  Collator: 2 * KB,
  DateTimeFormat: 64 * KB,
  DisplayNames: 8 * KB,
  DurationFormat: 4 * KB,
  ListFormat: KB,
  Locale: KB,
  NumberFormat: 4 * KB,
  PluralRules: 8 * KB,
  RelativeTimeFormat: 8 * KB,
  Segmenter: 8 * KB,
};

/**
 * @param {any} object
 * @param {number} cost
 */
function hold(object, cost) {
  native.hold(object, cost);
  return object;
}

/** @type {(cost: number) => import('./wrap').Call} */
const holdingResult = (cost) => (original, self, args) => hold(apply(original, self, args), cost);

// Each list of segments, and each iterator over one, has a copy of the text.
function guardSegments() {
  /** @type {WeakMap<object, number>} */
  const costs = new SafeWeakMap();
  const { prototype } = Intl.Segmenter;
  let isIteratorGuarded = false;
  guardMethod(prototype, 'segment', (original, segmenter, args) => {
    const text = `${argument(args, 0)}`;
    const segments = apply(original, segmenter, [text]);
    // The iterators' prototype can be reached only through an iterator.
    if (!isIteratorGuarded) {
      guardMethod(getPrototypeOf(segments), iteratorSymbol, (iterate, self) => hold(apply(iterate, self, []), costs.get(self) ?? 0));
    }
    isIteratorGuarded = true;
    const cost = COSTS.Segmenter + 2 * text.length;
    costs.set(segments, cost);
    return hold(segments, cost);
  });
}

const names = keys(COSTS);
for (let i = 0; i < names.length; i++) {
  const cost = COSTS[names[i]];
  if (hasOwn(Intl, names[i])) guardConstructor(Intl, names[i], (make) => hold(make(), cost), holdingResult(cost));
}
guardMethod(Intl.Locale.prototype, 'maximize', holdingResult(COSTS.Locale));
guardMethod(Intl.Locale.prototype, 'minimize', holdingResult(COSTS.Locale));
guardSegments();

module.exports = { Intl };
