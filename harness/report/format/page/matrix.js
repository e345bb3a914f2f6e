// The table of overloads by edge class: what was tested, and what failed.

const OVERLOADS_PER_PAGE = 100;

const countNew = (findings) => findings.filter(({ status }) => status === "new").length;

function edgeCell(overload, edge, findings, choose) {
  const cases = overload.edges?.[edge];
  const failed = findings.filter((finding) => finding.edge === edge);
  if (failed.length === 0) {
    const isTested = cases > 0 && overload.accepted > 0;
    return element("td", { class: isTested ? "passed" : "untested" }, number(cases));
  }
  const status = countNew(failed) > 0 ? "new" : "known";
  const label = `${countNew(failed) || failed.length} ${status}`;
  const button = element(
    "button",
    {
      type: "button",
      "aria-label": `${label}: ${overload.op}, ${edge}`,
      click: () => choose(overload.op, edge),
    },
    label,
  );
  return element("td", { class: status }, button, " ", number(cases));
}

function overloadRow({ overload, findings }, edges, choose) {
  const name = element("th", { scope: "row" }, element("code", {}, overload.op));
  if (overload.rejection) {
    name.append(element("span", { class: "note" }, `Accepted nothing: ${overload.rejection}`));
  }
  return element(
    "tr",
    {},
    name,
    ...edges.map((edge) => edgeCell(overload, edge, findings, choose)),
    ...[overload.cases, overload.accepted, overload.compared].map((count) =>
      element("td", {}, number(count)),
    ),
  );
}

function startMatrix({ edges, overloads }) {
  const columns = ["overload", ...edges, "cases", "accepted", "compared"];
  find("thead tr").append(...columns.map((name) => element("th", { scope: "col" }, name)));
  find("#no-edges").hidden = overloads.every((overload) => overload.edges || overload.cases === 0);
}

/** `choose(op, edge)` is called when the reader picks a cell's findings. */
function showMatrix({ edges, overloads, roots }, filter, choose) {
  const failures = new Map(overloads.map(({ op }) => [op, []]));
  const admitted = new Set();
  for (const finding of roots.flatMap(({ findings }) => findings)) {
    // A cell keeps all its findings under any filter, or it would seem to have passed.
    if (finding.status !== "unconfirmed") failures.get(finding.op).push(finding);
    if (filter.admits(finding)) admitted.add(finding.op);
  }
  const shown = overloads
    .filter(({ op }) => admitted.has(op) || filter.admitsOverload(op))
    .map((overload) => ({ overload, findings: failures.get(overload.op) }))
    .sort(({ findings: a }, { findings: b }) => countNew(b) - countNew(a) || b.length - a.length);
  const failing = shown.filter(({ findings }) => findings.length > 0).length;
  find("#operators .count").textContent =
    (filter.isEmpty ? "" : `${number(shown.length)} of `) +
    `${counted(overloads.length, "overload")}, ${number(failing)} with findings.`;
  const toRow = (row) => overloadRow(row, edges, choose);
  showPaged(find("#operators"), shown, OVERLOADS_PER_PAGE, toRow);
}
