// Buttons, forms and dialogs that run something on the box.
import { fill, h } from "./dom.js";
import { complain, explain } from "./notices.js";

/** A disabled button would lose the keyboard's focus. */
async function whileBusy(control, action, onError) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    control.ariaBusy = "false";
  }
}

export function button(label, action, properties = {}) {
  const control = h("button", { type: "button", name: label, ...properties }, label);
  control.onclick = () => whileBusy(control, action, complain);
  return control;
}

/** A refusal shows below its fields. */
export function form(fields, label, action, ...moreButtons) {
  const submit = h("button", { className: "primary" }, label);
  const problem = h("p", { className: "problem", role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(submit, action, (error) => fill(problem, explain(error)));
  };
  return h("form", { onsubmit }, h("div", { className: "row" }, fields, submit, moreButtons), problem);
}

/** `draw` gets a function that closes the dialog with a value. Escape closes it with none. */
export function dialog(title, draw) {
  return new Promise((resolve) => {
    const element = h("dialog", { "aria-label": title }, h("h2", {}, title));
    const close = (value) => {
      resolve(value);
      element.close();
    };
    element.onclose = () => {
      element.remove();
      resolve();
    };
    element.append(h("div", {}, draw(close)));
    document.body.append(element);
    element.showModal();
  });
}

/** Asks before something that cannot be taken back. Enter alone says no. */
export const confirm = (question, consequence, verb) =>
  dialog(question, (close) => [
    h("p", {}, consequence),
    h(
      "div",
      { className: "row end" },
      button("Cancel", () => close(false), { autofocus: true }),
      button(verb, () => close(true), { className: "danger solid" }),
    ),
  ]);

/** navigator.clipboard exists only on https pages. */
export function copyButton(text, properties = {}) {
  const control = button(
    "Copy",
    () => {
      const supply = (event) => {
        event.clipboardData.setData("text/plain", text);
        event.preventDefault();
      };
      // Safari copies only while something is selected.
      getSelection().selectAllChildren(control);
      document.addEventListener("copy", supply, { once: true });
      const copied = document.execCommand("copy");
      getSelection().removeAllRanges();
      control.textContent = copied ? "Copied" : "Copy it by hand";
      setTimeout(() => (control.textContent = "Copy"), 2000);
    },
    properties,
  );
  return control;
}

export const codeBlock = (text, label, shown = text) =>
  h(
    "div",
    { className: "code" },
    h("pre", { tabIndex: 0 }, h("code", {}, shown)),
    copyButton(text, { "aria-label": `Copy ${label}`, name: label }),
  );
