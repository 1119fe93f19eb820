// Builds elements. A string always becomes text, and never markup.

export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name === "role" || name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...present(children));
  return element;
}

/** Without those that a condition has left out. */
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const fill = (element, ...children) => element.replaceChildren(...present(children));

/** Fills an element only when its data has changed, and keeps the keyboard's focus on the control with the same name. */
export function redraw(element, data, draw) {
  const version = JSON.stringify(data);
  if (element.drawn === version) return;
  element.drawn = version;
  const focused = element.contains(document.activeElement) && document.activeElement.name;
  fill(element, draw());
  if (focused) [...element.querySelectorAll("[name]")].find((control) => control.name === focused)?.focus();
}

export const section = (title, ...children) => h("section", { className: "card" }, h("h2", {}, title), children);

export const hint = (...children) => h("p", { className: "hint" }, children);

export const badge = (text, kind = "") => h("span", { className: `badge ${kind}` }, text);

export const field = (label, control) => h("label", { className: "field" }, h("span", {}, label), control);

export const textInput = (properties) =>
  h("input", { autocomplete: "off", autocapitalize: "none", spellcheck: false, ...properties });

export function table(headings, rows) {
  const head = h(
    "tr",
    {},
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/** Text with `commands` in it, as the box's messages have. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
