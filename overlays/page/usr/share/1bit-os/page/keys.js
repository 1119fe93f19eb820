// The API's keys, and what each has used.
import { call } from "./api.js";
import { button, codeBlock, confirm, dialog, form } from "./controls.js";
import { badge, field, h, hint, redraw, section, textInput } from "./dom.js";
import { complain } from "./notices.js";
import { change } from "./state.js";
import { usagePlot } from "./usage.js";

export const showNewKey = (name, key, advice = "") =>
  dialog(`The key of ${name}`, (close) => [
    h("p", {}, "The box cannot show it again. ", advice),
    codeBlock(key, "the key"),
    h(
      "div",
      { className: "row end" },
      button("Done", () => close(), { className: "primary" }),
    ),
  ]);

export function keysView() {
  const [list, plot] = [h("ul", { className: "items" }), h("div")];
  const name = textInput({ required: true, placeholder: "a person or a program" });
  const admin = h("input", { type: "checkbox" });
  const days = h(
    "select",
    { onchange: () => reload() },
    [7, 30, 90].map((value) => h("option", { value, selected: value === 30 }, `${value} days`)),
  );

  async function revoke(key, all) {
    const isLastAdmin = key.admin && all.filter((other) => other.admin).length === 1;
    const warning = isLastAdmin ? " It is the last admin key, so this page then needs a new one-time code." : "";
    if (!(await confirm(`Revoke ${key.name}?`, `Whoever uses this key is shut out at once.${warning}`, "Revoke")))
      return;
    await change("key.revoke", { name: key.name });
    await reload();
  }

  const row = (key, _, all) =>
    h(
      "li",
      { "aria-label": key.name },
      h(
        "div",
        {},
        h("strong", {}, key.name),
        " ",
        key.admin && badge("admin"),
        hint(key.added ? `Added ${key.added}` : "The box's own key"),
      ),
      button("Revoke", () => revoke(key, all), {
        className: "danger",
        name: key.name,
        "aria-label": `Revoke ${key.name}`,
      }),
    );

  async function reload() {
    const span = Number(days.value);
    try {
      const keys = await call("key.list");
      redraw(list, keys, () => keys.map(row));
      const rows = await call("usage", { days: span, by: ["day", "key"] });
      redraw(plot, [rows, span], () => usagePlot(rows, span));
    } catch (error) {
      complain(error);
    }
  }

  async function add() {
    const given = name.value.trim();
    const made = await call("key.add", { name: given, admin: admin.checked });
    name.value = "";
    admin.checked = false;
    reload();
    await showNewKey(given, made.text);
  }

  const element = h(
    "div",
    {},
    h("h1", { className: "unseen" }, "Keys and usage"),
    section(
      "Keys",
      list,
      form([field("Name of a new key", name), h("label", { className: "check" }, admin, "Admin")], "Add key", add),
    ),
    section("Usage", h("div", { className: "row" }, field("The last", days)), plot),
  );
  return { element, enter: reload, update: () => {} };
}
