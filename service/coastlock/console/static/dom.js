// Building the page. Strings only ever become text nodes, so users' text stays text.

export const $ = (selector) => document.querySelector(selector);

export const html = (tag, ...rest) => build(document.createElement(tag), ...rest);

export const svg = (tag, ...rest) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

/**
 * Give `parent` these children, changing only what differs, so that focus and scrolling stay.
 * An element with a `data-key` never turns into one with another.
 */
export function fill(parent, ...children) {
  const wanted = nodes(children);
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.children]) if (keyOf(old) && !keys.has(keyOf(old))) old.remove();
  const keyed = new Map([...parent.children].map((old) => [keyOf(old), old]));
  wanted.forEach((node, index) => {
    const here = parent.childNodes[index] ?? null;
    const old = keyOf(node) ? keyed.get(keyOf(node)) : here?.nodeName === node.nodeName && !keyOf(here) && here;
    if (old !== here || !old) parent.insertBefore(old || node, here);
    if (old && !old.isEqualNode(node)) patch(old, node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

/** Has the page drawn again, from what is known by then. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** Whether the operator points at it or has the keyboard in it, so that it must stand still. */
export const isInUse = (element) =>
  element.matches(":has(:focus-visible)") || (matchMedia("(hover: hover)").matches && element.matches(":hover"));

/** A notice that stays until it is dismissed. It lies over the page, so that nothing moves. */
export function complain(text) {
  fill($("#complaint span"), text);
  $("#complaint").hidden = !text;
}

export function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Calls back with the `data-` values of whichever marked child is pressed. */
export function onPress(parent, name, action) {
  parent.addEventListener("click", ({ target }) => {
    const pressed = target.closest(`[data-${name}]`);
    if (pressed) action(pressed.dataset);
  });
}

export const empty = (text) => html("p", { class: "empty" }, text);

/** Short phrases in a row. A line breaks between them rather than within one. */
export const facts = (...phrases) =>
  phrases.flat().filter(Boolean).map((text, index) => [index > 0 && " · ", html("span", { class: "fact" }, text)]);

/** One entry of a <dl class="figures">. */
export const figure = (name, value, unit) =>
  html("div", {}, html("dt", {}, name), html("dd", {}, value, unit && html("small", {}, ` ${unit}`)));

/** `heads` name the columns, and each of `rows` is a list of cells. */
export const table = (heads, rows) =>
  html(
    "table",
    {},
    html("thead", {}, html("tr", {}, heads.map((head) => html("th", {}, head)))),
    html("tbody", {}, rows.map((cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell))))),
  );

export const legendEntry = (mark, name) => html("li", {}, mark, name);

function build(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : new Text(child)));
}

const keyOf = (node) => node.dataset?.key;

function patch(old, node) {
  if (old instanceof Text) return void (old.data = node.data);
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  fill(old, ...node.childNodes);
}
