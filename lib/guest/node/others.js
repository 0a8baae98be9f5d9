'use strict';
// The modules that would give a guest authority. Each can be imported, and has Node's names. The few of those
// that need no authority work.
const { defineLazy, lazyGlobals } = require('./support/lazy');
const { denied } = require('./support/refusals');
const { markAsUncloneable } = require('./support/runtime');

/** Each module's denied functions. @type {Record<string, string>} */
const DENIED = {
  '_http_common': 'HTTPParser freeParser isLenient prepareError',
  '_http_server': 'Server ServerResponse',
  '_tls_common': 'SecureContext createSecureContext translatePeerCertificate',
  '_tls_wrap': 'Server TLSSocket connect createServer',
  'child_process': 'ChildProcess exec execFile execFileSync execSync fork spawn spawnSync',
  'cluster': 'Worker disconnect fork setupMaster setupPrimary',
  'dgram': 'Socket createSocket',
  'dns': 'Resolver getDefaultResultOrder getServers lookup lookupService resolve resolve4 resolve6 resolveAny resolveCaa resolveCname resolveMx ' +
    'resolveNaptr resolveNs resolvePtr resolveSoa resolveSrv resolveTlsa resolveTxt reverse setDefaultResultOrder setServers',
  'domain': 'Domain create createDomain',
  'ffi': 'DynamicLibrary dlclose dlopen dlsym exportArrayBuffer exportArrayBufferView exportBuffer exportString getCurrentEventLoop getRawPointer ' +
    `toArrayBuffer toBuffer toString ${'Int8 Int16 Int32 Int64 Uint8 Uint16 Uint32 Uint64 Float32 Float64'.replace(/\w+/g, 'get$& set$&')}`,
  'http2': 'Http2ServerRequest Http2ServerResponse connect createSecureServer createServer getDefaultSettings getPackedSettings ' +
    'getUnpackedSettings performServerHandshake',
  'inspector': 'Session close open url waitForDebugger',
  'net': 'BlockList BoundSocket Server Socket SocketAddress Stream connect createConnection createServer getDefaultAutoSelectFamily ' +
    'getDefaultAutoSelectFamilyAttemptTimeout setDefaultAutoSelectFamily setDefaultAutoSelectFamilyAttemptTimeout',
  'repl': 'REPLServer Recoverable isValidSyntax start writer',
  'sea': 'getAsset getAssetAsBlob getAssetKeys getRawAsset isSea',
  'sqlite': 'Database DatabaseSync Session Statement StatementSync backup',
  'test': 'after afterEach before beforeEach describe expectFailure getTestContext it only run skip suite test todo',
  'test/reporters': 'dot junit lcov spec tap',
  'tls': 'SecureContext Server TLSSocket checkServerIdentity connect convertALPNProtocols createSecureContext createServer getCACertificates ' +
    'createSecurePair getCertificateCompressionAlgorithms getCiphers setDefaultCACertificates',
  'trace_events': 'createTracing getEnabledCategories',
  'v8': 'DefaultDeserializer DefaultSerializer Deserializer GCProfiler Serializer cachedDataVersionTag deserialize getCppHeapStatistics ' +
    'getHeapCodeStatistics getHeapSnapshot getHeapSpaceStatistics getHeapStatistics isStringOneByteRepresentation queryObjects serialize ' +
    'setFlagsFromString setHeapProfileNearHeapLimit setHeapSnapshotNearHeapLimit startCpuProfile startHeapProfile stopCoverage takeCoverage writeHeapSnapshot',
  'vm': 'Script compileFunction createContext createScript isContext measureMemory runInContext runInNewContext runInThisContext',
  'wasi': 'WASI',
  'worker_threads': 'Worker getEnvironmentData isMarkedAsUntransferable markAsUntransferable moveMessagePortToContext ' +
    'postMessageToThread receiveMessageOnPort setEnvironmentData',
};
DENIED['dns/promises'] = DENIED.dns;
DENIED['inspector/promises'] = DENIED.inspector;

const OCTET = '(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);

/** @param {unknown} text */
const isIPv4 = (text) => IPV4.test(`${text}`);

/** @param {unknown} text */
function isIPv6(text) {
  const address = /^([\da-f:.]+)(?:%[\da-z.:-]+)?$/i.exec(`${text}`)?.[1];
  return address !== undefined && require('../web/url').URL.canParse(`http://[${address}]`);
}

const DNS_ERRORS = 'NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT FILE NOMEM DESTRUCTION ' +
  'BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED';
const dnsErrors = () => ({ ...Object.fromEntries(DNS_ERRORS.split(' ').map((name) => [name, `E${name}`])), EOF: 'EOF' });

const inspectorParts = () => ({
  console: denied('inspector.console', 'debug error info log warn'),
  Network: denied('inspector.Network', 'dataReceived loadingFailed loadingFinished requestWillBeSent responseReceived'),
  NetworkResources: denied('inspector.NetworkResources', 'put'),
  DOMStorage: denied('inspector.DOMStorage', 'registerStorage'),
});

