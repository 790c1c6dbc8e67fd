// The ranked interactions. Choosing one marks its bars. To fade the others would call them uncertain.
{
  const { h } = ime;
  const FIRST_SHOWN = 5;
  const MORE = 15;
  const BAND = "rgba(255, 208, 74, 0.3)";

  function highlight(chart, bars) {
    const plot = document.querySelector(`#${chart} .js-plotly-plot`);
    if (!plot?.data) return;
    const outline = plot.data[0].x.map((_, bar) => (bars.includes(bar) ? 2 : 0));
    const band = { type: "rect", xref: "paper", x0: 0, x1: 1, layer: "below", fillcolor: BAND, line: { width: 0 } };
    const shapes = bars.map((bar) => ({ ...band, y0: bar - 0.5, y1: bar + 0.5 }));
    Plotly.update(plot, { "marker.line.width": [outline] }, { shapes }, [0]);
  }

  // "A with B and C", with the joining words set back.
  function sentence(phrases) {
    const joint = (place) => (place === 1 ? " with " : place === phrases.length - 1 ? " and " : ", ");
    return phrases.flatMap((phrase, place) => (place ? [h("i", { key: place }, joint(place)), phrase] : [phrase]));
  }

  ime.InteractionList = function InteractionList({ id, chart, rows }) {
    const [choice, setChoice] = React.useState(null); // a row itself, so new rows end the choice
    const [count, setCount] = React.useState(FIRST_SHOWN);

    function choose(row) {
      const next = choice === row ? null : row;
      setChoice(next);
      highlight(chart, next?.bars ?? []);
    }

    const item = (row, place) =>
      h(
        "li",
        { key: place, className: row.uncertain ? "uncertain" : "" },
        h(
          "button",
          { "aria-pressed": choice === row, onClick: () => choose(row) },
          h("span", { className: "rank" }, place + 1),
          h("span", { className: "values" }, sentence(row.phrases)),
          h("span", { className: "reading" }, row.reading),
          h("b", { className: row.raises ? "raises" : "lowers" }, row.value),
          h("small", null, row.margin),
        ),
      );

    const hasMore = count < rows.length;
    const toggle = { className: "link no-print", onClick: () => setCount(hasMore ? count + MORE : FIRST_SHOWN) };
    return h(
      "div",
      { id, className: "interactions" },
      h("ol", null, rows.slice(0, count).map(item)),
      rows.length > FIRST_SHOWN && h("button", toggle, hasMore ? "Show more" : "Show fewer"),
    );
  };
}
