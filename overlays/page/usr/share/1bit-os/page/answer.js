// One streamed answer of a model.
import { linesOf, Refusal, request } from "./api.js";

function asMessage({ role, text, pictures = [] }, sees) {
  if (!sees || !pictures.length) return { role, content: text };
  return {
    role,
    content: [...pictures.map((url) => ({ type: "image_url", image_url: { url } })), { type: "text", text }],
  };
}

/** Adds to `answer` as the tokens come, and calls `changed` each time. */
export async function streamAnswer(model, turns, answer, changed, signal) {
  const messages = turns.map((turn) => asMessage(turn, model.pictures));
  const body = { model: model.id, messages, stream: true, stream_options: { include_usage: true } };
  let firstToken;
  for await (const line of linesOf(await request("/v1/chat/completions", { body, signal }))) {
    if (line.startsWith("data: [DONE]")) return;
    if (!line.startsWith("data: ")) continue;
    const event = JSON.parse(line.slice("data: ".length));
    if (event.error) throw new Refusal(event.error.message);
    const { delta = {}, finish_reason: end } = event.choices?.[0] ?? {};
    firstToken ??= performance.now();
    answer.reasoning += delta.reasoning_content ?? "";
    answer.text += delta.content ?? "";
    if (end === "length") answer.note = "the context is full";
    if (event.usage) {
      answer.tokens = event.usage.completion_tokens;
      answer.speed = event.timings?.predicted_per_second ?? (1000 * answer.tokens) / (performance.now() - firstToken);
    }
    changed();
  }
  throw new Refusal("the answer broke off");
}
