'use strict';
// A child process that answers over `child_process.fork` messaging.

const { fork } = require('node:child_process');

exports.label = 'child_process.fork';

exports.load = () => ({
  start() {
    const child = fork(__filename);
    let answered;
    child.on('message', (number) => answered(number));
    return {
      call: (_, number) => new Promise((resolve) => {
        answered = resolve;
        child.send(number);
      }),
    };
  },
});

if (require.main === module) process.on('message', (number) => process.send(number + 1));
