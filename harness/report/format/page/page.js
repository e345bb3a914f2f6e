// Fills the page from the report that it carries, and keeps it in step with the filter.

const report = JSON.parse(find("#report").textContent);
const form = find("#filter");

/** Every word must occur. A text in quotation marks is the whole name of an overload. */
function readFilter() {
  const { text, ...choices } = Object.fromEntries(new FormData(form));
  const chosen = Object.entries(choices).filter(([, value]) => value !== "");
  const isQuoted = /^".*"$/s.test(text);
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (op, prose) =>
    isQuoted ? JSON.stringify(op) === text : words.every((word) => prose.includes(word));
  return {
    isEmpty: words.length === 0 && chosen.length === 0,
    admits: (finding) =>
      chosen.every(([name, value]) => finding[name] === value) &&
      matches(finding.op, finding.prose),
    admitsOverload: (op) => chosen.length === 0 && matches(op, op.toLowerCase()),
  };
}

function showFiltered() {
  const filter = readFilter();
  showRoots(report.roots, filter);
  showMatrix(report, filter, chooseCell);
}

function chooseCell(op, edge) {
  form.reset();
  form.elements.text.value = JSON.stringify(op);
  form.elements.edge.value = edge;
  showFiltered();
  find("#roots").scrollIntoView();
  find("#roots-heading").focus();
}

function startFilter() {
  const kinds = new Set();
  for (const [index, root] of report.roots.entries()) {
    root.rank = index + 1;
    for (const finding of root.findings) {
      finding.prose = [finding.op, finding.title, finding.id, root.name].join(" ").toLowerCase();
      kinds.add(finding.kind);
    }
  }
  const status = ["new", "known", "inherited", "unconfirmed"];
  const choices = { kind: [...kinds].sort(), edge: report.edges, status };
  for (const [name, values] of Object.entries(choices)) {
    form.elements[name].append(...values.map((value) => new Option(value)));
  }
  form.addEventListener("input", showFiltered);
  form.addEventListener("submit", (event) => event.preventDefault());
  find("#filter [type=reset]").addEventListener("click", () => {
    form.reset();
    showFiltered();
  });
}

function showTerms(list, pairs) {
  for (const [name, value] of pairs) {
    const text = typeof value === "number" ? number(value) : value;
    list.append(element("div", {}, element("dt", {}, name), element("dd", {}, text)));
  }
}

function showRun() {
  document.title = `atenfuzz: ${report.subject}`;
  find("#subject").textContent = report.subject;
  find("#verdict").textContent = [report.verdict, report.trouble].filter(Boolean).join("; ");
  find("#verdict").className = report.passes ? "passed" : "new";
  showTerms(find("#totals"), report.totals);
  showTerms(find("#settings"), report.settings);
  find("#stale").hidden = report.stale.length === 0;
  find("#stale ul").append(...report.stale.map((entry) => element("li", {}, entry)));
}

showRun();
showGrowth(report.growth);
startFilter();
startMatrix(report);
showFiltered();
