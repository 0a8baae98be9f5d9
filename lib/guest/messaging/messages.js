'use strict';
const { sendData, toTransferList } = require('../../rpc/outgoing');
const { Kind, Status } = require('../../rpc/protocol');

const host = () => require('../base/host').host;

/**
 * @param {unknown} value
 * @param {unknown} transfer
 */
function sendMessage(value, transfer) {
  const status = sendData(undefined, Kind.MESSAGE, 0, 0, 0, value, toTransferList(transfer), host);
  if (status !== Status.OK && status !== Status.CLOSED) throw require('../../rpc/errors').statusError(status);
}

module.exports = { sendMessage };
