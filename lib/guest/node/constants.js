'use strict';
const { constants: { errno, priority, signals } } = require('./os');

module.exports = Object.freeze({ ...errno, ...priority, ...signals, ...require('./fs/constants'), ...require('./crypto/constants') });
