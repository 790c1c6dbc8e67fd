// A cohort's columns, thousands if need be, to search, sort, inspect and tick.
{
  const { h } = ime;
  const PAGE_SIZE = 25;
  const MAX_CHIPS = 9;
  const getOwn = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);
  const formatNumber = (number) => number.toLocaleString("en-GB");

  function Levels({ row }) {
    const [isExpanded, setExpanded] = React.useState(false);
    const levels = isExpanded ? row.levels : row.levels.slice(0, MAX_CHIPS);
    return h(
      "div",
      { className: "level-chips" },
      levels.map((level) => h("span", { key: level, className: "level-chip" }, level)),
      levels.length < row.levels.length
        ? h("button", { className: "link", onClick: () => setExpanded(true) }, `and ${row.levels.length - levels.length} more`)
        : h("span", { className: "note" }, row.unit),
    );
  }

  ime.FeatureTable = function FeatureTable({ id, label, rows, isProposed, canMapValues, toggled: toggledNames, labels, setProps }) {
    const [view, setView] = React.useState({ search: "", sortKey: null, offset: 0 });
    const changeView = (changes) => setView({ ...view, offset: 0, ...changes });
    const matching = React.useMemo(() => {
      const search = view.search.trim().toLowerCase();
      const found = rows.filter((row) => `${row.name} ${row.label ?? ""} ${row.note ?? ""}`.toLowerCase().includes(search));
      return view.sortKey ? found.sort((a, b) => (b[view.sortKey] ?? -1) - (a[view.sortKey] ?? -1)) : found;
    }, [rows, view.search, view.sortKey]);

    const toggled = new Set(toggledNames);
    const isTicked = (row) => toggled.has(row.name) !== isProposed;
    const setTicked = (changedRows, isUsed) => {
      for (const { name } of changedRows) isUsed === isProposed ? toggled.delete(name) : toggled.add(name);
      setProps({ toggled: [...toggled] });
    };
    const mapValues = ({ name }) => {
      dash_clientside.set_props("train-inspected", { data: name });
      document.getElementById("train-mapping-slot").scrollIntoView({ block: "center" });
    };

    const renderName = (row) =>
      row.levels
        ? h("label", null, h("input", { type: "checkbox", checked: isTicked(row), onChange: ({ target }) => setTicked([row], target.checked) }), row.name)
        : h("span", { className: "train-fixed" }, row.name);
    const renderLabel = (row) =>
      h("input", {
        type: "text",
        "aria-label": `Label for ${row.name}`,
        defaultValue: getOwn(labels, row.name) ?? row.label,
        onChange: ({ target }) => setProps({ labels: { ...labels, [row.name]: target.value } }),
      });
    const renderRow = (row) =>
      h(
        "tr",
        { key: row.name },
        h("th", { scope: "row" }, renderName(row)),
        h("td", null, isProposed ? renderLabel(row) : row.note),
        h("td", null, row.levels && h(Levels, { row }), isProposed && row.note && h("p", { className: "train-doubt" }, row.note)),
        h("td", { className: "number", "data-title": "AUC alone" }, row.auc?.toFixed(2)),
        h("td", { className: "number", "data-title": "Unknown" }, row.unknown === undefined ? null : `${row.unknown && Math.max(1, Math.round(100 * row.unknown))}%`),
        h("td", null, canMapValues && row.levels && h("button", { className: "link", "aria-label": `Map values of ${row.name}`, onClick: () => mapValues(row) }, "Map values")),
      );
    const renderSortButton = (text, sortKey) => {
      const isActive = view.sortKey === sortKey;
      const onClick = () => changeView({ sortKey: isActive ? null : sortKey });
      return h("button", { className: "sorts", "aria-label": `Sort ${label} by ${text}`, "aria-pressed": isActive, onClick }, `${text} ${isActive ? "↓" : "↕"}`);
    };
    const renderPageButton = (text, offset) =>
      h("button", { className: "button", disabled: offset < 0 || offset >= matching.length, onClick: () => changeView({ offset }) }, text);

    const visible = matching.slice(view.offset, view.offset + PAGE_SIZE);
    const tickable = matching.filter((row) => row.levels);
    const isAnyTicked = tickable.some(isTicked);
    const headers = ["Column", isProposed ? "Shown as" : "Why", isProposed ? "Used as" : "Would be used as", renderSortButton("AUC alone", "auc"), renderSortButton("Unknown", "unknown")];
    const range = `${formatNumber(view.offset + 1)}–${formatNumber(view.offset + visible.length)} of ${formatNumber(matching.length)}`;
    return h(
      "div",
      { id, className: "long-table train-features" },
      rows.length > PAGE_SIZE / 2 &&
        h(
          "div",
          { className: "actions" },
          h("input", { type: "search", placeholder: "Search", "aria-label": `Search ${label}`, value: view.search, onChange: ({ target }) => changeView({ search: target.value }) }),
          isProposed && tickable.length > 0 &&
            h("button", { className: "link", onClick: () => setTicked(tickable, !isAnyTicked) }, `${isAnyTicked ? "Untick" : "Tick"} all${view.search ? " found" : ""}`),
          h("span", { className: "note", role: "status" }, visible.length ? range : "Nothing found"),
          matching.length > PAGE_SIZE && renderPageButton("‹ Previous", view.offset - PAGE_SIZE),
          matching.length > PAGE_SIZE && renderPageButton("Next ›", view.offset + PAGE_SIZE),
        ),
      visible.length > 0 &&
        h(
          "div",
          { className: "table" },
          h("table", null, h("thead", null, h("tr", null, ...headers.map((header) => h("th", { scope: "col" }, header)), h("td"))), h("tbody", null, visible.map(renderRow))),
        ),
    );
  };
}
