// Node's functions take whatever a guest passes, and check it themselves.
type AnyFunction = (this: any, ...args: any[]) => any;
type Functions = Record<string, AnyFunction>;
