// There is no such file to load: boot.js answers `require('./loader')` itself.

/** Takes a path under lib/. */
export function isLoaded(name: string): boolean;
