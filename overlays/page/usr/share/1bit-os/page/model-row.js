// One stored model, with what can be done to it.
import { button, confirm, dialog, form } from "./controls.js";
import { badge, field, h, hint, textInput } from "./dom.js";
import { count, size } from "./format.js";
import { change } from "./state.js";

const STATES = { loaded: "good", loading: "warn", failed: "bad" };

const changeContext = (name, serving) =>
  dialog(`Context of ${name}`, (close) => {
    const tokens = textInput({
      type: "number",
      min: 1,
      max: 2 ** 24,
      value: serving.chosen.context ?? "",
      placeholder: "as large as fits",
    });
    const save = async () => {
      const context = tokens.valueAsNumber;
      await change("model.set", {
        name,
        options: { more: [], ...(context && { context }) },
        reset: context ? [] : ["CONTEXT"],
      });
      close();
    };
    return [
      hint(
        "The most tokens that a prompt and its answer can have. More takes more memory. Leave it empty to let the box choose.",
      ),
      form(
        field("Tokens", tokens),
        "Save",
        save,
        button("Cancel", () => close()),
      ),
    ];
  });

async function remove({ name, size: bytes }) {
  if (await confirm(`Remove ${name}?`, `Its files, ${size(bytes)}, are deleted from the box.`, "Remove"))
    await change("model.remove", { name });
}

export function modelRow(model) {
  const { name, serving } = model;
  // A button keeps its name when its label changes, and with it the keyboard's focus.
  const act = (slot, label, action, className = "") =>
    button(label, action, { name: `${slot} ${name}`, "aria-label": `${label} ${name}`, className });
  const calling = (call) => () => change(call, { name });
  const setup = serving?.setup;
  const facts = [
    size(model.size),
    setup && [
      setup.kind.toLowerCase(),
      `context ${count(setup.context)}`,
      `${size(setup.memory)} of memory`,
      setup.sees && "takes pictures",
    ],
  ];
  const badges = serving
    ? [
        badge(serving.state, STATES[serving.state]),
        serving.byDefault && badge("default"),
        serving.pinned && badge("pinned"),
      ]
    : badge("incomplete: add it again to go on", "warn");
  const actions = serving && [
    ["loaded", "loading"].includes(serving.state)
      ? act("load", "Unload", calling("model.unload"))
      : act("load", "Load", calling("model.load")),
    serving.pinned ? act("pin", "Unpin", calling("model.unpin")) : act("pin", "Pin", calling("model.pin")),
    !serving.byDefault && act("use", "Make default", calling("model.use")),
    act("context", "Context", () => changeContext(name, serving)),
  ];
  return h(
    "li",
    { "aria-label": name },
    h("div", {}, h("strong", {}, name), " ", badges, hint(facts.flat().filter(Boolean).join(" · "))),
    h(
      "div",
      { className: "row" },
      actions,
      act("remove", "Remove", () => remove(model), "danger"),
    ),
  );
}
