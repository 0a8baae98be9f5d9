'use strict';
module.exports = require('./index').win32;
