// What the page tells its user, above the view.
import { h, withCode } from "./dom.js";
import { sentence } from "./format.js";

const SHOWN_FOR = 8000;

export const explain = (error) => withCode([error.message, error.fix].filter(Boolean).map(sentence).join(" "));

function show(kind, children) {
  const close = h("button", { className: "quiet", "aria-label": "Dismiss", onclick: () => notice.remove() }, "×");
  const notice = h("div", { className: `notice ${kind}` }, h("p", {}, children), close);
  const all = document.getElementById("notices");
  all.append(notice);
  while (all.children.length > 3) all.firstChild.remove();
  return notice;
}

export function tell(text) {
  const notice = show("", withCode(sentence(text)));
  setTimeout(() => notice.remove(), SHOWN_FOR);
}

/** It stays until it is dismissed. */
export const complain = (error) => show("bad", explain(error));
