// A table from plain data. dashboard/components/light_table.py makes its cells.
{
  const { h } = ime;
  const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

  function Copyable({ copy, label }) {
    const [copied, setCopied] = React.useState(false);
    const text = React.useRef();
    const onClick = () => {
      getSelection().selectAllChildren(text.current); // enough to copy by hand, should the browser refuse
      navigator.clipboard?.writeText(copy).then(() => setCopied(true), () => {});
    };
    return h(
      "span",
      { className: "copyable" },
      h("code", { ref: text }, copy),
      h("button", { className: "button primary", "aria-label": label, onClick }, copied ? "✓ Copied" : "Copy"),
    );
  }

  function follow(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    dash_clientside.ime.navigate({ url: event.currentTarget.getAttribute("href"), once: Math.random() });
  }

  function draw(part, act) {
    if (part === null || typeof part !== "object") return part;
    if (Array.isArray(part)) return h("span", { className: "parts" }, ...part.map((each) => draw(each, act)));
    if (part.time) return h("time", { dateTime: part.time }, clock.format(new Date(part.time)));
    if (part.copy) return h(Copyable, { ...part, key: part.copy });
    if (part.href) return h("a", { href: part.href, onClick: follow }, part.text);
    if (part.options) {
      const options = part.options.map(([value, text]) => h("option", { key: value, value }, text));
      const onChange = ({ target }) => act({ ...part.action, value: target.value });
      return h("select", { "aria-label": part.label, value: part.value, onChange }, options);
    }
    if (part.action) {
      const onClick = () => (!part.confirm || confirm(part.confirm)) && act(part.action);
      return h("button", { className: "button no-print", "aria-label": part.label, onClick }, part.text);
    }
    return h("span", { className: part.style }, part.text);
  }

  ime.LightTable = function LightTable({ id, label, headers, rows, footer, kind, limit, setProps }) {
    const [whole, setWhole] = React.useState(false);
    const act = (action) => setProps({ action: { ...action, once: Math.random() } }); // a repeat is a change too
    const line = ([first, ...cells], key) =>
      h("tr", { key }, h("th", { scope: "row" }, draw(first, act)), ...cells.map((cell) => h("td", null, draw(cell, act))));
    const shown = whole || !limit ? rows : rows.slice(0, limit);
    return h(
      "div",
      { id, className: `table light ${kind}`, tabIndex: 0, role: "group", "aria-label": label },
      h(
        "table",
        null,
        h("thead", null, h("tr", null, ...headers.map((text) => h("th", { scope: "col" }, text)))),
        h("tbody", null, shown.map(line)),
        footer && h("tfoot", null, line(footer)),
      ),
      !rows.length && h("p", { className: "note" }, "None yet."),
      shown.length < rows.length &&
        h("button", { className: "link", onClick: () => setWhole(true) }, `Show all ${rows.length.toLocaleString("en-GB")} rows`),
    );
  };
}
