// What the other scripts share. They are joined in alphabetical order, so this comes first.
window.ime = {
  h: (...args) => React.createElement(...args),

  raterId: null, // set by rater-tab.js

  // Counts this tab's confirmed saves. Each request carries it, and what the server draws echoes it,
  // so a component knows which saves its props may lack: those with a higher revision.
  revision: 0,

  getCookie: (name) => document.cookie.split("; ").find((pair) => pair.startsWith(`${name}=`))?.split("=")[1],

  csrfHeader: () => ({ "X-CSRFToken": ime.getCookie("_csrf_token") ?? "" }),

  getTabHeaders: () => ({ "X-Revision": ime.revision, ...(ime.raterId && { "X-Rater-Id": ime.raterId }) }),

  createRandomId: () =>
    Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, "0")).join(""),

  post(url, body, signal = AbortSignal.timeout(20000)) {
    return fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...ime.csrfHeader(), ...ime.getTabHeaders() },
      body: JSON.stringify(body),
      signal,
    });
  },

  // Why a request failed, in words. Without a response, the server was not reached.
  async failure(response) {
    if (!response) return "The server cannot be reached.";
    const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
    return isOurs ? response.text() : `The server answered with error ${response.status}.`;
  },

  // One line across the bottom of the window for each `source` that has trouble; no text clears it.
  banner(source, text, offerSignIn = false) {
    const banner = document.getElementById("banner");
    const old = banner.querySelector(`[data-source="${source}"]`);
    if (old?.firstChild.textContent === text) return; // a screen reader would say it again
    old?.remove();
    if (!text) return;
    const line = banner.appendChild(document.createElement("p"));
    line.dataset.source = source;
    line.append(text);
    if (offerSignIn && !ime.raterId) {
      const href = `/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`;
      const link = { href, target: "_blank", textContent: "Sign in again in a new tab" };
      line.append(" ", Object.assign(document.createElement("a"), link));
    }
  },
};

window.dash_clientside = { ...window.dash_clientside, ime: {} };
