// Moving between patients, and back to the one that was left.
{
  const { h } = ime;
  const LOCATION_KEY = "location";

  ime.PatientLocation = function PatientLocation({ query, exampleKey, exampleModel }) {
    React.useEffect(() => ime.patientStorage.set(LOCATION_KEY, { query, exampleKey, exampleModel }), [query]);
    return null;
  };

  // The URL of the last patient or list, under `model` unless that is null.
  function buildReturnUrl({ query, exampleKey, exampleModel }, model) {
    const parameters = new URLSearchParams({ ...query, ...(model && { model }) });
    if (exampleKey && model && model !== exampleModel) {
      // An edited example comes along. An untouched one gives way to the other model's own.
      if (ime.patientStorage.get(exampleKey)?.isEdited) parameters.set("example", exampleModel);
      else return `/?${new URLSearchParams({ model })}`;
    }
    return parameters.size ? `/?${parameters}` : "/";
  }

  function returnToPatient(event) {
    const link = event.target.closest(".top a, a.returns-to-patient");
    const last = ime.patientStorage.get(LOCATION_KEY);
    if (link?.pathname !== "/" || !last || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    dash_clientside.ime.navigate({ url: buildReturnUrl(last, new URLSearchParams(link.search).get("model")), once: Math.random() });
  }
  document.addEventListener("click", returnToPatient, { capture: true });

  // Previous and Next follow the list as it was sorted and searched, or else the file's order.
  ime.ListPosition = function ListPosition({ listKey, listUrl, row, rows }) {
    const listed = ime.patientStorage.get(listKey);
    const order = listed?.keys.includes(row) ? listed : { keys: rows };
    const index = order.keys.indexOf(row);
    const renderLink = (href, text) => h(dash_core_components.Link, { href }, text);
    const renderStep = (target, text) => index >= 0 && target in order.keys && renderLink(`${listUrl}&row=${order.keys[target]}`, text);
    const [position, count] = [index + 1, order.keys.length].map((number) => number.toLocaleString("en-GB"));
    return h(
      React.Fragment,
      null,
      renderLink(listUrl, "‹ The list"),
      h("span", null, index < 0 ? `Row ${row}` : `Patient ${position} of ${count}${order.isFiltered ? " found" : ""}`),
      renderStep(index - 1, "Previous"),
      renderStep(index + 1, "Next"),
    );
  };
}
