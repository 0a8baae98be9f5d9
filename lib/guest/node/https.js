'use strict';
module.exports = require('./http/agents').forProtocol('https', require('./http/index').Agent);
