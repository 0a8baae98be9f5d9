'use strict';
// The `green-threads/affinity` entry. With --require, it applies the CPU pins
// before the program makes any thread. It starts no green threads.
require('./host/native/placement').placeThreads();
