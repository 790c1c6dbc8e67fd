// The state of the training and validation forms. See dashboard/components/form_state.py.
{
  const isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  const STORAGE_KEY = "ime-training-choices";

  // One draft a tab. Storage may be disabled or full, and then the page works without it.
  function loadChoices(draftKey) {
    try {
      const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
      return stored?.draftKey === draftKey ? stored.choices : {};
    } catch {
      return {};
    }
  }

  function saveChoices(draftKey, choices) {
    try {
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ draftKey, choices }));
    } catch {}
  }

  Object.assign(dash_clientside.ime, {
    clearOutput: () => null,

    // A control that is not on the page keeps the value that it last had.
    rememberChoices(draftKey) {
      const { inputs_list: inputs, states_list: [state] } = dash_clientside.callback_context;
      const choices = { ...(state.value ?? loadChoices(draftKey)) };
      for (const input of inputs.slice(1)) {
        if (Array.isArray(input)) {
          if (input.length) choices[input[0].id.type] = Object.fromEntries(input.map(({ id, value }) => [id.value, value]));
        } else if (input.value != null || (input.property === "value" && document.getElementById(input.id))) {
          choices[["toggled", "labels"].includes(input.property) ? `${input.id}.${input.property}` : input.id] = input.value ?? null;
        }
      }
      saveChoices(draftKey, choices);
      return choices;
    },

    // Dash would run rememberChoices only after the form that needs its result is drawn.
    restoreChoices(draftKey) {
      const choices = loadChoices(draftKey);
      dash_clientside.set_props("train-choices", { data: choices });
      return choices["train-mapping"] ?? {};
    },

    // The source is the part of a mapping that decides the table's headers and cells.
    publishMapping(edited, restored, mapping, source) {
      const latest = edited ?? mapping ?? restored;
      if (!latest) throw dash_clientside.PreventUpdate;
      // Without the defaults, a redrawn editor's full mapping is no change from an empty one.
      const next = Object.fromEntries(Object.entries(latest).filter(([, value]) => value !== null && !isEqual(value, {})));
      const nextSource = { encoding: next.encoding, sheet: next.sheet, dictionary: next.dictionary };
      const selectChanged = (value, previous) => (isEqual(value, previous) ? dash_clientside.no_update : value);
      return [selectChanged(next, mapping), selectChanged(nextSource, source)];
    },
  });
}
