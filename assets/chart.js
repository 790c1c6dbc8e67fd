// A Plotly chart. dcc.Graph would fetch Plotly only once the page is drawn, and redraw more slowly.
{
  const { h } = ime;

  // Plotly loads beside the rest, so the first page may be here before it.
  const onPlotlyLoad = (listener) => {
    const script = document.getElementById("plotly");
    script.addEventListener("load", listener);
    return () => script.removeEventListener("load", listener);
  };

  window.addEventListener("load", () => {
    if (!window.Plotly) ime.banner("plotly", "The charts could not be loaded. Reload the page.");
  });

  // On a phone, assets/viewport.css stacks a bar's name above it and its buttons below. This spreads the
  // figure's rows to match, and keeps each mark's size in pixels.
  function stackRows({ data, layout }, rowHeight, stackedRowHeight, barOffset) {
    const scale = rowHeight / stackedRowHeight;
    const rowCount = data[0].y.length;
    const top = -barOffset / stackedRowHeight;
    layout.height += rowCount * (stackedRowHeight - rowHeight);
    layout.yaxis.range = [rowCount + top, top];
    for (const trace of data) {
      trace.y = trace.y.map((y) => (y === null ? y : Math.round(y) + (y - Math.round(y)) * scale));
      if (trace.width) trace.width *= scale;
    }
  }

  const readPixels = (element, property) => parseFloat(getComputedStyle(element).getPropertyValue(property)) || 0;

  function drawFigure(element, figure) {
    const copy = structuredClone(figure); // Plotly writes into what it is given
    const stackedRowHeight = readPixels(element, "--stacked-row");
    if (stackedRowHeight) stackRows(copy, readPixels(element, "--row"), stackedRowHeight, readPixels(element, "--bar-offset"));
    Object.assign(element, { figure, stackedRowHeight }); // print.js draws `figure` again for paper
    // Plotly's toolbar would offer to upload the chart to its own cloud.
    const config = { displayModeBar: false, showTips: false };
    Plotly.react(element, copy.data, { ...copy.layout, width: element.clientWidth || undefined }, config);
  }

  function Drawn({ figure }) {
    const plot = React.useRef();

    // Before the browser paints, so that a chart is never seen beside figures that are newer.
    React.useLayoutEffect(() => drawFigure(plot.current, figure), [figure]);

    React.useEffect(() => {
      const element = plot.current;
      const observer = new ResizeObserver(() => {
        const width = element.clientWidth;
        if (!width) return;
        if (readPixels(element, "--stacked-row") !== element.stackedRowHeight) drawFigure(element, element.figure);
        else if (width !== element.layout.width) Plotly.relayout(element, { width });
      });
      observer.observe(element);
      return () => {
        observer.disconnect();
        Plotly.purge(element);
      };
    }, []);

    return h("div", { ref: plot });
  }

  function Plot({ figure }) {
    const isLoaded = React.useSyncExternalStore(onPlotlyLoad, () => "Plotly" in window);
    return h("div", { className: "plot" }, isLoaded ? h(Drawn, { figure }) : h("div", { style: { height: figure.layout.height } }));
  }

  ime.Chart = function Chart({ id, figure, label }) {
    return h("div", { id, className: "chart", role: "img", "aria-label": label }, h(Plot, { figure }));
  };

  ime.ContributionChart = function ContributionChart({ id, figure, label, rows, rowHeight, zero, noun }) {
    const name = ([feature, value], key) => h("div", { key }, feature, " ", h("small", null, value));
    const share = ([, , points, className], key) => h("b", { key, className }, points);
    const style = { "--row": `${rowHeight}px`, "--zero": `${100 * zero}%` };
    return h(
      "div",
      { id, className: "chart bars", role: "img", "aria-label": label, style },
      h("div", { className: "rows" }, rows.map(name)),
      h(Plot, { figure }),
      h("div", { className: "rows shares" }, rows.map(share)),
      h("div", { className: "directions" }, h("span", { className: "lowers" }, `← lowers ${noun}`), h("span", { className: "raises" }, `raises ${noun} →`)),
    );
  };
}
