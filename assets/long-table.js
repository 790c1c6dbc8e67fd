// A table of thousands of rows, to search, sort and page through.
{
  const { h } = ime;
  const PAGE = 25;
  const views = new Map(); // by `memory`, so that a list is as it was left on return from a patient
  const collator = new Intl.Collator("en", { numeric: true });

  const textOf = (cell) => String(cell?.text ?? cell ?? "");
  const compare = (a, b) => (a?.size === undefined ? collator.compare(textOf(a), textOf(b)) : b.size - a.size);
  const plain = (text) => text.toLowerCase().replace(/[–−]/g, "-");

  ime.LongTable = function LongTable({ id, label, headers, rows, memory, keys }) {
    const [view, setView] = React.useState(views.get(memory) ?? { search: "", column: null, sign: 1, first: 0 });
    const { search, column, sign, first } = view;
    const change = (changes) => {
      const next = { ...view, first: 0, ...changes };
      if (memory) views.set(memory, next);
      setView(next);
    };

    const indices = React.useMemo(() => {
      const query = plain(search.trim());
      const matches = [...rows.keys()].filter((index) => !query || rows[index].some((cell) => plain(textOf(cell)).includes(query)));
      return column === null ? matches : matches.sort((a, b) => sign * compare(rows[a][column], rows[b][column]));
    }, [rows, search, column, sign]);
    const found = indices.map((index) => rows[index]);
    const isFiltered = found.length < rows.length;
    const isPrinting = ime.usePrinting();

    React.useEffect(() => {
      if (memory) ime.patientStorage.set(memory, { keys: indices.map((index) => keys[index]), isFiltered });
    }, [indices]);

    const heading = (text, place) => {
      const onClick = () => change({ column: place, sign: place === column ? -sign : 1 });
      const mark = place !== column ? "↕" : sign > 0 ? "↓" : "↑";
      const name = { "aria-label": `Sort by ${text}`, "aria-pressed": place === column };
      return h("button", { className: "sorts", onClick, ...name }, text, h("span", { className: "no-print" }, ` ${mark}`));
    };
    const turn = (text, to) =>
      h("button", { className: "button", disabled: to < 0 || to >= found.length, onClick: () => change({ first: to }) }, text);
    const openRow = ({ target }) =>
      !target.closest("a") && getSelection().isCollapsed && target.closest("tr")?.querySelector("a")?.click();

    const shown = isPrinting ? found : found.slice(first, first + PAGE);
    const [from, to, all] = [first + 1, first + shown.length, found.length].map((n) => n.toLocaleString("en-GB"));
    const onChange = ({ target }) => change({ search: target.value });
    return h(
      "div",
      { id, className: "long-table", onClick: openRow },
      h(
        "div",
        { className: "actions no-print" },
        h("input", { type: "search", placeholder: "Search", "aria-label": `Search ${label}`, value: search, onChange }),
        h("span", { className: "note", role: "status" }, shown.length ? `${from}–${to} of ${all}` : "Nothing found"),
        found.length > PAGE && turn("‹ Previous", first - PAGE),
        found.length > PAGE && turn("Next ›", first + PAGE),
      ),
      isFiltered && h("p", { className: "note print-only" }, `The ${all} of ${rows.length.toLocaleString("en-GB")} rows that match “${search.trim()}”.`),
      shown.length > 0 && h(ime.LightTable, { label, headers: headers.map(heading), rows: shown, kind: "" }),
    );
  };
}
