'use strict';
// The packages behind Node's modules, which themselves require Node's modules.
const { sliceText } = require('../../../rpc/intrinsics');
const { runPackage } = require('../../base/packages');
const { loadBuiltin } = require('../index');

/** @type {import('../../base/packages').Dependency} */
function dependency(name) {
  if (name === 'abort-controller') return require('../../web/abort');
  if (name !== 'qs') return loadBuiltin(sliceText(name, -1) === '/' ? sliceText(name, 0, -1) : name);
  const { parse, stringify } = loadBuiltin('querystring');
  return { parse, stringify: (/** @type {object} */ query) => stringify(query) };
}

/** @param {string} name */
const loadPackage = (name) => runPackage(name, dependency);

module.exports = { loadPackage };
