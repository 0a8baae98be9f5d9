// Encodings and URLs.

declare function atob(base64: string): string;
declare function btoa(latin1: string): string;

interface TextDecoderOptions {
  fatal?: boolean;
  ignoreBOM?: boolean;
}

declare class TextEncoder {
  readonly encoding: 'utf-8';
  encode(text?: string): Uint8Array<ArrayBuffer>;
  encodeInto(text: string, destination: Uint8Array): { read: number; written: number };
}

declare class TextDecoder {
  constructor(label?: string, options?: TextDecoderOptions);
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  decode(bytes?: ArrayBufferLike | ArrayBufferView, options?: { stream?: boolean }): string;
}

declare class TextEncoderStream {
  readonly encoding: 'utf-8';
  readonly readable: ReadableStream<Uint8Array<ArrayBuffer>>;
  readonly writable: WritableStream<string>;
}

declare class TextDecoderStream {
  constructor(label?: string, options?: TextDecoderOptions);
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  readonly readable: ReadableStream<string>;
  readonly writable: WritableStream<BufferSource>;
}

declare class URL {
  static canParse(url: string | URL, base?: string | URL): boolean;
  static parse(url: string | URL, base?: string | URL): URL | null;
  constructor(url: string | URL, base?: string | URL);
  href: string;
  readonly origin: string;
  protocol: string;
  username: string;
  password: string;
  host: string;
  hostname: string;
  port: string;
  pathname: string;
  search: string;
  hash: string;
  readonly searchParams: URLSearchParams;
  toString(): string;
  toJSON(): string;
}

/** What `URLSearchParams`, `Headers` and `FormData` have in common. */
interface NamedValues<Value> extends Iterable<[string, Value]> {
  get(name: string): Value | null;
  entries(): IterableIterator<[string, Value]>;
  keys(): IterableIterator<string>;
  values(): IterableIterator<Value>;
  forEach(callback: (value: Value, name: string, all: this) => unknown, thisArg?: unknown): void;
}

interface URLSearchParams extends NamedValues<string> {}
declare class URLSearchParams {
  constructor(init?: string | Record<string, string> | Iterable<readonly string[]>);
  readonly size: number;
  append(name: string, value: string): void;
  delete(name: string, value?: string): void;
  getAll(name: string): string[];
  has(name: string, value?: string): boolean;
  set(name: string, value: string): void;
  sort(): void;
  toString(): string;
}

type URLPatternParts<Value> = Record<'protocol' | 'username' | 'password' | 'hostname' | 'port' | 'pathname' | 'search' | 'hash', Value>;
type URLPatternInput = string | URL | (Partial<URLPatternParts<string>> & { baseURL?: string });

interface URLPatternResult extends URLPatternParts<{ input: string; groups: Record<string, string | undefined> }> {
  inputs: URLPatternInput[];
}

interface URLPattern extends Readonly<URLPatternParts<string>> {}
declare class URLPattern {
  constructor(pattern?: URLPatternInput, options?: { ignoreCase?: boolean });
  constructor(pattern: string, base: string, options?: { ignoreCase?: boolean });
  readonly hasRegExpGroups: boolean;
  test(url?: URLPatternInput, base?: string): boolean;
  exec(url?: URLPatternInput, base?: string): URLPatternResult | null;
}
