// What the parts of the page share. Text from a run enters the page only as text nodes.

function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const find = (selector) => document.querySelector(selector);
const number = (value) => value?.toLocaleString("en-US") ?? "?";
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Lists the items in a section, a page at a time: thousands of rows would slow every keystroke. */
function showPaged(section, items, pageSize, toRow) {
  const rows = section.querySelector(".rows");
  const more = section.querySelector(".more");
  const addUpTo = (end) => {
    const added = items.slice(rows.children.length, end).map(toRow);
    rows.append(...added);
    const left = items.length - rows.children.length;
    more.hidden = left === 0;
    more.textContent = `Show the other ${number(left)}`;
    return added;
  };
  rows.replaceChildren();
  addUpTo(pageSize);
  more.onclick = () => {
    const [first] = addUpTo(items.length);
    first.tabIndex = -1;
    first.focus();
  };
}
