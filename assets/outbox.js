// Answers on their way to the server: sent one at a time, in order, until each is confirmed or refused.
// It outlives the panel, so moving to another case loses nothing.
{
  const RETRY_MS = 2000;
  const queue = []; // of {key, url, case, answer}; `key` tells one panel's entries from another's
  const confirmedByKey = new Map(); // lists of {answer, revision}
  const drafts = new Set(); // functions that queue what is being typed; see useDraft
  const listeners = new Set();
  let lastRefused = null;
  let isStalled = false;
  let changeCount = 0;

  const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));

  // A rater's queue survives a reload. A clinician's holds patient values, so it stays in memory.
  const getStorageKey = () => `ime-outbox-${ime.raterId}`;

  function publishChange() {
    changeCount += 1;
    listeners.forEach((listener) => listener());
    if (!ime.raterId) return;
    if (queue.length) sessionStorage.setItem(getStorageKey(), JSON.stringify(queue));
    else sessionStorage.removeItem(getStorageKey());
  }

  function subscribe(listener) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  function reportStall(problem, offerSignIn) {
    isStalled = problem !== null;
    const subject = queue.length === 1 ? "An answer is" : `${queue.length} answers are`;
    const text = `${subject} not saved. ${problem} Keep this page open: it goes on trying.`;
    ime.banner("waiting", problem && text, offerSignIn);
  }

  // Whether `entry` is settled, by being saved or refused.
  async function deliverEntry(entry) {
    const response = await ime.post(entry.url, { case: entry.case, answer: entry.answer }).catch(() => null);
    // Only our own receipt counts: a proxy's sign-in page also comes with status 200.
    const receipt = response?.ok && (await response.clone().json().catch(() => null));
    if (receipt?.saved === true) {
      const earlier = confirmedByKey.get(entry.key) ?? [];
      confirmedByKey.set(entry.key, [...earlier, { answer: entry.answer, revision: ++ime.revision }]);
      return true;
    }
    const problem = await ime.failure(response);
    // The app refuses an answer for good with 400. Any other status may pass, so the answer waits.
    if (response?.status !== 400) {
      reportStall(problem, [401, 403].includes(response?.status));
      return false;
    }
    lastRefused = entry;
    ime.banner("refused", `An answer was not saved. ${problem}`);
    return true;
  }

  async function drainQueue() {
    while (queue.length) {
      const isSettled = await deliverEntry(queue[0]).catch(() => false);
      if (isSettled) {
        queue.shift();
        reportStall(null);
      }
      publishChange();
      if (!isSettled) await sleep(RETRY_MS);
    }
  }

  function enqueueEntry(entry) {
    lastRefused = null;
    ime.banner("refused", null);
    if (queue.push(entry) === 1) drainQueue();
    publishChange();
  }

  ime.outbox = {
    // A case that has a `key` is identified by it, whatever else is posted with its answers.
    buildKey: (url, about) => JSON.stringify([url, about?.account_id, about?.key ?? about]),

    useStatus() {
      React.useSyncExternalStore(subscribe, () => changeCount);
      return { pendingCount: queue.length, isStalled, lastRefused };
    },

    // `saveDraft` queues what is being typed, or returns false if that is invalid. It runs before the
    // page is left and on unmounting, since an input that is removed reports no blur.
    useDraft(saveDraft) {
      const saveLatest = React.useEffectEvent(saveDraft);
      React.useEffect(() => {
        const save = () => saveLatest();
        drafts.add(save);
        return () => drafts.delete(save) && void save();
      }, []);
    },

    // Returns the number of invalid drafts.
    flushDrafts: () => [...drafts].filter((saveDraft) => saveDraft() === false).length,

    discardAll() {
      drafts.clear();
      queue.length = 0;
      publishChange();
    },
  };

  // The answers about one case, oldest first. `saved` has those that props drawn at `revision` may lack.
  ime.useOutbox = (url, about, revision) => {
    ime.outbox.useStatus();
    const key = ime.outbox.buildKey(url, about);
    const saved = (confirmedByKey.get(key) ?? []).filter((entry) => entry.revision > revision);
    const pending = queue.filter((entry) => entry.key === key);
    const refused = lastRefused?.key === key ? lastRefused : null;
    return {
      saved: saved.map(({ answer }) => answer),
      pending: pending.map(({ answer }) => answer),
      refused,
      failed: refused !== null || (pending.length > 0 && isStalled),
      send: (answer) => enqueueEntry({ key, url, case: about, answer }),
    };
  };

  window.addEventListener("DOMContentLoaded", () => {
    if (ime.raterId) JSON.parse(sessionStorage.getItem(getStorageKey()) ?? "[]").forEach(enqueueEntry);
  });
  window.addEventListener("beforeunload", (event) => ime.outbox.flushDrafts() + queue.length > 0 && event.preventDefault());
  document.addEventListener("visibilitychange", ime.outbox.flushDrafts); // phones fire no beforeunload
}
