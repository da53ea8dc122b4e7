// Building the page. Strings only ever become text nodes, so users' text stays text.

export const $ = (selector) => document.querySelector(selector);

export const html = (tag, ...rest) => build(document.createElement(tag), ...rest);

export const svg = (tag, ...rest) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

/** Give `parent` these children, changing only what differs, so that focus and scrolling stay. */
export function fill(parent, ...children) {
  const wanted = nodes(children);
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeName === node.nodeName && node instanceof Element) patch(old, node);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

/** Calls back with the `data-` values of whichever marked child is pressed. */
export function onPress(parent, name, action) {
  parent.addEventListener("click", ({ target }) => {
    const pressed = target.closest(`[data-${name}]`);
    if (pressed) action(pressed.dataset);
  });
}

/** Redraws when an element's size changes. */
export const onResize = (element, draw) =>
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(element);

export const empty = (text) => html("p", { class: "empty" }, text);

/** Short phrases in a row. A line breaks between them rather than within one. */
export const facts = (...phrases) =>
  phrases.flat().filter(Boolean).map((text, index) => [index > 0 && " · ", html("span", { class: "fact" }, text)]);

/** One entry of a <dl class="figures">. */
export const figure = (name, value, unit) =>
  html("div", {}, html("dt", {}, name), html("dd", {}, value, unit && html("small", {}, ` ${unit}`)));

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

function patch(old, node) {
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  fill(old, ...node.childNodes);
}
