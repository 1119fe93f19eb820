// Suggested models, and any other by its name or address. A download starts only once its size has been shown.
import { call } from "./api.js";
import { button, dialog, form } from "./controls.js";
import { badge, field, fill, h, hint, section, textInput } from "./dom.js";
import { count, size } from "./format.js";
import { explain } from "./notices.js";
import { change } from "./state.js";

/** People also paste a repository's name alone, or the address of its page. */
function sourceOf(typed) {
  const repository =
    /^(?:(?:https?:\/\/)?(?:huggingface\.co|hf\.co)\/|hf:\s*)?([\w.-]+\/[\w.-]+(?::.+)?)(?:\/tree\/main)?\/?$/i.exec(
      typed.trim(),
    );
  return repository ? `hf:${repository[1]}` : typed.trim();
}

function choiceRow(choice, close) {
  const { name, asked, refusal, setup } = choice;
  const fit = refusal
    ? h("span", { className: "problem" }, "does not fit: ", refusal)
    : `fits, in ${size(setup.memory)} of memory with a context of ${count(setup.context)}`;
  return h(
    "li",
    { "aria-label": name },
    h("div", {}, h("strong", {}, name), " ", asked && badge("chosen", "good"), hint(size(choice.size), " · ", fit)),
    !refusal &&
      button("Download", () => close(choice), {
        "aria-label": `Download ${name}`,
        autofocus: asked,
        className: asked ? "primary" : "",
      }),
  );
}

async function choose(source, token) {
  const from = { source, ...(token && { token }) };
  const choices = await call("model.choices", { from });
  const choice = await dialog("Choose a size", (close) => [
    hint("A larger file answers better, and more slowly."),
    h(
      "ul",
      { className: "items" },
      choices.map((one) => choiceRow(one, close)),
    ),
    h(
      "div",
      { className: "row end" },
      button("Cancel", () => close()),
    ),
  ]);
  if (!choice) return;
  await change("model.add", { from: { ...from, source: choice.source }, options: { more: [] }, serve: true });
  scrollTo(0, 0);
}

function suggestion(model) {
  return h(
    "li",
    {},
    h("strong", {}, model.name),
    hint(model.about),
    h(
      "div",
      { className: "row spread" },
      h("span", {}, size(model.size)),
      button("Choose", () => choose(model.source), { "aria-label": `Choose ${model.name}` }),
    ),
  );
}

export function addModelSection() {
  const suggested = h("ul", { className: "tiles" });
  const source = textInput({ required: true, placeholder: "hf:OWNER/REPO, or https://…/model.gguf" });
  const token = textInput({ type: "password", placeholder: "only for a gated model" });
  const element = section(
    "Add a model",
    suggested,
    form([field("Name on Hugging Face, or address", source), field("Hugging Face token", token)], "Look up", () =>
      choose(sourceOf(source.value), token.value.trim()),
    ),
  );
  const reload = () =>
    call("model.suggested").then(
      (models) => fill(suggested, models.map(suggestion)),
      (error) => fill(suggested, h("li", { className: "problem" }, explain(error))),
    );
  return { element, reload };
}
