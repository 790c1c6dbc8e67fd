// Which rater this tab belongs to, and the way to leave. See dashboard/access/rater_tabs.py.
{
  const { h } = ime;
  const STORAGE_KEY = "ime-rater";

  // A link that has just been opened replaces the tab's earlier rater, even if its entry has expired.
  function consumeEntryCookie() {
    const name = `ime_entry_${location.hash.slice(1)}`;
    sessionStorage.setItem(STORAGE_KEY, ime.getCookie(name) ?? "");
    document.cookie = `${name}=; path=/; max-age=0`;
    history.replaceState(null, "", location.pathname);
  }

  if (location.pathname === "/rate") {
    if (location.hash) consumeEntryCookie();
    ime.raterId = sessionStorage.getItem(STORAGE_KEY);
    if (!ime.raterId) location.replace("/leave");

    // The back/forward cache must not restore this page, since the tab may have a new rater by then.
    window.addEventListener("pagehide", () => (document.body.hidden = true));
    window.addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  // The tab forgets its rater first, so leaving works without a connection too.
  async function leaveStudy() {
    document.body.hidden = true;
    ime.outbox.discardAll();
    sessionStorage.removeItem(STORAGE_KEY);
    await ime.post("/leave", {}).catch(() => null);
    location.replace("/leave");
  }

  ime.LeaveButton = function LeaveButton() {
    const { pendingCount, isStalled, lastRefused } = ime.outbox.useStatus();
    const [request, setRequest] = React.useState(null);

    React.useEffect(() => {
      if (!request || (pendingCount > 0 && !isStalled)) return;
      setRequest(null);
      if (lastRefused && lastRefused !== request.lastRefused) return; // the rater must see that first
      const unsavedCount = pendingCount + request.invalidCount;
      const subject = unsavedCount === 1 ? "An answer is" : `${unsavedCount} answers are`;
      if (!unsavedCount || confirm(`${subject} not saved, and will be lost. Leave anyway?`)) leaveStudy();
    }, [request, pendingCount, isStalled]);

    const onClick = () => setRequest({ lastRefused, invalidCount: ime.outbox.flushDrafts() });
    const title = "Leave the study in this browser. Your link brings you back.";
    return h("button", { id: "leave", className: "button", title, onClick }, request && pendingCount ? "Saving…" : "Leave");
  };
}
