// Dash shows nothing when a callback fails, and never calls it again: a poll would stop for good, and
// a page would never be drawn. This wrapper of fetch shows the failure and repeats the request.
{
  const RETRY_MS = 1500;
  const POLL_TIMEOUT_MS = 30000;
  const TRANSIENT_STATUSES = [401, 502, 503, 504];
  // A command may have taken effect although its response was lost, so only the user repeats it.
  const COMMAND_TRIGGER = /\.(n_clicks|submit_n_clicks|n_submit|action)$/;
  const PAGE_OUTPUT = "page.children";

  const nativeFetch = window.fetch;
  const newestByOutput = new Map();
  const failures = new Map(); // by output: {message, status, isRetrying}
  let requestCount = 0;

  function showFailures() {
    const [failure] = failures.values();
    ime.banner("request", failure?.message, failure?.status === 401);
    document.body.toggleAttribute("data-request-failed", Boolean(failure));
  }

  // Resolves to null unless the whole body has arrived.
  async function sendRequest(url, options, isPoll) {
    try {
      const headers = { ...options.headers, ...ime.getTabHeaders() };
      const response = await nativeFetch(url, { ...options, headers, signal: isPoll ? AbortSignal.timeout(POLL_TIMEOUT_MS) : null });
      await response.clone().arrayBuffer();
      return response;
    } catch {
      return null;
    }
  }

  async function fetchCallback(url, options) {
    const { output, changedPropIds } = JSON.parse(options.body);
    const isCommand = changedPropIds.some((id) => COMMAND_TRIGGER.test(id));
    const isPoll = !isCommand && changedPropIds.some((id) => id.endsWith(".n_intervals"));
    const number = ++requestCount;
    newestByOutput.set(output, number);
    const isSuperseded = () => Math.max(newestByOutput.get(output), newestByOutput.get(PAGE_OUTPUT) ?? 0) > number;
    for (const [key, failure] of failures) {
      // A failure stays on show until the user repeats the action or leaves the page.
      if (output === PAGE_OUTPUT || (key === output && !failure.isRetrying)) failures.delete(key);
    }

    for (;;) {
      const response = await sendRequest(url, options, isPoll);
      if (response?.ok) {
        if (!isSuperseded()) failures.delete(output);
        showFailures();
        return response;
      }
      if (!isCommand && isSuperseded()) break;
      const isRetrying = !isCommand && (!response || TRANSIENT_STATUSES.includes(response.status));
      const cause = await ime.failure(response?.clone());
      const advice = isRetrying ? " Trying again…" : response ? "" : " Your last action may not have taken effect.";
      failures.set(output, { message: cause + advice, status: response?.status, isRetrying });
      showFailures();
      // Dash ends a callback's `running` state on an error status, but not on a rejected fetch.
      if (!isRetrying) return response ?? new Response(cause, { status: 503 });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      if (isSuperseded()) break;
    }
    return new Response(null, { status: 204 }); // Dash's status for "no update"
  }

  window.fetch = (url, options) => (String(url).includes("_dash-update-component") ? fetchCallback : nativeFetch)(url, options);
}
