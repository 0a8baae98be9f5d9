'use strict';
// Tenants with no option set, so with its default limits on memory, CPU time and wall time.
const { createServer } = require('node:http');
const { Tenants } = require('../..');
const { sources } = require('./handlers');

const tenants = new Tenants({ load: (id) => ({ source: sources[id] }) });
tenants.on('failure', () => {});
const server = createServer(tenants.listener((req) => req.headers.host.split('.')[0]));
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
