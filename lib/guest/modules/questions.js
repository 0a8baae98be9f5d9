'use strict';
// A guest's questions to its host about modules. They go in batches, and answers are kept, so each is asked once.
const { tooMany } = require('../../rpc/errors');
const { SafeMap, push } = require('../../rpc/intrinsics');
const { Limit } = require('../../rpc/protocol');
const { modules } = require('./table');

const host = () => require('../base/host').host;

/**
 * How a question is asked: in the next batch, at once with the guest asleep, or in the next batch
 * by one that will ask again if it turns out to need the answer.
 * @typedef {'waits' | 'blocks' | 'guesses'} Manner
 */

/** `awaited` counts the questions that it waits for. @typedef {{ awaited: number }} Waiter */

/**
 * @typedef {object} Question
 * @property {string} key
 * @property {unknown[]} args
 * @property {'new' | 'answered' | 'failed'} state
 * @property {any} value The answer, or the error.
 * @property {boolean} mayRecover It failed for a cause that may pass, such as a hook that threw.
 * @property {Waiter[]} waiters
 */

/** @type {Map<string, Question>} */
const questions = new SafeMap();
/** By HostService. @type {Question[][]} */
const unasked = [[], []];
/** The open questions that have been met since startLookup(). @type {Question[]} */
let unanswered = [];
/** Failures that may pass, and that an import has been told of. @type {Question[]} */
let reported = [];

/**
 * @param {Question} question
 * @param {any} error
 */
function noteFailure(question, error) {
  question.value = error;
  question.mayRecover = error?.code !== 'ERR_MODULE_NOT_FOUND';
  question.state = 'failed';
}

/**
 * @param {Question} question
 * @param {[boolean, unknown]} answer
 */
function noteAnswer(question, answer) {
  if (!answer[0]) return noteFailure(question, host().receiveThrown(answer[1]));
  question.value = answer[1];
  question.state = 'answered';
  return undefined;
}

/** @param {Question} question */
function forget(question) {
  if (questions.get(question.key) === question) questions.delete(question.key);
}

/**
 * The question, or undefined if its answer has yet to come.
 * @param {number} service
 * @param {string} key
 * @param {unknown[]} args
 * @param {Manner} manner
 */
function ask(service, key, args, manner) {
  let question = questions.get(key);
  if (!question) {
    if (questions.size >= Limit.MODULES * 8 || modules.size >= Limit.MODULES) throw tooMany('modules');
    question = { key, args, state: 'new', value: undefined, mayRecover: false, waiters: [] };
    if (manner !== 'blocks') {
      push(unasked[service], question);
      questions.set(key, question);
    }
  }
  while (manner === 'blocks' && question.state === 'new') {
    const answers = /** @type {any[]} */ (host().callBlocking(0, [[args]], service));
    if (!answers.length) continue;
    noteAnswer(question, answers[0]);
    questions.set(key, question);
  }
  if (question.state === 'answered') return question;
  if (question.state === 'new') return void push(unanswered, question);
  if (question.mayRecover && manner === 'blocks') forget(question);
  if (question.mayRecover && manner === 'waits') push(reported, question);
  throw question.value;
}

function startLookup() {
  unanswered = [];
}

/** @param {Waiter} waiter Is woken once the questions that were left open since startLookup() have outcomes. */
function awaitAnswers(waiter) {
  waiter.awaited = unanswered.length;
  for (let i = 0; i < unanswered.length; i++) push(unanswered[i].waiters, waiter);
}

/**
 * @param {Question} question Has its outcome.
 * @param {Waiter[]} ready
 */
function wakeWaiters(question, ready) {
  const { waiters } = question;
  question.waiters = [];
  for (let i = 0; i < waiters.length; i++) if (--waiters[i].awaited === 0) push(ready, waiters[i]);
}

/**
 * @param {number} service
 * @param {Question[]} batch
 * @param {(ready: any[]) => void} onAnswers
 */
function send(service, batch, onAnswers) {
  /** @type {unknown[]} */
  const list = [];
  for (let i = 0; i < batch.length; i++) push(list, batch[i].args);
  /** @type {(answers: any[] | undefined, error?: unknown) => void} */
  const settle = (answers, error) => {
    /** @type {Waiter[]} */
    const ready = [];
    for (let i = 0; i < batch.length; i++) {
      const question = batch[i];
      // A require() may have asked the same meanwhile.
      if (question.state === 'new' && !answers) noteFailure(question, error);
      else if (question.state === 'new' && answers && i < answers.length && answers[i]) noteAnswer(question, answers[i]);
      if (question.state === 'new') push(unasked[service], question);
      else wakeWaiters(question, ready);
    }
    onAnswers(ready);
  };
  try {
    host().startCall(0, service, [list], { resolve: settle, reject: (error) => settle(undefined, error) });
  } catch (error) {
    settle(undefined, error);
  }
}

/** @param {(ready: any[]) => void} onAnswers Gets the waiters that a batch has woken, and must call this again. */
function sendQuestions(onAnswers) {
  // Only now, so that all imports that waited for one of these got the same error.
  for (let i = 0; i < reported.length; i++) forget(reported[i]);
  reported = [];
  for (let service = 0; service < unasked.length; service++) {
    const waiting = unasked[service];
    unasked[service] = [];
    for (let at = 0; at < waiting.length; ) {
      /** @type {Question[]} */
      const batch = [];
      while (at < waiting.length && batch.length < Limit.MODULE_BATCH) push(batch, waiting[at++]);
      send(service, batch, onAnswers);
    }
  }
}

module.exports = { ask, awaitAnswers, sendQuestions, startLookup };
