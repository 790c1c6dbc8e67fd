// The evaluation panel: Agree, Disagree or Cannot judge beside each bar.
{
  const { h } = ime;
  const VERDICTS = [
    { verdict: "agree", name: "Agree", text: "✓ Agree", key: "a" },
    { verdict: "disagree", name: "Disagree", text: "✕ Disagree", key: "d" },
    { verdict: "cannot_judge", name: "Cannot judge", text: "?", key: "c" },
  ];
  const REASONS = { direction: "Wrong direction", too_large: "Too large", too_small: "Too small" };
  const MAX_COMMENT_LENGTH = 2000; // as in dashboard/studies/answers.py

  // Each feature's last verdict, with the reason and comment of its last disagreement.
  function replayAnswers(drawnAnswers, laterAnswers) {
    const states = new Map(Object.entries(drawnAnswers));
    for (const answer of laterAnswers) {
      const previous = answer.verdict === "disagree" ? null : states.get(answer.feature);
      states.set(answer.feature, { ...(previous ?? answer), verdict: answer.verdict });
    }
    return states;
  }

  const isAnswered = (state) => state !== undefined && state.verdict !== "withdrawn";

  // What the server has confirmed for this case, overlaid with what is still on its way.
  function useAnswers({ answers, revision, saveUrl, case: about }) {
    const { saved, pending, failed, send } = ime.useOutbox(saveUrl, about, revision);
    const [previewed, setPreviewed] = React.useState([]);
    const confirmed = replayAnswers(answers, [...saved, ...previewed]);
    const states = replayAnswers(answers, [...saved, ...previewed, ...pending]);

    function submitAnswer(feature, verdict, changes) {
      const details = verdict === "disagree" ? { ...states.get(feature), ...changes } : {};
      const { reason = null, comment = "" } = details;
      const answer = { feature, verdict, reason, comment, request_id: ime.createRandomId() };
      if (saveUrl) send(answer);
      else setPreviewed((earlier) => [...earlier, answer]);
    }

    const answeredCount = [...confirmed.values()].filter(isAnswered).length;
    return { states, answeredCount, hasSaved: confirmed.size > 0, isSaving: pending.length > 0, failed, submitAnswer };
  }

  // The "Why?" box of one disagreement. While it is open, every character typed goes into the comment.
  function Reasons({ row, state, trigger, onType, onSave, onClose }) {
    const input = React.useRef();
    React.useLayoutEffect(() => {
      if (!trigger.isTouch) input.current.focus({ preventScroll: true }); // an on-screen keyboard would hide the bars
      const box = input.current.parentNode;
      const isFixed = getComputedStyle(box).position === "fixed"; // on a phone; its row must not be under it
      (isFixed ? box.parentNode : box).scrollIntoView({ block: "nearest" });
    }, [trigger]);

    ime.useWindowListener("pointerdown", ({ target }) => !target.closest(".answer.asking") && onClose());
    ime.useWindowListener("keydown", ({ key, target, ctrlKey, metaKey, isComposing, defaultPrevented }) => {
      if (ctrlKey || metaKey || isComposing || defaultPrevented) return;
      if (key === "Escape") return onClose();
      const pressesButton = key === " " && target.matches("button:not(.disagree)");
      if (key.length === 1 && !pressesButton && !target.closest("input, textarea")) input.current.focus();
    });

    function onKeyDown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.nativeEvent.isComposing || !(step || event.key === "Enter")) return;
      event.preventDefault(); // or Enter would press the button that gets the focus
      if (!step) return onClose();
      const reasons = [null, ...Object.keys(REASONS)];
      if (!event.repeat) onSave({ reason: reasons.at((reasons.indexOf(state.reason) + step) % reasons.length) });
    }

    const renderChip = ([reason, text]) => {
      const isPressed = state.reason === reason;
      const onClick = ({ detail }) => detail <= 1 && onSave({ reason: isPressed ? null : reason }); // not a double click's second
      const onMouseDown = (event) => event.preventDefault(); // the comment keeps the focus
      return h("button", { key: reason, "aria-pressed": isPressed, onClick, onMouseDown }, text);
    };
    return h(
      "div",
      { className: "reasons", role: "group", "aria-label": `Why you disagree: ${row.name}` },
      h("p", null, "Why do you disagree with ", h("b", null, row.name), "?"),
      h("small", { className: "keys" }, h("kbd", null, "↑ ↓"), " reason ", h("kbd", null, "Enter"), " done"),
      Object.entries(REASONS).map(renderChip),
      h("input", {
        ref: input,
        "aria-label": "Comment",
        placeholder: "Comment…",
        enterKeyHint: "done",
        autoComplete: "off",
        maxLength: MAX_COMMENT_LENGTH,
        defaultValue: state.comment,
        onInput: ({ target }) => onType(target.value),
        onBlur: () => onSave(),
        onKeyDown,
      }),
      h("button", { "aria-label": "Done", title: "Done", onClick: onClose }, "✓"),
    );
  }

  function Panel(props) {
    const { id, rows, rowHeight, saveUrl, shortcuts } = props;
    const { states, answeredCount, hasSaved, isSaving, failed, submitAnswer } = useAnswers(props);
    const [editor, setEditor] = React.useState(null); // {feature, isTouch} while a "Why?" is open
    const draft = React.useRef(null); // the comment that is typed but not yet queued
    const [isTyping, setIsTyping] = React.useState(false);
    const ratedRows = rows.filter((row) => row.rated);
    const clampIndex = (index) => Math.min(Math.max(index, 0), ratedRows.length - 1);
    const [cursor, setCursor] = React.useState(() => ratedRows.findIndex((row) => !isAnswered(states.get(row.feature))));
    const cursorRow = shortcuts ? ratedRows[clampIndex(cursor)] : null; // the bar that a key would answer

    // Queues the typed comment, if it has changed, together with any other `changes`.
    function saveDetails(changes) {
      const comment = draft.current?.trim();
      const isChanged = comment !== undefined && comment !== states.get(editor.feature)?.comment;
      draft.current = null;
      setIsTyping(false);
      if (isChanged || changes) submitAnswer(editor.feature, "disagree", { ...(isChanged && { comment }), ...changes });
    }
    ime.outbox.useDraft(saveDetails);

    function onType(text) {
      draft.current = text;
      setIsTyping(true);
    }

    function closeEditor() {
      saveDetails();
      document.querySelector(".reasons:focus-within")?.parentNode.querySelector(".disagree").focus({ preventScroll: true });
      setEditor(null);
    }

    function setVerdict(row, verdict, event) {
      if (!row || (verdict === "withdrawn" && !isAnswered(states.get(row.feature)))) return;
      saveDetails();
      const isRepeat = event?.detail > 1 && verdict === states.get(row.feature)?.verdict; // a double click
      if (!isRepeat) submitAnswer(row.feature, verdict);
      const isTouch = event?.nativeEvent.pointerType === "touch";
      // Rendered at once, so that the very next key press finds the comment box.
      ReactDOM.flushSync(() => {
        setEditor(verdict === "disagree" ? { feature: row.feature, isTouch } : null);
        setCursor(clampIndex(ratedRows.indexOf(row) + (verdict === "withdrawn" ? 0 : 1)));
      });
    }

    const keyActions = {
      arrowdown: () => setCursor(clampIndex(clampIndex(cursor) + 1)),
      arrowup: () => setCursor(clampIndex(cursor - 1)),
      w: () => setVerdict(cursorRow, "withdrawn"),
      ...Object.fromEntries(VERDICTS.map(({ key, verdict }) => [key, () => setVerdict(cursorRow, verdict)])),
    };
    const revealCursor = () => document.querySelector(".answer.next")?.scrollIntoView({ block: "nearest" });
    ime.useKeys(shortcuts ? keyActions : {}, () => requestAnimationFrame(revealCursor));

    function renderRow(row) {
      const state = states.get(row.feature);
      // It stays open if the answer is refused, so that the rest of a comment never turns into shortcuts.
      const isEditing = editor?.feature === row.feature;
      const renderVerdict = ({ verdict, name, text }) => {
        const isPressed = state?.verdict === verdict;
        const details = isPressed && verdict === "disagree" ? [REASONS[state.reason], state.comment].filter(Boolean).join(": ") : "";
        const attributes = { "aria-label": `${name}: ${row.name}`, "aria-pressed": isPressed, title: details || name };
        const className = `button ${verdict} ${details ? "explained" : ""}`;
        return h("button", { key: verdict, className, onClick: (event) => setVerdict(row, verdict, event), ...attributes }, text);
      };
      const withdrawProps = {
        className: "button withdraw",
        "aria-label": `Withdraw the answer: ${row.name}`,
        title: "Withdraw the answer",
        disabled: !isAnswered(state),
        onClick: ({ currentTarget }) => {
          currentTarget.parentNode.querySelector(".agree").focus({ preventScroll: true }); // this button disappears
          setVerdict(row, "withdrawn");
        },
      };
      const editorProps = { row, state: state ?? { reason: null }, trigger: editor, onType, onSave: saveDetails, onClose: closeEditor };
      const className = `answer ${isEditing ? "asking" : ""} ${row === cursorRow ? "next" : ""}`;
      return h(
        "div",
        { key: row.feature, className },
        row.rated ? VERDICTS.map(renderVerdict) : h("span", { className: "note" }, "Not rated"),
        row.rated && h("button", withdrawProps, "↺"),
        isEditing && h(Reasons, editorProps),
      );
    }

    function getStatus() {
      if (!saveUrl) return ["", "Preview only"];
      if (failed) return ["failed", "Not saved"];
      if (isSaving) return ["", "Saving…"];
      if (isTyping) return ["", "Enter saves it"];
      return hasSaved ? ["saved", "Saved"] : ["", ""];
    }
    const [statusClass, statusText] = getStatus();

    return h(
      "div",
      { id, className: "evaluation no-print", style: { "--row": `${rowHeight}px` } },
      h(
        "div",
        { className: "summary" },
        h("h2", null, "Your evaluation"),
        h(
          "p",
          { className: "note" },
          `Direction and size · ${answeredCount} of ${ratedRows.length}${statusText && " · "}`,
          h("span", { id: "save-status", role: "status", className: statusClass }, statusText),
        ),
      ),
      h("div", { className: "answers" }, rows.map(renderRow)),
    );
  }

  // Keyed by its case, so that no answer ever carries over to other values.
  ime.EvaluationPanel = function EvaluationPanel(props) {
    return h(Panel, { ...props, key: ime.outbox.buildKey(props.saveUrl, props.case) });
  };
}
