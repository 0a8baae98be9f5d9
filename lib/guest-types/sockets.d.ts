declare class CloseEvent extends Event {
  constructor(type: string, init?: EventInit & { code?: number; reason?: string; wasClean?: boolean });
  readonly code: number;
  readonly reason: string;
  readonly wasClean: boolean;
}

interface WebSocketEventMap {
  open: Event;
  message: MessageEvent<string | ArrayBuffer | Blob>;
  error: Event;
  close: CloseEvent;
}

/** One end of a `WebSocketPair`. A guest cannot open a connection. */
declare class WebSocket extends EventTarget<WebSocketEventMap> {
  static readonly CONNECTING: 0;
  static readonly OPEN: 1;
  static readonly CLOSING: 2;
  static readonly CLOSED: 3;
  private constructor();
  readonly readyState: number;
  readonly protocol: string;
  readonly extensions: string;
  readonly url: null;
  readonly bufferedAmount: number;
  binaryType: 'arraybuffer' | 'blob';
  onopen: EventHandler;
  onmessage: EventHandler<WebSocketEventMap['message']>;
  onerror: EventHandler;
  onclose: EventHandler<CloseEvent>;
  /** Call this on the end that the guest keeps. */
  accept(): void;
  send(data: string | BufferSource | Blob): void;
  close(code?: number, reason?: string): void;
}

/** A handler keeps one end, and gives the other in a `Response` with the status 101. */
declare class WebSocketPair {
  readonly [end: string]: WebSocket;
  readonly 0: WebSocket;
  readonly 1: WebSocket;
}

interface ResponseInit {
  webSocket?: WebSocket | null;
}

interface Response {
  readonly webSocket: WebSocket | null;
}
