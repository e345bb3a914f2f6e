// The chart of blocks reached over time.

const PLOT = { left: 76, right: 1060, top: 16, bottom: 260 };

/** Round values from 0 to at least `most`. */
function ticksUpTo(most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(most / 5)));
  const step = unit * [1, 2, 5, 10].find((factor) => most / (unit * factor) <= 7);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

function growthChart(points, timeUnit, description) {
  const end = Math.max(1, points.at(-1)[0]);
  const times = ticksUpTo(end).filter((time) => time <= end);
  const counts = ticksUpTo(Math.max(1, ...points.map(([, blocks]) => blocks)));
  const x = (time) => PLOT.left + ((PLOT.right - PLOT.left) * time) / end;
  const y = (blocks) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * blocks) / counts.at(-1);
  const line = points.map(([time, blocks]) => `${x(time)},${y(blocks)}`).join(" ");
  const floor = `${x(points.at(-1)[0])},${y(0)} ${x(points[0][0])},${y(0)}`;
  return svgElement(
    "svg",
    { viewBox: "0 0 1100 300", role: "img", "aria-label": description },
    ...counts.flatMap((blocks) => [
      svgElement("line", { x1: PLOT.left, x2: PLOT.right, y1: y(blocks), y2: y(blocks) }),
      svgElement("text", { x: PLOT.left - 10, y: y(blocks) + 4, class: "count" }, number(blocks)),
    ]),
    ...times.map((time) =>
      svgElement("text", { x: x(time), y: PLOT.bottom + 24 }, `${number(time)} ${timeUnit}`),
    ),
    svgElement("polygon", { points: `${line} ${floor}` }),
    svgElement("polyline", { points: line }),
  );
}

/** `growth` holds pairs of seconds and blocks. */
function showGrowth(growth) {
  const note = find("#coverage .note");
  if (growth.length === 0) {
    note.textContent = "This run did not count blocks. A guided campaign, atenfuzz fuzz, does.";
    return;
  }
  const [timeUnit, seconds] = growth.at(-1)[0] < 300 ? ["s", 1] : ["min", 60];
  const points = growth.map(([time, blocks]) => [time / seconds, blocks]);
  const [end, reached] = points.at(-1);
  const [nearly] = points.find(([, blocks]) => blocks >= 0.9 * reached);
  note.textContent =
    `${counted(reached, "block")} reached in ${number(Math.round(end))} ${timeUnit}, ` +
    `nine tenths of them within ${number(Math.ceil(nearly))} ${timeUnit}.`;
  const chart = growthChart(points, timeUnit, note.textContent);
  note.after(element("div", { class: "panel scroll", tabindex: 0 }, chart));
}
