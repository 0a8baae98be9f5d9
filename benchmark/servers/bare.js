'use strict';
// The same answers from node:http alone, with no isolation and no limits.
const { createServer } = require('node:http');
const { Readable } = require('node:stream');
const { chunks } = require('./handlers');

function stream(req, res) {
  if (req.method !== 'POST') return Readable.from(chunks()).pipe(res);
  let size = 0;
  return req.on('data', (chunk) => (size += chunk.length)).on('end', () => res.end(String(size)));
}

const server = createServer((req, res) => {
  const tenant = req.headers.host.split('.')[0];
  if (tenant === 'stream') return stream(req, res);
  const url = new URL(`http://${req.headers.host}${req.url}`);
  const body = JSON.stringify({ tenant, path: url.pathname, agent: req.headers['user-agent'] });
  return res.writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) }).end(body);
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
