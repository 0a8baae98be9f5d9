'use strict';
const { loadBuiltin } = require('../index');
const { checkString } = require('./errors');
const { addTick } = require('./runtime');

/** process.emitWarning(). @type {AnyFunction} */
function emitWarning(warning, type, code) {
  const options = typeof type === 'object' && type !== null ? type : { type, code };
  if (!(warning instanceof Error)) {
    warning = new Error(checkString(warning, 'warning'));
    warning.name = typeof options.type === 'string' && options.type ? options.type : 'Warning';
    for (const key of ['code', 'detail']) if (typeof options[key] === 'string') warning[key] = options[key];
  }
  const process = loadBuiltin('process');
  if (warning.name === 'DeprecationWarning' && process.noDeprecation) return;
  if (warning.name === 'DeprecationWarning' && process.throwDeprecation) throw warning;
  addTick(() => {
    require('../../base/console').console.error('%s', `${warning.code ? `[${warning.code}] ` : ''}${warning}${warning.detail ? `\n${warning.detail}` : ''}`);
    process.emit('warning', warning);
  }, []);
}

module.exports = { emitWarning };
