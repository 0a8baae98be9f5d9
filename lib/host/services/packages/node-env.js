'use strict';

// process.env.NODE_ENV for ES modules. CommonJS gets it from lib/guest/modules/commonjs.js.

const PROCESS_URL = 'green-threads:process';
const PROCESS_SOURCE = "export default { env: { NODE_ENV: 'production' } };";

/**
 * Many published ES modules count on a bundler to replace `process.env.NODE_ENV`.
 * One that neither tests for `process` nor declares it would throw, so it imports one.
 * @param {string} source
 */
function withNodeEnv(source) {
  if (!source.includes('process.env.NODE_ENV')) return source;
  const looksAfterItself = /\b(?:typeof|const|let|var|function|class|import|as)\s+process\b(?!\.)|[{,]\s*process\s*[,}=]/.test(source);
  return looksAfterItself ? source : `${source}\n;import process from '${PROCESS_URL}';`;
}

module.exports = { PROCESS_SOURCE, PROCESS_URL, withNodeEnv };
