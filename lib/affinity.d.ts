// Loaded for its effect: it applies the CPU pins that the environment names.
export {};
