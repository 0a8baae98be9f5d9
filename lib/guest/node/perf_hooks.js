'use strict';
const { performance } = require('../web/performance');
const { denied, unsupported } = require('./support/refusals');

const missing = unsupported('perf_hooks', 'PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver PerformanceObserverEntryList ' +
  'PerformanceResourceTiming createHistogram createSlidingWindowHistogram importHistogram timerify');

module.exports = {
  ...missing,
  ...denied('perf_hooks', 'eventLoopUtilization monitorEventLoopDelay'),
  Performance: performance.constructor,
  performance,
  constants: {},
};
