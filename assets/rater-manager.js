// Inviting a study's raters, and their table. The server cannot give a link twice, so links and
// requests are held outside React, where they outlive any redrawing of the page.
{
  const { h } = ime;
  const COPY_NOW =
    "Copy each link now and send it to its rater alone. Links are not stored, so they are gone once this " +
    "tab is reloaded or closed; if one is lost, make a new one.";

  const linksByFingerprint = new Map();
  const storesByUrl = new Map();

  function createStore(url) {
    const listeners = new Set();
    let state = { names: "", isInviting: false, error: null, rows: null, revision: 0 };
    let lastRequest = Promise.resolve();
    // Kept until its links arrive, so that a retry after a lost response gets the same links.
    let secret = ime.createRandomId();

    function update(changes) {
      state = { ...state, ...changes };
      listeners.forEach((listener) => listener());
    }

    // Returns whether `command` succeeded.
    async function postCommand(command) {
      const response = await ime.post(url, command).catch(() => null);
      const result = response?.ok && (await response.clone().json().catch(() => null));
      if (!result?.rows) {
        update({ error: `${await ime.failure(response?.ok ? null : response)}${response?.status === 400 ? "" : " Try again."}` });
        if (response?.status === 401) ime.banner("request", "Your sign-in has lapsed.", true);
        return false;
      }
      Object.entries(result.links).forEach((entry) => linksByFingerprint.set(...entry));
      update({ error: null, rows: result.rows, revision: ++ime.revision });
      ime.banner("request", null);
      return true;
    }

    // One at a time, so that the last response has the newest rows.
    const sendCommand = (command) => (lastRequest = lastRequest.then(() => postCommand(command)).catch(() => false));

    async function inviteRaters() {
      if (state.isInviting) return;
      update({ isInviting: true });
      const isDone = await sendCommand({ do: "invite", names: state.names, secret });
      if (isDone) secret = ime.createRandomId();
      update({ isInviting: false, ...(isDone && { names: "" }) });
    }

    function subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    }

    return { subscribe, getState: () => state, update, sendCommand, inviteRaters };
  }

  const renderCard = (title, content) =>
    h("section", { className: "card" }, h("div", { className: "head" }, h("h2", null, title)), content);

  function InvitationForm({ store, names, isInviting, note }) {
    return h(
      "div",
      { className: "study-form invitation" },
      h(
        "div",
        null,
        h("label", { htmlFor: "raters-names" }, "Names, one on each line"),
        h("p", { id: "raters-advice", className: "note" }, "Aim for five or more. Names appear in the results."),
        h("textarea", {
          id: "raters-names",
          "aria-describedby": "raters-advice",
          rows: Math.min(Math.max(names.split("\n").length, 2), 12),
          value: names,
          readOnly: isInviting,
          onChange: ({ target }) => store.update({ names: target.value }),
        }),
      ),
      h(
        "div",
        { className: "actions large" },
        h("button", { id: "raters-invite", className: "button primary", disabled: isInviting, onClick: ({ detail }) => detail < 2 && store.inviteRaters() }, "Make links"),
        h("span", { className: "note", role: "status" }, isInviting && "Making the links…"),
      ),
      note && h("p", { className: "note" }, note),
    );
  }

  ime.RaterManager = function RaterManager({ url, headers, rows, revision, canInvite, note }) {
    if (!storesByUrl.has(url)) storesByUrl.set(url, createStore(url));
    const store = storesByUrl.get(url);
    const state = React.useSyncExternalStore(store.subscribe, store.getState);
    React.useEffect(() => () => store.update({ error: null }), [store]);

    const insertLink = (cell) => {
      const link = linksByFingerprint.get(cell?.fingerprint);
      return link ? { copy: link, label: cell.label } : cell;
    };
    const newestRows = (state.revision > revision ? state.rows : rows).map((row) => row.map(insertLink));
    const hasLinks = newestRows.some((row) => row.some((cell) => cell?.copy));
    const setProps = ({ action }) => store.sendCommand(action);
    return h(
      "div",
      { className: "stack" },
      canInvite && renderCard("Invite raters", h(InvitationForm, { ...state, store, note })),
      h(
        "div",
        { id: "raters-message", className: "stack" },
        state.error && h("div", { className: "alert error", role: "alert" }, state.error),
        hasLinks && h("div", { className: "alert warning", role: "status" }, COPY_NOW),
      ),
      renderCard("Raters", h(ime.LightTable, { id: "raters-table", label: "Raters", headers, rows: newestRows, kind: "with-actions", setProps })),
    );
  };
}
