'use strict';
// Builds the addon in this folder for the running Node.

const { nodeGyp } = require('../../scripts/node-gyp');

nodeGyp('rebuild --directory benchmark/bare');