/** Each is given the denied functions, and gives the whole module. @type {Record<string, (functions: Functions, load: AnyFunction) => unknown>} */
const COMPLETE = {
  '_http_agent': (_, load) => ({ Agent: load('http').Agent, globalAgent: load('http').globalAgent }),
  '_http_client': (_, load) => ({ ClientRequest: load('http').ClientRequest }),
  '_http_common': (functions, load) => ({ ...functions, methods: load('http').METHODS }),
  '_http_incoming': (_, load) => ({ IncomingMessage: load('http').IncomingMessage }),
  '_http_outgoing': (_, load) => ({ OutgoingMessage: load('http').OutgoingMessage }),
  '_http_server': (functions, load) => ({ ...functions, STATUS_CODES: load('http').STATUS_CODES }),
  '_stream_duplex': (_, load) => load('stream').Duplex,
  '_stream_passthrough': (_, load) => load('stream').PassThrough,
  '_stream_readable': (_, load) => load('stream').Readable,
  '_stream_transform': (_, load) => load('stream').Transform,
  '_stream_wrap': () => denied('_stream_wrap', 'JSStreamSocket').JSStreamSocket,
  '_stream_writable': (_, load) => load('stream').Writable,
  'cluster': (functions, load) => Object.assign(new (load('events'))(), functions, {
    isMaster: true, isPrimary: true, isWorker: false, workers: {}, settings: {}, SCHED_NONE: 1, SCHED_RR: 2, schedulingPolicy: 2,
  }),
  'dns': (functions, load) => defineLazy({ ...functions, ...dnsErrors(), ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8 }, { promises: () => load('dns/promises') }),
  'dns/promises': (functions) => ({ ...functions, ...dnsErrors() }),
  'domain': (functions) => ({ ...functions, active: null }),
  'ffi': (functions) => ({ ...functions, suffix: 'so', types: {} }),
  'http2': (functions) => ({
    ...functions,
    constants: Object.fromEntries(['authority', 'method', 'path', 'scheme', 'status'].map((name) => [`HTTP2_HEADER_${name.toUpperCase()}`, `:${name}`])),
    sensitiveHeaders: Symbol('sensitiveHeaders'),
  }),
  'inspector': (functions) => ({ ...functions, ...inspectorParts() }),
  'inspector/promises': (functions) => ({ ...functions, ...inspectorParts() }),
  'net': (functions) => ({ ...functions, isIPv4, isIPv6, isIP: (/** @type {unknown} */ text) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0) }),
  'repl': (functions, load) => ({
    ...functions, REPL_MODE_SLOPPY: Symbol('repl-sloppy'), REPL_MODE_STRICT: Symbol('repl-strict'), builtinModules: load('module').builtinModules,
  }),
  'sqlite': (functions) => ({ ...functions, constants: {} }),
  'sys': (_, load) => load('util'),
  'test': (functions) => Object.assign(functions.test, functions, {
    assert: denied('test.assert', 'register'),
    mock: denied('test.mock', 'fn method module'),
    snapshot: denied('test.snapshot', 'setDefaultSnapshotSerializers setResolveSnapshotPath'),
  }),
  'tls': (functions) => ({
    ...functions,
    CLIENT_RENEG_LIMIT: 3,
    CLIENT_RENEG_WINDOW: 600,
    DEFAULT_CIPHERS: '',
    DEFAULT_ECDH_CURVE: 'auto',
    DEFAULT_MAX_VERSION: 'TLSv1.3',
    DEFAULT_MIN_VERSION: 'TLSv1.2',
    rootCertificates: [],
  }),
  'v8': (functions) => ({
    ...functions,
    promiseHooks: denied('v8.promiseHooks', 'createHook onAfter onBefore onInit onSettled'),
    startupSnapshot: { ...denied('v8.startupSnapshot', 'addDeserializeCallback addSerializeCallback setDeserializeMainFunction'), isBuildingSnapshot: () => false },
  }),
  'vm': (functions) => ({ ...functions, constants: {} }),
  'worker_threads': (functions) => lazyGlobals({
    ...functions,
    SHARE_ENV: Symbol.for('nodejs.worker_threads.SHARE_ENV'),
    isInternalThread: false,
    isMainThread: true,
    locks: denied('worker_threads.locks', 'query request'),
    markAsUncloneable: (/** @type {any} */ value) => void (Object(value) === value && markAsUncloneable(value)),
    parentPort: null,
    resourceLimits: {},
    threadId: 0,
    threadName: '',
    workerData: null,
  }, 'BroadcastChannel MessageChannel MessagePort'),
};

const made = new Map();

/**
 * @param {string} name
 * @param {(name: string) => any} load Gives any other module.
 */
function loadOther(name, load) {
  if (!made.has(name)) {
    const functions = DENIED[name] ? denied(name, DENIED[name]) : {};
    made.set(name, COMPLETE[name]?.(functions, load) ?? functions);
  }
  return made.get(name);
}

module.exports = { loadOther };
