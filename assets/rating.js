// The rater's page: moving between cases, and the rater's own estimates.
{
  const { h } = ime;
  const go = (url) => dash_clientside.ime.navigate({ url, once: Math.random() });

  // `bars` says which features had an answer when the page was drawn.
  function isEveryBarAnswered(bars, laterAnswers) {
    const changes = laterAnswers.map(({ feature, verdict }) => [feature, verdict !== "withdrawn"]);
    return Object.values({ ...bars, ...Object.fromEntries(changes) }).every(Boolean);
  }

  // Leaves only once this case's answers are saved, so that the next page counts them.
  ime.CaseSteps = function CaseSteps({ title, number, previous, next, urls, case: about, revision, ...progress }) {
    const answers = ime.useOutbox(urls.answers, about, revision);
    const estimates = ime.useOutbox(urls.estimates, about, revision);
    const isEstimated = !progress.estimateLeft || estimates.saved.some(({ moment }) => moment === "after");
    const isFinished = about !== null && isEstimated && isEveryBarAnswered(progress.bars, answers.saved);
    const done = progress.done.map((isDone, place) => (place + 1 === number ? isFinished : isDone));
    const unsaved = answers.pending.length + estimates.pending.length > 0;
    const refused = answers.refused ?? estimates.refused;

    // Without a case, the URL means the first unfinished one, so reload and Back would move on.
    React.useEffect(() => {
      if (location.pathname === "/rate" && !location.search) history.replaceState(null, "", `?case=${number}`);
    }, []);

    const [wanted, setWanted] = React.useState(null);
    const leaveFor = (url) => {
      if (ime.outbox.flushDrafts()) document.getElementById("estimate-after").focus(); // it says what is wrong
      else setWanted({ url, refusedBefore: refused });
    };
    React.useEffect(() => {
      if (!wanted || unsaved) return;
      setWanted(null);
      if (refused && refused !== wanted.refusedBefore) return; // the rater must see that first
      go(wanted.url);
      window.scrollTo(0, 0);
    }, [wanted, unsaved]);
    ime.useKeys({ arrowleft: () => leaveFor(previous), arrowright: () => leaveFor(next) });

    const step = (url, text, style) =>
      h("button", { className: `button ${style}`, onClick: () => leaveFor(url) }, text);
    const finished = done.filter(Boolean).length;
    const pip = (isDone, place) =>
      h("i", { key: place, className: `${isDone ? "done" : ""} ${place + 1 === number ? "here" : ""}` });
    return h(
      "div",
      { className: "steps" },
      h("div", null, h("h1", null, `Case ${number} of ${done.length}`), h("p", { className: "note" }, title)),
      h(
        "div",
        { className: "so-far" },
        h("div", { className: `pips ${done.length > 60 ? "many" : ""}`, "aria-hidden": true }, done.map(pip)),
        h("p", { className: "note", role: "status" }, wanted && unsaved ? "Saving before moving on…" : `${finished} of ${done.length} finished`),
      ),
      h("div", { className: "actions" }, step(previous, "‹ Previous", ""), step(next, number < done.length ? "Next ›" : "Finish", "primary")),
    );
  };

  const readPercent = (text) => {
    const written = text.trim().replace(/\s*%$/, "").replace(",", ".");
    if (!/^\d+(\.\d+)?$/.test(written) || Number(written) > 100) return { problem: "Give a number from 0 to 100." };
    const percent = Number(written);
    // 0.4 may be meant as 40%, and the first estimate cannot be corrected afterwards.
    const isAmbiguous = percent > 0 && percent < 1 && !text.includes("%");
    if (isAmbiguous) return { problem: `Give a whole number, such as 40 for 40 in 100, or write ${percent}% for less than 1 in 100.` };
    return { percent };
  };

  const formatPercent = (percent) => (percent === null ? "" : `${percent}${percent > 0 && percent < 1 ? "%" : ""}`);

  // `before` is locked by its button. `after` saves itself, once no bar is left to answer.
  ime.OwnEstimate = function OwnEstimate({ moment, question, percent, bars, revision, urls, case: about }) {
    const outbox = ime.useOutbox(urls.estimates, about, revision);
    const answers = ime.useOutbox(urls.answers, about, revision);
    const isEnabled = isEveryBarAnswered(bars, [...answers.saved, ...answers.pending]); // they are sent first
    const confirmed = outbox.saved.findLast((estimate) => estimate.moment === moment);
    const saved = confirmed?.percent ?? percent;
    const latest = outbox.pending.findLast((estimate) => estimate.moment === moment)?.percent ?? saved;
    const [draft, setDraft] = React.useState(null); // the text that is typed but not yet queued
    const draftRef = React.useRef(null); // the same, for a blur and a click that share one render
    const setText = (value) => setDraft((draftRef.current = value));
    const text = draft ?? formatPercent(latest);
    const [problem, setProblem] = React.useState(null);
    const locks = moment === "before";
    const isPreview = about === null;

    React.useEffect(() => {
      if (locks && confirmed) go(location.pathname + location.search);
    }, [confirmed]);

    // A digit starts the estimate from anywhere on the page, and Enter gives the other keys back.
    const box = React.useRef();
    const startWith = (digit) => () => {
      setText(digit);
      box.current.focus();
    };
    ime.useKeys(!isEnabled ? {} : Object.fromEntries([..."0123456789"].map((digit) => [digit, startWith(digit)])));
    function onKeyDown(event) {
      if (locks || event.key !== "Enter") return;
      event.preventDefault();
      box.current.blur();
    }

    // Returns whether `value` is valid.
    function submitText(value) {
      const parsed = readPercent(value);
      setProblem(parsed.problem);
      if (parsed.problem || isPreview) return !parsed.problem;
      if (parsed.percent !== latest || outbox.refused) outbox.send({ moment, percent: parsed.percent });
      setText(null);
      return true;
    }

    function onSubmit(event) {
      event.preventDefault();
      submitText(text);
    }

    // An emptied box goes back to the saved estimate.
    function saveDraft() {
      if (locks || !isEnabled || draftRef.current === null) return true;
      if (draftRef.current.trim()) return submitText(draftRef.current);
      setText(null);
      setProblem(null);
      return true;
    }
    ime.outbox.useDraft(saveDraft);

    function status() {
      if (problem || outbox.failed) return ["failed", `Not saved${problem ? `. ${problem}` : ""}`];
      if (outbox.pending.length) return ["", "Saving…"];
      if (!isEnabled) return ["", "Answer every bar first."];
      if (isPreview) return ["", "Preview only"];
      return saved !== null && draft === null ? ["saved", "Saved"] : ["", ""];
    }
    const [state, word] = status();
    const id = `estimate-${moment}`;
    return h(
      "form",
      { className: "own-estimate", onSubmit },
      h("label", { htmlFor: id }, question),
      h("input", {
        id,
        ref: box,
        onKeyDown,
        value: text,
        inputMode: "decimal",
        autoComplete: "off",
        autoFocus: locks && !isPreview,
        disabled: !isEnabled,
        onChange: ({ target }) => setText(target.value),
        onBlur: saveDraft,
        "aria-invalid": Boolean(problem),
        "aria-describedby": `${id}-status`,
      }),
      "in 100",
      h("button", { className: `button ${locks ? "primary" : ""}`, disabled: !isEnabled }, locks ? "Lock and show the model" : "Save"),
      h("span", { id: `${id}-status`, role: "status", className: `note ${state}` }, word),
    );
  };
}
