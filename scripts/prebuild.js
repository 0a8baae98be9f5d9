'use strict';
// Adds the binary for the running Node to prebuilds/, and leaves none in build/ to hide it.
const prebuildify = require('prebuildify');
const { root, useOwnHeaders } = require('./node-gyp');

useOwnHeaders();
process.env.JOBS ||= 'max';
process.env.npm_config_loglevel = 'error';

const options = { cwd: root, targets: [process.versions.node], napi: false, strip: true, tagLibc: process.platform === 'linux' };
prebuildify(options, (/** @type {Error | undefined} */ error) => {
  if (error) throw error;
});
