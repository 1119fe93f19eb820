// One message of the chat.
import { fill, h, redraw } from "./dom.js";
import { count } from "./format.js";
import { markdown } from "./markdown.js";
import { thumbnail } from "./pictures.js";

export const questionElement = (turn) =>
  h("article", { className: "question", "aria-label": "You" }, turn.pictures.map(thumbnail), h("p", {}, turn.text));

/** An engine that does not know a model's template leaves the reasoning in the text. */
function parts({ reasoning, text }) {
  const inText = /^\s*<think>([^]*?)(?:<\/think>|$)/.exec(text);
  return inText ? [reasoning + inText[1], text.slice(inText[0].length)] : [reasoning, text];
}

export function answerElement(turn) {
  const [thought, body, figures] = [h("div"), h("div"), h("p", { className: "hint figures" })];
  const fold = h("details", {}, h("summary", {}, "Reasoning"), thought);
  const element = h("article", { className: "answer", "aria-label": turn.model }, fold, body, figures);
  function update(running) {
    const [reasoning, text] = parts(turn);
    element.ariaBusy = String(running);
    fold.hidden = !reasoning.trim();
    if (fold.open) redraw(thought, reasoning.length, () => markdown(reasoning));
    redraw(body, text.length, () => markdown(text));
    const doing = running && (text ? "writing" : reasoning ? "reasoning" : "waiting for the model");
    const speed = turn.speed && `${count(turn.tokens)} tokens · ${turn.speed.toFixed(1)} tokens a second`;
    fill(figures, [turn.model, doing, speed, turn.note].filter(Boolean).join(" · "));
  }
  fold.ontoggle = () => update(element.ariaBusy === "true");
  update(false);
  return { element, update };
}
