// Plotly sizes a chart for the screen, so each gets a twin for the paper while the page is printed.
{
  const PAPER_WIDTH = 660;
  const MOST_BARS = 14; // with the rest of the patient report, they fill one sheet
  const BAR_HEIGHT = 38;
  const LABELS_WIDTH = 230; // for a chart whose labels are not beside it on the screen
  const ZOOMS = [[8, 1], [30, 0.78], [Infinity, 0.6]]; // by the number of values that the report repeats

  function addTwin(plot) {
    const chart = plot.closest(".chart");
    const source = plot.stackedRowHeight ? plot.figure : plot; // rows are never stacked on paper
    const layout = { height: plot.clientHeight, ...structuredClone(source.layout) };
    const twin = plot.parentNode.appendChild(document.createElement("div"));
    twin.className = "twin print-only";
    let width = chart.closest(".contributions") || plot.stackedRowHeight ? PAPER_WIDTH : Math.min(PAPER_WIDTH, chart.clientWidth);
    if (chart.closest("#patient-main")) width /= fitReport(chart, twin, layout);
    layout.width = width - (plot.stackedRowHeight ? LABELS_WIDTH : chart.clientWidth - plot.clientWidth); // less the words beside it
    Plotly.newPlot(twin, structuredClone(source.data), layout, { staticPlot: true });
  }

  // Crops the patient's chart, and gives the zoom at which the report fills one sheet.
  function fitReport(chart, twin, layout) {
    const bars = chart.querySelector(".rows").children.length;
    const kept = Math.min(bars, MOST_BARS);
    const zoom = ZOOMS.find(([most]) => document.querySelectorAll(".field").length <= most)[1];
    document.body.style.setProperty("--report-zoom", zoom);
    chart.style.setProperty("--printed-row", `${BAR_HEIGHT}px`);
    chart.style.setProperty("--printed-rows", kept);
    layout.height = kept * BAR_HEIGHT + layout.margin.b;
    layout.yaxis.range = [kept - 0.5, -0.5];
    if (kept < bars) twin.dataset.cropped = `The ${kept} largest of ${bars} bars.`;
    return zoom;
  }

  function removeTwins() {
    for (const twin of document.querySelectorAll(".twin")) {
      Plotly.purge(twin);
      twin.remove();
    }
  }

  // True while the page is printed, so that a table can draw the rows that the screen pages through.
  ime.usePrinting = () => {
    const [isPrinting, setIsPrinting] = React.useState(false);
    React.useEffect(() => {
      const controller = new AbortController();
      const update = ({ type }) => ReactDOM.flushSync(() => setIsPrinting(type === "beforeprint"));
      for (const type of ["beforeprint", "afterprint"]) window.addEventListener(type, update, { signal: controller.signal });
      return () => controller.abort();
    }, []);
    return isPrinting;
  };

  window.addEventListener("beforeprint", () => {
    const today = new Date().toLocaleDateString("en-GB", { dateStyle: "long" });
    document.body.style.setProperty("--printed-on", `"${today}"`);
    removeTwins();
    document.querySelectorAll(".chart .js-plotly-plot").forEach(addTwin);
  });
  window.addEventListener("afterprint", removeTwins);
}
