// Edits an ImportMapping. dashboard/components/mapping_editor.py documents the contract with a page.
{
  const { h } = ime;
  const PAGE_SIZE = 8;
  const MAX_EAGER_OPTIONS = 200; // a longer menu is filled when it is first used
  const MAX_LISTED_HEADERS = 20;
  const MAX_RESENDS = 3;
  const EMPTY_MAPPING = { matches: {}, id_column: null, values: {}, units: {}, encoding: null, sheet: null, dictionary: {} };

  // A page may replace the editor while decisions are in flight, so their state lives here, by upload.
  const sessions = new Map();
  function getSession(key) {
    const initial = { isPending: false, unanswered: [], resendCount: 0, isOpen: {}, rows: new Map(), views: new Map(), hashes: new Set(), saved: new Map() };
    if (!sessions.has(key)) sessions.set(key, initial);
    return sessions.get(key);
  }

  // Takes the mapping that the page read the file with. It replaces the user's latest one only if it
  // came from elsewhere, such as the Back button, and is not a late answer to an earlier decision.
  function receiveMapping(session, applied) {
    const isAnswer = session.unanswered.some((sent) => isEqual(sent, applied));
    const isOutdated = !isEqual(applied, session.mapping) && (isAnswer || session.isPending) && session.resendCount++ < MAX_RESENDS;
    session.unanswered = session.unanswered.filter((sent) => !isEqual(sent, applied));
    Object.assign(session, { applied, isPending: isOutdated, mapping: isOutdated ? session.mapping : applied });
  }

  // A redrawn page would otherwise drop the focus, and close a menu that the user has just opened.
  function useRetainedFocus(session, root) {
    React.useLayoutEffect(() => {
      const controls = [...(root.current?.querySelectorAll("[aria-label]") ?? [])];
      const control = controls.find((element) => element.ariaLabel === session.focus?.label);
      control?.focus({ preventScroll: true });
      if (control && session.focus.isOpen && navigator.userActivation?.isActive) control.showPicker?.();
      return () => {
        const focused = document.activeElement;
        const isOpen = CSS.supports("selector(:open)") && focused.matches("select:open");
        session.focus = root.current?.contains(focused) ? { label: focused.ariaLabel, isOpen } : null;
      };
    }, []);
  }

  // Keys are cell texts and headers, which may be "constructor" or "__proto__".
  const getOwn = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);
  const setEntries = (object, entries) =>
    Object.fromEntries([...new Map([...Object.entries(object ?? {}), ...entries])].filter(([, value]) => value !== undefined));
  const sortKeys = (_, value) =>
    value && typeof value === "object" && !Array.isArray(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  const isEqual = (a, b) => JSON.stringify(a, sortKeys) === JSON.stringify(b, sortKeys);
  const formatCount = (count, noun) => `${count.toLocaleString("en-GB")} ${noun}${count === 1 ? "" : "s"}`;
  const formatList = (texts) =>
    texts.slice(0, MAX_LISTED_HEADERS).join(", ") + (texts.length > MAX_LISTED_HEADERS ? ` and ${texts.length - MAX_LISTED_HEADERS} more` : "");
  const formatUnit = (unit) => (unit === "fraction" ? "fraction (0.9 is 90%)" : unit);

  // `options` are [value, text] pairs, where a value may be null or undefined.
  function Menu({ label, value, options, onSelect, needsAnswer }) {
    const [isFilled, setFilled] = React.useState(false);
    const selectedIndex = Math.max(0, options.findIndex(([candidate]) => candidate === value));
    const isListed = (index) => isFilled || index < MAX_EAGER_OPTIONS || index === selectedIndex;
    return h(
      "select",
      {
        "aria-label": label,
        className: needsAnswer ? "needs-answer" : "",
        value: selectedIndex,
        onFocus: () => setFilled(true),
        onPointerEnter: () => setFilled(true),
        onChange: ({ target }) => onSelect(options[target.value][0]),
      },
      options.map(([, text], index) => isListed(index) && h("option", { key: index, value: index }, text)),
    );
  }

  function NumberEntry({ label, onEnter }) {
    function submitNumber({ target }) {
      if (target.value === "") return;
      onEnter(target.value);
      target.value = "";
    }
    const onKeyDown = (event) => event.key === "Enter" && submitNumber(event);
    return h("input", { type: "number", step: "any", placeholder: "or a number", "aria-label": label, onBlur: submitNumber, onKeyDown });
  }

  const Setting = ({ title, ...menu }) => h("label", { className: "setting" }, h("span", null, title ?? menu.label), h(Menu, menu));

  const Disclosure = ({ session, name, title, remark, children }) =>
    h("details", { open: Boolean(session.isOpen[name]), onToggle: ({ target, currentTarget }) => target === currentTarget && (session.isOpen[name] = target.open) }, h("summary", null, title, remark && h("span", { className: "note" }, ` ${remark}`)), children);

  // The rows of a field: every value that was ever unread or mapped, in the order first seen.
  function listRows(session, field, columns, mapping) {
    const rows = session.rows.get(field.name) ?? new Map();
    const unread = new Map();
    for (const value of columns.flatMap((column) => column.values)) {
      unread.set(value.text, { ...value, count: value.count + (unread.get(value.text)?.count ?? 0) });
    }
    for (const [text, value] of unread) rows.set(text, value.count);
    const levels = getOwn(mapping.values, field.name);
    for (const text of Object.keys(levels ?? {})) if (!rows.has(text)) rows.set(text, null);
    session.rows.set(field.name, rows);
    const hasUnit = getOwn(mapping.units, field.name) !== undefined;
    return [...rows]
      .map(([text, count]) => ({ text, count, cause: unread.get(text)?.cause.trim(), level: getOwn(levels, text) }))
      .filter((row) => row.cause || row.level !== undefined || !hasUnit);
  }

  function ValueTable({ session, field, columns, headers, rows, mapping, update }) {
    const [view, setView] = React.useState(session.views.get(field.name) ?? { search: "", limit: PAGE_SIZE });
    function changeView(changes) {
      session.views.set(field.name, { ...view, ...changes });
      setView({ ...view, ...changes });
    }
    const mapValues = (texts, level) =>
      update((current) => {
        const levels = setEntries(getOwn(current.values, field.name), texts.map((text) => [text, level]));
        return { values: setEntries(current.values, [[field.name, Object.keys(levels).length ? levels : undefined]]) };
      });

    const levelOptions = [...field.levels.map((level) => [level, level]), [null, "Unknown"]];
    const matching = rows.filter((row) => row.text.toLowerCase().includes(view.search.trim().toLowerCase()));
    const undecided = matching.filter((row) => row.cause && row.level === undefined);
    const visible = matching.slice(0, view.limit);
    const unit = getOwn(mapping.units, field.name);
    const units = unit === undefined ? [...new Set(columns.flatMap((column) => column.units))] : [...new Set([...field.units, unit])];
    const unlistedCount = columns.reduce((sum, column) => sum + column.valueCount - column.values.length, 0);

    const renderRow = ({ text, count, cause, level }, index) =>
      h(
        "tr",
        { key: text },
        h("th", { scope: "row" }, text === "" ? h("i", null, "empty") : text),
        h("td", { className: "count" }, count === null ? "" : formatCount(count, "row")),
        h(
          "td",
          null,
          h(Menu, {
            label: `${field.label}: ${text}`,
            value: level,
            needsAnswer: cause && level === undefined,
            options: [
              [undefined, level !== undefined ? "Undo" : cause ? "Choose…" : "Read as usual"],
              ...(level && !field.levels.includes(level) ? [[level, level]] : []),
              ...levelOptions,
            ],
            onSelect: (selected) => mapValues([text], selected),
          }),
          field.takesNumbers && h(NumberEntry, { label: `Number for ${field.label}: ${text}`, onEnter: (number) => mapValues([text], number) }),
        ),
        h("td", { className: "note cause" }, level === undefined && cause && cause !== visible[index - 1]?.cause && `It ${cause}`),
      );

    return h(
      "section",
      { className: "mapped-column", "aria-label": `Values of ${field.label}` },
      h(
        "div",
        { className: "head" },
        h("h3", null, field.label, headers.length > 0 && h("span", { className: "note" }, ` column ${headers.map((text) => `“${text}”`).join(", ")}`)),
        rows.length > PAGE_SIZE &&
          h("input", {
            type: "search",
            placeholder: `Search ${formatCount(rows.length, "value")}`,
            "aria-label": `Search the values of ${field.label}`,
            value: view.search,
            onChange: ({ target }) => changeView({ search: target.value, limit: PAGE_SIZE }),
          }),
      ),
      units.length > 0 &&
        h(Setting, {
          title: "The column's unit",
          label: `Unit of ${field.label}`,
          value: unit,
          needsAnswer: unit === undefined && undecided.length > 0,
          options: [[undefined, unit === undefined ? "Choose…" : "Undo"], ...units.map((name) => [name, formatUnit(name)])],
          onSelect: (selected) => update((current) => ({ units: setEntries(current.units, [[field.name, selected]]) })),
        }),
      visible.length > 0 && h("table", null, h("tbody", null, visible.map(renderRow))),
      h(
        "div",
        { className: "actions" },
        matching.length > visible.length &&
          h("button", { className: "link", onClick: () => changeView({ limit: 5 * view.limit }) }, `Show more (${formatCount(matching.length - visible.length, "value")})`),
        undecided.length > 2 &&
          h(Menu, {
            label: `All remaining values of ${field.label}`,
            options: [[undefined, `Map all ${undecided.length.toLocaleString("en-GB")} ${view.search ? "found" : "remaining"} to…`], ...levelOptions],
            onSelect: (selected) => mapValues(undecided.map((row) => row.text), selected),
          }),
        rows.filter((row) => row.level !== undefined).length > 2 &&
          h("button", { className: "link", "aria-label": `Undo all values of ${field.label}`, onClick: () => mapValues(rows.map((row) => row.text), undefined) }, "Undo all"),
        unlistedCount > 0 && h("span", { className: "note" }, `${formatCount(unlistedCount, "rarer value")} will be listed as these are mapped.`),
      ),
    );
  }

  // The headers that hold `field`: as the server read them, corrected by decisions still in flight.
  function listMatchedHeaders(field, { headers, matches }, mapping) {
    const selected = headers.filter((header) => getOwn(mapping.matches, header) === field.name);
    const detected = Object.keys(matches).filter((header) => matches[header] === field.name && getOwn(mapping.matches, header) === undefined);
    return [...new Set(field.isScope || !selected.length ? [...detected, ...selected] : selected)];
  }

  function ColumnMenu({ field, matchedHeaders, headers, update, label }) {
    const isConflict = matchedHeaders.length > 1;
    const ordered = isConflict ? [...new Set([...matchedHeaders, ...headers])] : headers;
    const selectHeader = (header) =>
      update((current) => {
        const released = matchedHeaders.map((previous) => [previous, null]);
        return { matches: setEntries(current.matches, header === null ? released : [...released, [header, field.name]]) };
      });
    return h(Setting, {
      title: field.label,
      label: label ?? `Column for ${field.label}`,
      value: isConflict ? undefined : (matchedHeaders[0] ?? null),
      needsAnswer: isConflict || (!matchedHeaders.length && !field.isScope),
      options: [...(isConflict ? [[undefined, `Choose one of ${matchedHeaders.length}…`]] : []), [null, "No column"], ...ordered.map((header) => [header, header])],
      onSelect: selectHeader,
    });
  }

  function ColumnSettings({ props, session, mapping, update, ignored }) {
    const { headers } = props;
    const fields = props.canMatchColumns ? props.fields : [];
    const renderField = (field) => h(ColumnMenu, { key: field.name, field, headers, update, matchedHeaders: listMatchedHeaders(field, props, mapping) });
    const renderCriterion = (field) => {
      const matched = listMatchedHeaders(field, props, mapping);
      const renderMenu = (header, index) =>
        h(ColumnMenu, { key: `${field.name} ${index}`, field, headers, update, matchedHeaders: [header], label: `Column ${index + 1} for ${field.label}` });
      if (field.isOptional && !matched.length) return [];
      return matched.length > 1 ? matched.map(renderMenu) : renderField(field);
    };
    const criteria = fields.filter((field) => field.isScope);
    const checkedCount = criteria.flatMap((field) => listMatchedHeaders(field, props, mapping)).length;
    return h(
      "div",
      { className: "stack" },
      h(
        "div",
        { className: "settings" },
        h(Setting, {
          label: "Id column",
          value: mapping.id_column ?? props.idColumn ?? "",
          options: [["", "No column"], ...headers.map((header) => [header, header])],
          onSelect: (header) => update(() => ({ id_column: header })),
        }),
        fields.filter((field) => !field.isScope).map(renderField),
      ),
      fields.length > 0 && ignored.length > 0 && h("p", { className: "note" }, `Ignored: ${formatList(ignored)}.`),
      criteria.length > 0 &&
        h(
          Disclosure,
          { session, name: "scope", title: `Checked for patients whom the model is not for: ${formatCount(checkedCount, "column")}` },
          h("div", { className: "settings" }, criteria.flatMap(renderCriterion)),
        ),
      h(DictionarySetting, { props, mapping, update }),
    );
  }

  function FileSettings({ props, mapping, update }) {
    const { encodings, sheets } = props;
    const encoding = mapping.encoding ?? props.encoding;
    const encodingOptions = Object.entries(encoding && !getOwn(encodings, encoding) ? { [encoding]: encoding, ...encodings } : encodings);
    const sheetOptions = [...new Set([...sheets, mapping.sheet ?? sheets[0]])].map((name) => [name, name]);
    if (!encoding && sheets.length < 2 && !mapping.sheet) return null;
    return h(
      "div",
      { className: "settings" },
      encoding && h(Setting, { label: "Encoding", value: encoding, options: [[null, "Detect"], ...encodingOptions], onSelect: (name) => update(() => ({ encoding: name })) }),
      (sheets.length > 1 || mapping.sheet) &&
        h(Setting, { label: "Sheet", value: mapping.sheet ?? props.sheet, options: [[null, "Detect"], ...sheetOptions], onSelect: (name) => update(() => ({ sheet: name })) }),
    );
  }

  async function postJson(url, body) {
    const response = await ime.post(url, body).catch(() => null);
    if (!response?.ok) throw new Error(await ime.failure(response));
    return response.json();
  }

  function DictionarySetting({ props, mapping, update }) {
    const [error, setError] = React.useState("");
    async function loadDictionary({ file }) {
      try {
        if (file.error) throw new Error(file.error);
        const variables = await postJson("/mappings/dictionary", { token: file.token });
        const described = Object.entries(variables).filter(([name]) => props.headers.includes(name));
        if (!described.length) throw new Error(`${file.name} describes none of this file's columns. It needs the export with raw data, not with labels.`);
        setError("");
        update(() => ({ dictionary: Object.fromEntries(described) }));
      } catch (failure) {
        setError(failure.message);
      }
    }
    const variableCount = Object.keys(mapping.dictionary).length;
    return h(
      React.Fragment,
      null,
      variableCount > 0
        ? h("p", null, `A REDCap dictionary is in use for ${formatCount(variableCount, "column")}. `, h("button", { className: "link", onClick: () => update(() => ({ dictionary: {} })) }, "Remove the dictionary"))
        : h(ime.FileDrop, { id: `${props.id}-dictionary`, hint: "A REDCap data dictionary, to read a raw export's codes", limit: props.uploadLimit, setProps: loadDictionary }),
      error && h("div", { className: "alert error", role: "alert" }, error),
    );
  }

  function SavedMappings({ props, session, mapping, update }) {
    const [name, setName] = React.useState(session.name ?? "");
    const [status, setStatus] = React.useState({});
    const [deleting, setDeleting] = React.useState(null);
    const isBusy = React.useRef(false);
    async function sendRequest(url, body, onSuccess) {
      if (isBusy.current) return;
      isBusy.current = true;
      await postJson(url, body).then(
        (response) => setStatus({ text: onSuccess(response) }),
        (failure) => setStatus({ error: failure.message }),
      );
      isBusy.current = false;
    }
    const changeName = (text) => setName((session.name = text));
    function saveMapping(event) {
      event.preventDefault();
      sendRequest("/mappings/save", { name, mapping, header_hashes: [...session.hashes] }, (response) => {
        session.saved.set(response.name, mapping);
        changeName("");
        return `Saved as “${response.name}”. It will be offered for files with these headers.`;
      });
    }
    const deleteMapping = (savedName) =>
      sendRequest("/mappings/delete", { name: savedName }, () => {
        session.saved.set(savedName, undefined);
        setDeleting(null);
        return `Deleted “${savedName}”.`;
      });

    const saved = Object.entries(setEntries(props.saved, session.saved));
    const isSaved = saved.some(([, candidate]) => isEqual(candidate, mapping));
    const hasDecisions = !isEqual(mapping, EMPTY_MAPPING);
    const renderOffer = ([savedName, candidate]) =>
      h(
        "div",
        { key: savedName, className: "actions saved-mapping" },
        h("span", null, "The saved mapping ", h("b", null, savedName), isEqual(candidate, mapping) ? " is in use." : " fits these headers."),
        !isEqual(candidate, mapping) && h("button", { className: "button primary", "aria-label": `Apply ${savedName}`, onClick: () => update(() => candidate) }, "Apply"),
        deleting === savedName
          ? h(
              React.Fragment,
              null,
              h("button", { className: "link", onClick: () => setDeleting(null) }, "Keep"),
              h("button", { className: "button", onClick: () => deleteMapping(savedName) }, "Delete for everyone"),
            )
          : h("button", { className: "link", "aria-label": `Delete ${savedName}`, onClick: () => setDeleting(savedName) }, "Delete"),
      );
    return h(
      React.Fragment,
      null,
      saved.map(renderOffer),
      hasDecisions &&
        h(
          "form",
          { className: "actions", onSubmit: saveMapping },
          !isSaved && h("input", { "aria-label": "Name of the mapping", placeholder: "Name, to use it again", required: true, maxLength: 80, value: name, onChange: ({ target }) => changeName(target.value) }),
          !isSaved && h("button", { className: "button" }, "Save mapping"),
          h("button", { type: "button", className: "link", onClick: () => update(() => EMPTY_MAPPING) }, "Undo all decisions"),
        ),
      status.text && h("p", { className: "note", role: "status" }, status.text),
      status.error && h("div", { className: "alert error", role: "alert" }, status.error),
    );
  }

  ime.MappingEditor = function MappingEditor(props) {
    const { id, applied, fields, headers, unread, setProps } = props;
    const session = getSession(`${id} ${props.upload} ${fields.map((field) => field.name)}`);
    const [, rerender] = React.useReducer((count) => count + 1, 0);
    const root = React.useRef(null);
    if (headers.length) session.hashes.add(props.headerHash);
    if (session.applied !== applied) receiveMapping(session, applied);
    const { mapping } = session;

    function update(computeChanges) {
      const next = { ...session.mapping, ...computeChanges(session.mapping) };
      if (isEqual(next, session.mapping)) return;
      Object.assign(session, { mapping: next, isPending: true, resendCount: 0, unanswered: [...session.unanswered, next] });
      rerender();
      setProps({ value: next });
    }
    React.useEffect(() => {
      if (session.isPending) setProps({ value: session.mapping });
    }, [applied]);
    useRetainedFocus(session, root);

    if (!headers.length && isEqual(mapping, EMPTY_MAPPING)) return null;
    const sections = fields
      .map((field) => {
        const columns = unread.filter((column) => column.field === field.name);
        return { field, columns, rows: listRows(session, field, columns, mapping), headers: listMatchedHeaders(field, props, mapping) };
      })
      .filter(({ field, rows, headers }) => headers.length && (rows.length || getOwn(mapping.units, field.name) !== undefined));
    const undecidedCount = sections.flatMap(({ rows }) => rows).filter((row) => row.cause && row.level === undefined).length;
    const ignored = headers.filter((header) => getOwn(props.matches, header) === undefined && header !== props.idColumn);
    const isUnmatched = (field) => {
      const matchCount = listMatchedHeaders(field, props, mapping).length;
      return !field.isScope && (matchCount > 1 || (matchCount === 0 && ignored.length > 0));
    };
    const needsColumns = props.canMatchColumns && fields.some(isUnmatched);
    if (needsColumns) session.isOpen.columns ??= true;
    const columnDecisionCount = Object.keys(mapping.matches).length + (mapping.id_column !== null) + (Object.keys(mapping.dictionary).length > 0);
    const shared = { props, session, mapping, update };

    return h(
      "div",
      { id, ref: root, className: "card mapping-editor no-print", "aria-busy": session.isPending },
      sections.length > 0 &&
        h(
          "div",
          { className: "head" },
          h("h2", null, "What do these values mean?"),
          h("span", { className: "note", role: "status" }, session.isPending ? "Reading the file again…" : undecidedCount ? `${formatCount(undecidedCount, "value")} not read` : "All values are read"),
        ),
      h(FileSettings, shared),
      sections.map((section) => h(ValueTable, { key: section.field.name, ...section, ...shared })),
      h(Disclosure, { session, name: "columns", title: "Columns read from the file", remark: columnDecisionCount > 0 && "with your choices" }, h(ColumnSettings, { ...shared, ignored })),
      h(SavedMappings, shared),
    );
  };
}
