'use strict';

/**
 * Node's are ordinary functions, and packages put `new` before those that make something.
 * @param {Functions} makers
 * @returns {Functions}
 */
const constructible = (makers) => Object.fromEntries(Object.entries(makers).map(([name, make]) => {
  /** @type {AnyFunction} */
  const maker = function maker(...args) {
    return make(...args);
  };
  return [name, Object.defineProperties(maker, { name: { value: name }, length: { value: make.length } })];
}));

module.exports = { constructible };
