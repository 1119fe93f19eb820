<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>1bit OS</title>
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark; --line: #8884; --soft: #8881; }
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem; }
  h1 { font-size: 1.4rem; margin-bottom: 0; }
  h2 { font-size: 1rem; margin: 2rem 0 .5rem; }
  form, .row { display: flex; gap: .5rem; align-items: start; }
  input, button { font: inherit; padding: .45rem .8rem; border: 1px solid var(--line); border-radius: .4rem; }
  input, pre { flex: 1; min-width: 0; }
  pre, #chat p { white-space: pre-wrap; overflow-wrap: anywhere; padding: .5rem .8rem; border-radius: .4rem; }
  pre { font-size: .85rem; margin: 0; background: var(--soft); }
  #chat p { margin: 0 0 .5rem; }
  #health::before { content: "\25CF\20"; color: #d98a00; }
  #health.ok::before { color: #1a9c4b; }
  .user { background: var(--soft); }
  .thought, small { color: GrayText; }
  .error { color: #d33; }
</style>
<h1>1bit OS <small>${image.version}, ${engine.kind}</small></h1>
<p><span id="health" role="status">Checking</span> <span id="model"></span></p>

<h2><label for="key">API key</label></h2>
<div class="row"><input id="key" type="password" autocomplete="off" placeholder="On the box's screen, or from: 1bit-os box HOST key"></div>

<h2><label for="prompt">Chat</label></h2>
<div id="chat" aria-live="polite"></div>
<form id="form"><input id="prompt" autocomplete="off" placeholder="Ask something"><button id="send">Send</button></form>

<h2>From a terminal</h2>
<div class="row"><pre id="curl"></pre><button id="copy">Copy</button></div>

<script>
"use strict";
const element = id => document.getElementById(id);
const messages = [];
let answering = null;

const api = (path, request) => fetch(path, {
  ...request,
  headers: { "Authorization": "Bearer " + element("key").value.trim(), "Content-Type": "application/json" },
});

function add(parent, tag, kind, text) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className: kind, textContent: text }));
}

async function showStatus() {
  const status = await fetch("/health").then(response => response.status, () => 0);
  element("health").className = status === 200 ? "ok" : "";
  element("health").textContent = status === 200 ? "Ready" : status === 0 ? "The box does not answer" : "Loading the model";
  let model = "";
  if (status === 200 && element("key").value) {
    const response = await api("/v1/models").catch(() => null);
    model = response?.ok ? "with " + (await response.json()).data[0].id : "but the key is wrong";
  }
  element("model").textContent = model === "with probe" ? "with the probe model, which only goes on with the alphabet" : model;
}

async function streamAnswer(paragraph) {
  const response = await api("/v1/chat/completions", {
    method: "POST", body: JSON.stringify({ messages, stream: true }), signal: answering.signal,
  });
  if (!response.ok) throw new Error((await response.json()).error.message);
  const thought = add(paragraph, "span", "thought", "");
  const answer = add(paragraph, "span", "answer", "");
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter(one => one.startsWith("data: {"))) {
      const event = JSON.parse(line.slice("data: ".length));
      if (event.error) throw new Error(event.error.message);
      thought.textContent += event.choices[0]?.delta.reasoning_content ?? "";
      answer.textContent += event.choices[0]?.delta.content ?? "";
    }
  }
  return answer.textContent;
}

element("form").onsubmit = async event => {
  event.preventDefault();
  if (answering) return answering.abort();
  const content = element("prompt").value.trim();
  if (!content) return;
  element("prompt").value = "";
  element("send").textContent = "Stop";
  answering = new AbortController();
  messages.push({ role: "user", content });
  add(element("chat"), "p", "user", content);
  try {
    messages.push({ role: "assistant", content: await streamAnswer(add(element("chat"), "p", "", "")) });
  } catch (error) {
    messages.pop();
    add(element("chat"), "p", "error", error.name === "AbortError" ? "Stopped" : error.message);
  }
  answering = null;
  element("send").textContent = "Send";
};

element("curl").textContent = "curl " + location.origin + "/v1/chat/completions -H \"Authorization: Bearer $KEY\" \\\n"
  + "  --json '" + JSON.stringify({ messages: [{ role: "user", content: "Hello" }] }) + "'";
// navigator.clipboard exists only on https pages.
element("copy").onclick = () => {
  getSelection().selectAllChildren(element("curl"));
  document.execCommand("copy");
};

element("key").value = sessionStorage.getItem("key") ?? "";
element("key").oninput = () => {
  sessionStorage.setItem("key", element("key").value);
  showStatus();
};
showStatus();
setInterval(showStatus, 3000);
</script>
