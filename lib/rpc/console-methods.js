'use strict';

/** What a guest's console forwards. A frame names one by its index. */
module.exports = ['log', 'info', 'debug', 'warn', 'error', 'trace', 'dir', 'table', 'assert', 'group', 'groupEnd'];
