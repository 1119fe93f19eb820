// Lines to copy, with this box's address and models.
import { key } from "./api.js";
import { codeBlock } from "./controls.js";
import { field, h, hint, redraw, section } from "./dom.js";
import { snippets } from "./snippets.js";
import { chatModels, state } from "./state.js";

function keySection() {
  const line = (value) => `export ONEBIT_API_KEY='${value}'`;
  return section(
    "1. Set the key",
    codeBlock(line(key.get()), "the key's line", line("•".repeat(16))),
    state.admin &&
      hint("Yours is an admin key. Give each program ", h("a", { href: "#keys" }, "a key of its own"), "."),
  );
}

export function connectView() {
  const model = h("select", { onchange: update });
  const client = h(
    "select",
    { onchange: update },
    Object.keys(snippets()).map((name) => h("option", {}, name)),
  );
  const lines = h("div");
  function update() {
    const ids = chatModels().map((one) => one.id);
    redraw(model, ids, () => ids.map((id) => h("option", {}, id)));
    const context = chatModels().find((one) => one.id === model.value)?.meta?.n_ctx;
    const text = snippets(location.origin, model.value, context)[client.value];
    redraw(lines, text, () => codeBlock(text, `the lines for ${client.value}`));
  }
  const element = h(
    "div",
    {},
    h("h1", { className: "unseen" }, "Connect"),
    keySection(),
    section("2. Use the box", h("div", { className: "row" }, field("Client", client), field("Model", model)), lines),
    section(
      "Any other client",
      hint("Give it this as the address of an OpenAI-compatible API."),
      codeBlock(`${location.origin}/v1`, "the address"),
    ),
  );
  return { element, update };
}
