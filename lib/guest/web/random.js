'use strict';

const { DOMException } = require('./dom-exception');
const services = require('./services');

/**
 * @template {ArrayBufferView} View
 * @param {View} view
 */
function fillRandom(view) {
  if (services.fillRandom(view) < 0) {
    throw new DOMException('No random bytes could be had', 'OperationError');
  }
  return view;
}

module.exports = { fillRandom };
