type BlobPart = string | BufferSource | Blob;
type BodyInit = BlobPart | FormData | URLSearchParams | ReadableStream<Uint8Array>;
type HeadersInit = Record<string, string> | Iterable<readonly string[]>;

interface BlobPropertyBag {
  type?: string;
  endings?: 'transparent' | 'native';
}

declare class Blob {
  constructor(parts?: Iterable<BlobPart>, options?: BlobPropertyBag);
  readonly size: number;
  readonly type: string;
  slice(start?: number, end?: number, type?: string): Blob;
  arrayBuffer(): Promise<ArrayBuffer>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  text(): Promise<string>;
  stream(): ReadableStream<Uint8Array<ArrayBuffer>>;
  textStream(): ReadableStream<string>;
}

declare class File extends Blob {
  constructor(parts: Iterable<BlobPart>, name: string, options?: BlobPropertyBag & { lastModified?: number });
  readonly name: string;
  readonly lastModified: number;
}

interface FormData extends NamedValues<string | File> {}
declare class FormData {
  append(name: string, value: string | Blob, filename?: string): void;
  delete(name: string): void;
  getAll(name: string): (string | File)[];
  has(name: string): boolean;
  set(name: string, value: string | Blob, filename?: string): void;
}

interface Headers extends NamedValues<string> {}
declare class Headers {
  constructor(init?: HeadersInit);
  append(name: string, value: string): void;
  delete(name: string): void;
  getSetCookie(): string[];
  has(name: string): boolean;
  set(name: string, value: string): void;
}

interface Body {
  readonly body: ReadableStream<Uint8Array<ArrayBuffer>> | null;
  readonly bodyUsed: boolean;
  arrayBuffer(): Promise<ArrayBuffer>;
  blob(): Promise<Blob>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  formData(): Promise<FormData>;
  json(): Promise<any>;
  text(): Promise<string>;
}

interface RequestSettings {
  method: string;
  cache: 'default' | 'no-store' | 'reload' | 'no-cache' | 'force-cache' | 'only-if-cached';
  credentials: 'omit' | 'same-origin' | 'include';
  duplex: 'half';
  integrity: string;
  keepalive: boolean;
  mode: 'same-origin' | 'no-cors' | 'cors';
  redirect: 'follow' | 'error' | 'manual';
  referrer: string;
  referrerPolicy: string;
}

interface RequestInit extends Partial<RequestSettings> {
  headers?: HeadersInit;
  body?: BodyInit | null;
  signal?: AbortSignal | null;
}

interface Request extends Body, Readonly<RequestSettings> {}
declare class Request {
  constructor(input: string | URL | Request, init?: RequestInit);
  readonly url: string;
  readonly headers: Headers;
  readonly signal: AbortSignal;
  readonly destination: string;
  readonly isHistoryNavigation: boolean;
  readonly isReloadNavigation: boolean;
  clone(): Request;
}

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: HeadersInit;
}

interface Response extends Body {}
declare class Response {
  static error(): Response;
  static json(data: unknown, init?: ResponseInit): Response;
  static redirect(url: string | URL, status?: number): Response;
  constructor(body?: BodyInit | null, init?: ResponseInit);
  readonly type: string;
  readonly url: string;
  readonly redirected: boolean;
  readonly status: number;
  readonly ok: boolean;
  readonly statusText: string;
  readonly headers: Headers;
  clone(): Response;
}

/** Only if the host has given the option `fetch`. */
declare function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>;

/** The third argument of a handler's `fetch`. */
interface ExecutionContext {
  waitUntil(promise: PromiseLike<unknown>): void;
}

/** A main module's default export, for `thread.fetch()`. */
interface ExportedHandler {
  fetch(request: Request, env: Env, ctx: ExecutionContext): Response | Promise<Response>;
}
