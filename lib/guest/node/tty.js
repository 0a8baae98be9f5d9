'use strict';
// A guest has no terminal.
const { denied } = require('./support/refusals');

const { ReadStream, WriteStream } = denied('tty', 'ReadStream WriteStream');
// Packages call these on the prototype, to learn whether to use colour.
Object.assign(WriteStream.prototype, { getColorDepth: () => 1, hasColors: (count = 16) => count <= 2 });

module.exports = { isatty: () => false, ReadStream, WriteStream };
