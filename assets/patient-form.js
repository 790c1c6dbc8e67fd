// The patient page's form, and the controls that it shares with the result.
{
  const { h } = ime;
  const MAX_SEGMENT_CHARACTERS = 26; // that fit beside "Unknown", counting five for each gap

  // For both controls, `options` is a list of [value, label].
  ime.Segments = function Segments({ options, value, onChange, ...attributes }) {
    const name = React.useId();
    const renderOption = ([optionValue, label]) =>
      h("label", { key: optionValue }, h("input", { type: "radio", name, checked: optionValue === value, onChange: () => onChange(optionValue) }), label);
    return h("div", { className: "segments", role: "radiogroup", ...attributes }, options.map(renderOption));
  };

  ime.Menu = function Menu({ options, value, onChange, ...attributes }) {
    const index = options.findIndex(([optionValue]) => optionValue === value);
    return h(
      "select",
      { className: "control", value: index, onChange: ({ target }) => onChange(options[target.value][0]), ...attributes },
      index < 0 && h("option", { value: index, disabled: true }, "Choose…"),
      options.map(([, label], optionIndex) => h("option", { key: optionIndex, value: optionIndex }, label)),
    );
  };

  function Field({ field, id, maxLength }) {
    const { form, result, isCurrent, setText } = ime.usePatientState();
    const { name, label, help, unit, levels } = field;
    const value = form?.texts[name] ?? "";
    const error = result?.errors[name];
    const onChange = (text) => setText(name, text);
    const attributes = { id, "aria-invalid": Boolean(error) && isCurrent.text(name), "aria-describedby": `${id}-hint` };

    function renderControl() {
      if (!levels) {
        const input = { className: "control", value, maxLength, placeholder: "Unknown", autoComplete: "off", onChange: ({ target }) => onChange(target.value) };
        return h("div", { className: "with-unit", style: { "--unit-length": unit.length } }, h("input", { ...input, ...attributes }), h("span", null, unit));
      }
      const options = [...levels.map((level) => [level, level]), ["", "Unknown"]];
      const fits = levels.reduce((sum, level) => sum + level.length + 5, 0) <= MAX_SEGMENT_CHARACTERS;
      return h(fits ? ime.Segments : ime.Menu, { options, value, onChange, "aria-label": label, ...attributes });
    }

    const hintClass = `hint ${error ? "error" : ""} ${isCurrent.text(name) ? "" : "stale"}`;
    return h(
      "div",
      { className: "field" },
      h(
        "div",
        { className: "label" },
        h("label", { htmlFor: id }, label),
        levels && unit && h("span", { className: "note" }, unit),
        h("button", { className: "help", "aria-label": help }, "i"),
      ),
      renderControl(),
      h("p", { id: `${id}-hint`, className: hintClass, hidden: Boolean(levels) && !error }, error ?? result?.hints[name]),
    );
  }

  ime.PatientForm = function PatientForm({ fields, maxTextLength, maxIdLength }) {
    const { form, setId } = ime.usePatientState();
    const idInput = { id: "patient-id", className: "control", value: form?.id ?? "", maxLength: maxIdLength, autoComplete: "off", "aria-describedby": "patient-id-hint" };
    return h(
      "fieldset",
      { disabled: !form, "aria-label": "The patient's values" },
      h(
        "div",
        null,
        h("label", { htmlFor: "patient-id" }, "Case id"),
        h("input", { ...idInput, onChange: ({ target }) => setId(target.value) }),
        h("p", { id: "patient-id-hint", className: "hint" }, "Not a name. Your answers go under it."),
      ),
      // By index, since a field's name is a user's text.
      fields.map((field, index) => h(Field, { key: index, field, id: `field-${index}`, maxLength: maxTextLength })),
    );
  };
}
