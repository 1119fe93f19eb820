// The chat. Only this browser's tab keeps it.
import { streamAnswer } from "./answer.js";
import { Refusal } from "./api.js";
import { button } from "./controls.js";
import { field, fill, h, hint, redraw } from "./dom.js";
import { complain, explain } from "./notices.js";
import { readPicture, thumbnail } from "./pictures.js";
import { chatModels, state } from "./state.js";
import { answerElement, questionElement } from "./turn.js";

/** The whole answer is parsed each time, so not for each token. */
const BETWEEN_DRAWINGS = 60;

export function chatView() {
  let turns = JSON.parse(sessionStorage.getItem("chat") ?? "[]");
  let pictures = [];
  let running;

  const model = h("select", { onchange: () => (sessionStorage.setItem("model", model.value), update()) });
  const chosen = () => chatModels().find((one) => one.id === model.value);
  const log = h(
    "div",
    { className: "log", role: "log" },
    turns.map((turn) => (turn.role === "user" ? questionElement(turn) : answerElement(turn).element)),
  );
  const [about, attached, problem] = [
    h("div"),
    h("div", { className: "row" }),
    h("p", { className: "problem", role: "alert" }),
  ];
  const input = h("textarea", { rows: 2, placeholder: "Ask something", "aria-label": "Message" });
  const files = h("input", { type: "file", accept: "image/*", multiple: true, hidden: true });
  const attach = button("Add a picture", () => files.click());
  const send = h("button", { className: "primary" }, "Send");
  const composer = h(
    "form",
    { className: "composer" },
    problem,
    attached,
    h("div", { className: "row" }, input, attach, send),
    files,
  );

  function update() {
    const ids = chatModels().map((one) => one.id);
    redraw(model, ids, () => ids.map((id) => h("option", { selected: id === sessionStorage.getItem("model") }, id)));
    attach.hidden = !chosen()?.pictures;
    send.textContent = running ? "Stop" : "Send";
    redraw(
      about,
      model.value,
      () =>
        model.value === "probe" &&
        hint(
          "The probe is a test model, which only goes on with the alphabet. ",
          state.admin && h("a", { href: "#models" }, "Add a real model."),
        ),
    );
  }

  function setPictures(next) {
    pictures = next;
    fill(
      attached,
      pictures.map((picture) => [
        thumbnail(picture),
        button("Remove", () => setPictures(pictures.filter((other) => other !== picture)), { className: "quiet" }),
      ]),
    );
  }

  function addPictures(list) {
    Promise.all([...list].map(readPicture)).then((added) => setPictures([...pictures, ...added]), complain);
    files.value = "";
  }

  function keep() {
    try {
      sessionStorage.setItem("chat", JSON.stringify(turns));
    } catch {
      // A browser stores only a few megabytes. The chat goes on, and a reload starts a new one.
      sessionStorage.removeItem("chat");
    }
  }

  function following(draw) {
    const atEnd = innerHeight + scrollY >= document.documentElement.scrollHeight - 80;
    draw();
    if (atEnd && log.isConnected) scrollTo(0, document.documentElement.scrollHeight);
  }

  async function ask(question) {
    const answer = { role: "assistant", model: model.value, reasoning: "", text: "" };
    const [asked, shown] = [questionElement(question), answerElement(answer)];
    let drawing;
    const draw = () => following(() => shown.update(Boolean(running)));
    const changed = () => (drawing ??= setTimeout(() => ((drawing = undefined), draw()), BETWEEN_DRAWINGS));
    const history = [...turns, question];
    turns.push(question, answer);
    log.append(asked, shown.element);
    shown.update(true);
    scrollTo(0, document.documentElement.scrollHeight);
    try {
      if (!chosen()) throw new Refusal("this box has no model for chat");
      await streamAnswer(chosen(), history, answer, changed, running.signal);
    } catch (error) {
      answer.note = error.name === "AbortError" ? "stopped" : "broke off";
      if (error.name !== "AbortError") fill(problem, explain(error));
      // A question with no answer goes back to its field, to be sent again.
      if (!answer.text && !answer.reasoning && asked.isConnected) {
        turns.splice(-2);
        [asked, shown.element].forEach((element) => element.remove());
        input.value ||= question.text;
        setPictures([...question.pictures, ...pictures]);
      }
    }
    running = undefined;
    clearTimeout(drawing);
    draw();
    keep();
    update();
  }

  function startOver() {
    running?.abort();
    turns = [];
    fill(log);
    fill(problem);
    keep();
    input.focus();
  }

  composer.onsubmit = (event) => {
    event.preventDefault();
    if (running) return running.abort();
    const question = { role: "user", text: input.value.trim(), pictures };
    if (!question.text && !pictures.length) return;
    input.value = "";
    setPictures([]);
    fill(problem);
    running = new AbortController();
    update();
    ask(question);
  };
  input.onkeydown = (event) => {
    if (event.key === "Escape") running?.abort();
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!running) composer.requestSubmit();
  };
  input.onpaste = (event) => chosen()?.pictures && addPictures(event.clipboardData.files);
  files.onchange = () => addPictures(files.files);
  addEventListener("pagehide", () => running && keep());

  const top = h("div", { className: "row spread" }, field("Model", model), button("New chat", startOver));
  return {
    element: h("div", { className: "chat" }, h("h1", { className: "unseen" }, "Chat"), top, about, log, composer),
    update,
  };
}
