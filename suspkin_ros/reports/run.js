// Ties a run's map and traces together. `drive` holds the samples, `body` the outline of the car
// about its rear axle, `panels` the ids of the traces' charts, and `closest` a sample's index.

const element = (id) => document.getElementById(id);
const size = Math.max(...body.flat().map(Math.abs));
const wholeRun = panels.map((id) => ({
  "xaxis.range": [...element(id).layout.xaxis.range],
  "yaxis.range": [...element(id).layout.yaxis.range],
}));

function outline(index) {
  const cos = Math.cos(drive.yaw[index]), sin = Math.sin(drive.yaw[index]);
  const corners = body.map(([ahead, left]) =>
    [drive.x[index] + ahead * cos - left * sin, drive.y[index] + ahead * sin + left * cos]);
  return { type: "path", path: `M${corners.join("L")}Z`, line: { color: red, width: 1.5 } };
}

// Shows one sample everywhere. A moment outside the zoomed range brings the range to it.
function show(index) {
  const [time, x, y, clearance] = ["time", "x", "y", "clearance"].map((name) => drive[name][index]);
  element("moment").textContent = `At ${time.toFixed(2)} s the ` + (isFinite(clearance)
    ? `clearance is ${clearance.toFixed(3)} m.` : `speed is ${drive.speed[index].toFixed(1)} m/s.`);
  const cursor = { type: "line", x0: time, x1: time, yref: "paper", y0: 0, y1: 1 };
  for (const id of panels) Plotly.relayout(id, { shapes: [{ ...cursor, line: { color: red, width: 1 } }] });
  const [from, to] = element(panels[0]).layout.xaxis.range;
  if (time < from || time > to) zoom(time - (to - from) / 2, time + (to - from) / 2);
  Plotly.relayout("track", { annotations: [{ x, y, text: "", arrowcolor: red, ax: 18, ay: 18 }] });
  const reach = 1.2 * size + Math.min(Math.abs(clearance) || 0, 6 * size); // m: to the edge, if near
  Plotly.relayout("close-up", {
    shapes: [outline(index)],
    "xaxis.range": [x - reach, x + reach],
    "yaxis.range": [y - reach, y + reach],
  });
}

// Shows a span of time in every trace, each scaled to its values in that span.
function zoom(from, to) {
  for (const chart of panels.map(element)) {
    const values = chart.data.filter(({ yaxis }) => !yaxis)
      .flatMap(({ x, y }) => y.filter((value, i) => x[i] >= from && x[i] <= to && isFinite(value)));
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const room = (high - low) / 15;
    const scaled = room > 0 && { "yaxis.range": [low - room, high + room] };
    Plotly.relayout(chart, { "xaxis.range": [from, to], ...scaled });
  }
}

element("track").on("plotly_click", ({ points }) => show(points[0].customdata));
for (const chart of panels.map(element)) {
  chart.on("plotly_click", ({ points }) => show(points[0].pointIndex));
  // The browser counts the clicks: Plotly's own timer runs out while the first click is drawn.
  chart.addEventListener("mousedown", (event) => {
    if (event.detail !== 2) return;
    event.stopPropagation();
    panels.forEach((id, index) => Plotly.relayout(id, structuredClone(wholeRun[index])));
  }, { capture: true });
  // A drag sets the ends one by one, which tells it from this script's own changes.
  chart.on("plotly_relayout", (change) => {
    if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) zoom(...chart.layout.xaxis.range);
  });
}
element("closest")?.addEventListener("click", () => show(closest));
show(closest);
