type KeyUsage = 'encrypt' | 'decrypt' | 'sign' | 'verify' | 'deriveKey' | 'deriveBits' | 'wrapKey' | 'unwrapKey';
type KeyFormat = 'raw' | 'spki' | 'pkcs8' | 'jwk';
type AlgorithmIdentifier = string | Algorithm;

/** The parameters of all algorithms. Each takes those that Web Crypto gives it. */
interface Algorithm {
  name: string;
  hash?: AlgorithmIdentifier;
  length?: number;
  iv?: BufferSource;
  counter?: BufferSource;
  additionalData?: BufferSource;
  tagLength?: number;
  salt?: BufferSource;
  saltLength?: number;
  info?: BufferSource;
  iterations?: number;
  label?: BufferSource;
  modulusLength?: number;
  publicExponent?: Uint8Array;
  namedCurve?: string;
  public?: CryptoKey;
}

interface JsonWebKey extends Partial<Record<'kty' | 'alg' | 'use' | 'crv' | 'k' | 'x' | 'y' | 'n' | 'e' | 'd' | 'p' | 'q' | 'dp' | 'dq' | 'qi', string>> {
  ext?: boolean;
  key_ops?: string[];
}

interface CryptoKeyPair {
  publicKey: CryptoKey;
  privateKey: CryptoKey;
}

declare class CryptoKey {
  private constructor();
  readonly type: 'secret' | 'public' | 'private';
  readonly extractable: boolean;
  readonly algorithm: Algorithm;
  readonly usages: KeyUsage[];
}

declare class SubtleCrypto {
  private constructor();
  digest(algorithm: AlgorithmIdentifier, data: BufferSource): Promise<ArrayBuffer>;
  encrypt(algorithm: AlgorithmIdentifier, key: CryptoKey, data: BufferSource): Promise<ArrayBuffer>;
  decrypt(algorithm: AlgorithmIdentifier, key: CryptoKey, data: BufferSource): Promise<ArrayBuffer>;
  sign(algorithm: AlgorithmIdentifier, key: CryptoKey, data: BufferSource): Promise<ArrayBuffer>;
  verify(algorithm: AlgorithmIdentifier, key: CryptoKey, signature: BufferSource, data: BufferSource): Promise<boolean>;
  generateKey(algorithm: Algorithm & { name: 'HMAC' | `AES-${string}` }, extractable: boolean, usages: readonly KeyUsage[]): Promise<CryptoKey>;
  generateKey(algorithm: 'Ed25519' | 'X25519' | (Algorithm & { name: 'Ed25519' | 'X25519' | `EC${string}` | `RSA${string}` }),
    extractable: boolean, usages: readonly KeyUsage[]): Promise<CryptoKeyPair>;
  generateKey(algorithm: AlgorithmIdentifier, extractable: boolean, usages: readonly KeyUsage[]): Promise<CryptoKey | CryptoKeyPair>;
  importKey<Format extends KeyFormat>(format: Format, data: Format extends 'jwk' ? JsonWebKey : BufferSource, algorithm: AlgorithmIdentifier,
    extractable: boolean, usages: readonly KeyUsage[]): Promise<CryptoKey>;
  exportKey<Format extends KeyFormat>(format: Format, key: CryptoKey): Promise<Format extends 'jwk' ? JsonWebKey : ArrayBuffer>;
  deriveBits(algorithm: AlgorithmIdentifier, key: CryptoKey, length?: number | null): Promise<ArrayBuffer>;
  deriveKey(algorithm: AlgorithmIdentifier, key: CryptoKey, derived: AlgorithmIdentifier, extractable: boolean, usages: readonly KeyUsage[]): Promise<CryptoKey>;
  wrapKey(format: KeyFormat, key: CryptoKey, wrappingKey: CryptoKey, algorithm: AlgorithmIdentifier): Promise<ArrayBuffer>;
  unwrapKey(format: KeyFormat, wrapped: BufferSource, unwrappingKey: CryptoKey, algorithm: AlgorithmIdentifier, unwrapped: AlgorithmIdentifier,
    extractable: boolean, usages: readonly KeyUsage[]): Promise<CryptoKey>;
}

declare class Crypto {
  private constructor();
  readonly subtle: SubtleCrypto;
  getRandomValues<View extends ArrayBufferView>(view: View): View;
  randomUUID(): string;
}
declare var crypto: Crypto;
