// The roots. Each opens to its findings, and each finding has an explanation and a reproducer.

const ROOTS_PER_PAGE = 20;

async function copyText(source, button) {
  // The clipboard is closed to a page that came over plain HTTP, but a selection can be copied.
  const copySelection = () => {
    getSelection().selectAllChildren(source);
    return document.execCommand("copy");
  };
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    isCopied = copySelection();
  }
  button.textContent = isCopied ? "Copied" : "Selected: copy it with the keyboard";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function findingView(finding) {
  const explanation = element("pre", { class: "explanation", tabindex: 0 }, finding.explanation);
  if (!finding.reproducer) return [explanation];
  const script = element("pre", { class: "reproducer", tabindex: 0 }, finding.reproducer);
  const copy = element(
    "button",
    { type: "button", class: "copy", "aria-live": "polite", click: () => copyText(script, copy) },
    "Copy",
  );
  const heading = element("h4", {}, "Python reproducer");
  return [explanation, element("div", { class: "caption" }, heading, copy), script];
}

function rootBody(findings) {
  const view = element("div", {}, ...findingView(findings[0]));
  if (findings.length === 1) return element("div", { class: "body" }, view);
  const choice = element(
    "select",
    { change: () => view.replaceChildren(...findingView(findings[choice.selectedIndex])) },
    ...findings.map(({ op, edge, status }) => new Option(`${op} (${edge}, ${status})`)),
  );
  const label = element("label", {}, `Choose among ${findings.length} findings`, choice);
  return element("div", { class: "body" }, label, view);
}

function rootRow({ root, findings, isFirstOfItsHarm }, isOpen) {
  const [first] = findings;
  const overloads = counted(new Set(findings.map(({ op }) => op)).size, "overload");
  const summary = element(
    "summary",
    {},
    element("span", { class: "rank" }, root.rank),
    element(
      "span",
      { class: "what" },
      element("strong", {}, first.title),
      element("span", { class: "note" }, `${overloads} · `, element("code", {}, root.name)),
    ),
    element("span", { class: "badge" }, first.kind),
    element("span", { class: `badge ${first.status}` }, first.status),
  );
  const details = element("details", {}, summary);
  details.addEventListener("toggle", () => details.append(rootBody(findings)), { once: true });
  details.open = isOpen;
  return element("li", {}, isFirstOfItsHarm ? element("h3", {}, root.harm) : "", details);
}

function showRoots(roots, filter) {
  const shown = roots
    .map((root) => ({ root, findings: root.findings.filter(filter.admits) }))
    .filter(({ findings }) => findings.length > 0);
  for (const [index, item] of shown.entries()) {
    item.isFirstOfItsHarm = item.root.harm !== shown[index - 1]?.root.harm;
  }
  const isConfirmed = ({ findings }) => findings[0].status !== "unconfirmed";
  const confirmed = shown.filter(isConfirmed);
  const findings = confirmed.reduce((sum, { findings }) => sum + findings.length, 0);
  const unconfirmed = shown.length - confirmed.length;
  find("#roots .count").textContent =
    (filter.isEmpty ? "" : `${number(confirmed.length)} of `) +
    `${counted(roots.filter(isConfirmed).length, "root")}, with ${counted(findings, "finding")}` +
    (unconfirmed > 0 ? `; and ${counted(unconfirmed, "unconfirmed finding")}. ` : ". ") +
    "New ones come first, and then the worst.";
  showPaged(find("#roots"), shown, ROOTS_PER_PAGE, (item) => rootRow(item, shown.length === 1));
}
