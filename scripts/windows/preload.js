'use strict';
// Runs first in each Node under Wine 8, and steps around what that lacks.
const { Socket } = require('node:net');
const { join } = require('node:path');

// It has no TCP_KEEPALIVE, and asking for that fails the connection.
Socket.prototype.setKeepAlive = function setKeepAlive() {
  return this;
};

// It passes any number of buffers to sendmsg(), which takes 1,024.
Socket.prototype._writev = function writeAsOne(chunks, done) {
  this._write(Buffer.concat(chunks.map(({ chunk, encoding }) => Buffer.from(chunk, encoding))), 'buffer', done);
};

// It makes no symbolic links, and some tests link to the project's modules. From inside the project they need not.
process.env.TEMP = join(__dirname, '../../build/temporary');
