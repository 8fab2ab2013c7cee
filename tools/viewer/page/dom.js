// Elements are built here and nowhere from markup, so that a name can only ever become text.

export const $ = (selector) => document.querySelector(selector);

export const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);

export const svg = (tag, ...rest) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

/** Sets attributes and appends children. A function is a listener, and `colour` sets the --colour property. */
export function fill(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "colour") element.style.setProperty("--colour", value);
    else element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child != null));
  return element;
}

export const icon = (name) => svg("svg", { class: "icon" }, svg("use", { href: `#icon-${name}` }));

export const swatch = (colour) => html("span", { class: "swatch", colour });

/** Leaves equal text alone, so that a screen reader doesn't repeat it and a selection survives. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Offers [value, text] pairs. An unchanged list is left alone, since it may be open. */
export function setOptions(select, pairs) {
  if (JSON.stringify([...select.options].map((o) => [o.value, o.textContent])) === JSON.stringify(pairs)) return;
  const chosen = select.value;
  select.replaceChildren(...pairs.map(([value, text]) => new Option(text, value, false, value === chosen)));
}

export function setFacts(list, pairs) {
  const known = pairs.filter(([, value]) => value != null);
  list.replaceChildren(...known.flatMap(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]));
}

/** Gives `parent` one child per item. Children are kept by key, so that a click or the focus isn't lost. */
export function setChildren(parent, items, keyOf, create, update = () => {}) {
  const keys = items.map(keyOf);
  const wanted = new Set(keys);
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(child.key)) kept.set(child.key, child);
    else child.remove();
  }
  items.forEach((item, index) => {
    const child = kept.get(keys[index]) ?? Object.assign(create(item), { key: keys[index] });
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
    update(child, item);
  });
}

export function toast(text) {
  const note = Object.assign($("#toast"), { textContent: text, hidden: false });
  clearTimeout(note.timer);
  note.timer = setTimeout(() => (note.hidden = true), 5000);
}
