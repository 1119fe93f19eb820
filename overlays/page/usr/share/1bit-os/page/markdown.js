// Markdown from a model or a release. HTML in it stays text, and it loads nothing.
import { codeBlock } from "./controls.js";
import { h } from "./dom.js";

const escaped = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

const parser = new marked.Marked({
  breaks: true,
  // With no HTML tokens, a tag is read as any other text.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ href, text }) => `<a href="${escaped(href)}">${escaped(text || href)}</a>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

const ALLOWED = {
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["href", "start"],
  ADD_URI_SAFE_ATTR: ["start"],
  ALLOWED_URI_REGEXP: /^(https?|mailto):/i,
  RETURN_DOM_FRAGMENT: true,
};

export function markdown(text) {
  const fragment = DOMPurify.sanitize(parser.parse(text), ALLOWED);
  fragment
    .querySelectorAll("a")
    .forEach((link) => Object.assign(link, { target: "_blank", rel: "noopener noreferrer" }));
  fragment
    .querySelectorAll("pre")
    .forEach((block) => block.replaceWith(codeBlock(block.textContent.replace(/\n$/, ""), "the code")));
  return h("div", { className: "markdown" }, fragment);
}
