'use strict';
const services = require('../../web/services');
const { NAME } = require('./native');

/** By OpenSSL's EVP_CIPH_*_MODE. @type {Record<string, string>} */
const MODES = { 0: 'stream', 1: 'ecb', 2: 'cbc', 3: 'cfb', 4: 'ofb', 5: 'ctr', 6: 'gcm', 7: 'ccm', 65537: 'xts', 65538: 'wrap', 65539: 'ocb' };

/**
 * As crypto.getCipherInfo() gives it.
 * @param {string} wanted
 * @returns {{ mode: string, name: string, nid: number, blockSize?: number, ivLength?: number, keyLength: number } | undefined}
 */
function describeCipher(wanted) {
  const out = new Uint8Array(128);
  const size = NAME.test(wanted) ? services.describeCipher(wanted, out) : -1;
  if (size < 0) return undefined;
  const [name, ...numbers] = services.readLatin1(out.subarray(0, size)).split(' ');
  const [nid, mode, blockSize, ivLength, keyLength] = numbers.map(Number);
  return { mode: MODES[mode], name: name.toLowerCase(), nid, ...(mode !== 0 && { blockSize }), ...(ivLength > 0 && { ivLength }), keyLength };
}

module.exports = { describeCipher };
