// Memory and disk, as bars with a piece for each model.
import { h } from "./dom.js";
import { size, sum } from "./format.js";

const COLOURS = 8;

/** The same name has the same colour wherever it is in the same list. */
export const colourOf = (name, names) =>
  names.includes(name) ? `colour-${names.indexOf(name) % COLOURS}` : "colour-other";

export const legend = (entries) =>
  h(
    "ul",
    { className: "legend" },
    entries.map(({ colour, text }) => h("li", {}, h("span", { className: `swatch ${colour}` }), text)),
  );

/** Each part has a name and its bytes. */
export function bar(title, parts, total, names) {
  const used = `${size(sum(parts, (part) => part.bytes))} of ${size(total)}`;
  const pieces = parts.map(({ name, bytes }) => {
    const piece = h("span", { className: colourOf(name, names) });
    piece.style.width = `${(100 * bytes) / Math.max(1, total)}%`;
    return piece;
  });
  return h(
    "div",
    { className: "gauge" },
    h("div", { className: "row spread" }, h("strong", {}, title), h("span", { className: "hint" }, used)),
    h("div", { className: "bar", role: "img", "aria-label": `${title}: ${used}` }, pieces),
    legend(
      parts
        .filter(({ name }) => name)
        .map(({ name, bytes }) => ({ colour: colourOf(name, names), text: `${name} ${size(bytes)}` })),
    ),
  );
}
