// The patient page's result. It is drawn in the same pass as the form, so the two never disagree
// unmarked: what is not for the current state is inert at once, and hidden by the class "stale".
{
  const { h } = ime;

  // From the server's component tree to React elements. Dash's renderer would draw it a moment later.
  function renderTree(node) {
    if (Array.isArray(node)) return h(React.Fragment, null, ...node.map(renderTree));
    if (node === null || typeof node !== "object") return node;
    const { children, ...props } = node.props;
    const type = node.namespace === "dash_html_components" ? node.type.toLowerCase() : window[node.namespace][node.type];
    return h(type, props, renderTree(children ?? null) ?? undefined);
  }

  const Tree = ({ node }) => React.useMemo(() => renderTree(node), [node]);

  const markStale = (isCurrent, className = "") => ({ className: `${className} ${isCurrent ? "" : "stale"}`, inert: !isCurrent });

  // On a narrow screen the form comes first, and would hide the outcome of an upload.
  function revealResultColumn() {
    const column = document.querySelector(".record + .stack");
    if (column.getBoundingClientRect().top > innerHeight / 2) column.scrollIntoView();
  }

  ime.PatientMessage = function PatientMessage() {
    const { source, result, isCurrent } = ime.usePatientState();
    React.useEffect(() => {
      if (source.kind === "file" || source.problems.length) revealResultColumn();
    }, []);
    return h("div", { ...markStale(isCurrent.values), hidden: !result?.message.props.children }, h(Tree, { node: result?.message ?? null }));
  };

  function Who({ links, listPosition }) {
    const { source, result } = ime.usePatientState();
    if (listPosition) return h(ime.ListPosition, listPosition);
    if (source.kind === "form" || result?.is_other_patient) return "From the form";
    if (source.kind === "file") return h(React.Fragment, null, "Record", h("b", null, source.id));
    return h(React.Fragment, null, h("span", { className: "badge" }, "Example"), "A made-up patient", h(Tree, { node: links }));
  }

  function Change() {
    const { source, state, result, isCurrent, restoreRecord } = ime.usePatientState();
    const label = source.kind === "example" && !state.baseline ? "Back to the example" : "Back to the record";
    return h(
      "div",
      { ...markStale(isCurrent.values, "change"), hidden: !result?.change },
      result?.is_what_if && h("span", { className: "badge" }, "What-if"),
      h("span", { id: "patient-change", role: "status" }, result?.change),
      h("button", { id: "patient-back", className: "link", onClick: restoreRecord }, label),
    );
  }

  function UnidentifiedAnswers() {
    const { source, urls, result, isCurrent, repeatRequest } = ime.usePatientState();
    const { count, record_key } = result.unidentified;
    const { saved, pending, send } = ime.useOutbox(urls.assignId, [source.account_id, record_key], -1);
    React.useEffect(() => void (saved.length && repeatRequest()), [saved.length]);
    const text = count === 1 ? "One answer was" : `${count} answers were`;
    const button = { className: "button", disabled: pending.length > 0 || !isCurrent.id, onClick: () => send({ id: result.form.id }) };
    return h(
      "div",
      { className: "alert info no-print", role: "status" },
      `${text} given before this id was. `,
      h("button", button, `Same patient: move ${count === 1 ? "it" : "them"} to ${result.form.id}`),
    );
  }

  // The state is kept, and the page opens on the model's current version.
  const redrawPage = () => dash_clientside.ime.navigate({ url: location.pathname + location.search, once: Math.random() });

  function Pending() {
    const { failure } = ime.usePatientState();
    if (!failure) return h("p", { className: "pending", role: "status" }, "Working out the risk…");
    const retry = !failure.isTransient && h("button", { className: "button", onClick: redrawPage }, "Try again");
    return h("div", { className: "pending" }, h("p", null, `No risk is shown. ${failure.error}`), retry);
  }

  function Cards({ interactionsTitle, orders, views, comparisons }) {
    const { source, state, result, isCurrent, setOptions } = ime.usePatientState();
    const bindOption = (name, options, label) => ({ options, value: state[name], "aria-label": label, onChange: (value) => setOptions({ [name]: value }) });
    const order = { ...bindOption("order", orders, "How many values may interact"), value: Math.min(state.order, orders.at(-1)[0]) };
    const other = bindOption("other", comparisons, "Show it beside");
    if (other.value === source.model) other.value = comparisons[0][0]; // chosen while another model was open
    return h(
      React.Fragment,
      null,
      result.unidentified && h(UnidentifiedAnswers),
      result.notices.length > 0 && h("div", { className: "stack no-print" }, h(Tree, { node: result.notices })),
      // An answer or a report made while a new id is on its way would go under the old one.
      h("div", { id: "patient-main", className: "stack", inert: !isCurrent.id }, h(Tree, { node: result.main })),
      result.interactions &&
        h(
          "section",
          { className: "card interacting" },
          h("div", { className: "head" }, h("h2", null, interactionsTitle), h("div", { className: "aside" }, "Largest first", h("span", { className: "no-print" }, h(ime.Menu, order)))),
          h("div", { id: "patient-interactions", ...markStale(isCurrent.option("order")) }, h(Tree, { node: result.interactions })),
        ),
      result.further &&
        h(
          "section",
          { className: "card further no-print" },
          h("div", { className: "head" }, h(ime.Segments, bindOption("view", views, "Look further")), state.view === "beside" && h(ime.Menu, other)),
          h("div", { id: "patient-further", ...markStale(isCurrent.option("view") && isCurrent.option("other")) }, h(Tree, { node: result.further })),
        ),
    );
  }

  ime.PatientResult = function PatientResult(props) {
    const { result, failure, isCurrent, repeatRequest } = ime.usePatientState();
    const isShown = isCurrent.values && (isCurrent.id || !failure);
    const onClick = ({ target }) => target.closest(".retries") && repeatRequest();
    return h(
      "div",
      { id: "patient-result", className: "stack", "aria-busy": !isShown, onClick },
      h("div", { className: "patient-bar no-print" }, h("div", { className: "who" }, h(Who, props)), h(Change)),
      isShown && failure && !failure.isTransient && h("div", { className: "alert error", role: "alert" }, failure.error),
      !isShown && h(Pending),
      h("div", markStale(isShown, "stack"), result && h(Cards, props)),
    );
  };
}
