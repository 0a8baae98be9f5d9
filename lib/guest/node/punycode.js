'use strict';
module.exports = require('./support/packages').loadPackage('punycode.js');
