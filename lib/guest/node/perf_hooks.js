'use strict';
const { Performance, performance } = require('../web/performance');
const { PerformanceEntry, PerformanceMark, PerformanceMeasure } = require('../web/performance-entries');
const { PerformanceObserver, PerformanceObserverEntryList } = require('../web/performance-observer');
const { denied, unsupported } = require('./support/refusals');

const missing = unsupported('perf_hooks', 'PerformanceResourceTiming createHistogram createSlidingWindowHistogram importHistogram timerify');

module.exports = {
  ...missing,
  ...denied('perf_hooks', 'eventLoopUtilization monitorEventLoopDelay'),
  Performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  PerformanceObserverEntryList,
  performance,
  constants: {},
};
