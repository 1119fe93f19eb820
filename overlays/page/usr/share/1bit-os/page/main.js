// Signs in, and shows the view that the address names.
import { key } from "./api.js";
import { boxView } from "./box.js";
import { chatView } from "./chat.js";
import { connectView } from "./connect.js";
import { confirm } from "./controls.js";
import { fill, h, hint, redraw } from "./dom.js";
import { keysView } from "./keys.js";
import { modelsView } from "./models.js";
import { explain } from "./notices.js";
import { signInView } from "./sign-in.js";
import { onChange, refresh, state } from "./state.js";

const VIEWS = [
  { id: "chat", title: "Chat", make: chatView },
  { id: "models", title: "Models", make: modelsView, admin: true },
  { id: "connect", title: "Connect", make: connectView },
  { id: "keys", title: "Keys", make: keysView, admin: true },
  { id: "box", title: "Box", make: boxView, admin: true },
];

const [main, tabs, health, signOut] = ["view", "tabs", "health", "sign-out"].map((id) => document.getElementById(id));

/** Each view is made once, so an answer goes on while another view is open. */
const made = new Map();

function healthInWords() {
  if (!state.reachable) return ["bad", "No answer from the box"];
  if (state.agentProblem) return ["bad", "The agent does not answer"];
  const { health = "ok", problems = [] } = state.box ?? {};
  if (health === "loading") return ["warn", "Loading the model"];
  if (health !== "ok") return ["bad", "Not serving"];
  return problems.length
    ? ["warn", problems.length === 1 ? "1 problem" : `${problems.length} problems`]
    : ["good", "Ready"];
}

function show() {
  const [kind, words] = healthInWords();
  health.className = kind;
  redraw(health, words, () => words);
  if (state.admin === undefined) return;

  const allowed = VIEWS.filter((view) => state.admin || !view.admin);
  if (!allowed.some((view) => `#${view.id}` === location.hash)) {
    history.replaceState(null, "", state.box && !state.stored.length ? "#models" : "#chat");
  }
  const current = allowed.find((view) => `#${view.id}` === location.hash);
  document.title = `${current.title} · ${state.box?.status.identity.host ?? "1bit OS"}`;
  redraw(tabs, current.id, () =>
    allowed.map((view) =>
      h("a", { href: `#${view.id}`, name: view.id, "aria-current": view === current ? "page" : "false" }, view.title),
    ),
  );
  if (current.admin && !state.box) return fill(main, hint(explain(state.agentProblem)));

  if (!made.has(current)) made.set(current, current.make());
  const view = made.get(current);
  if (!view.element.isConnected) {
    fill(main, view.element);
    view.enter?.();
  }
  view.update();
}

function start() {
  fill(main);
  signOut.hidden = false;
  onChange(show);
  refresh();
}

/** A code must not stay in the browser's history. */
function takeCode() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", "/");
  return code;
}

signOut.onclick = async () => {
  if (
    await confirm(
      "Sign out?",
      "This browser forgets its key and the chat. The box cannot show a named key again.",
      "Sign out",
    )
  ) {
    key.forget();
    location.replace("/");
  }
};

addEventListener("hashchange", () =>
  location.hash.startsWith("#code=") ? location.reload() : state.admin !== undefined && show(),
);

const code = takeCode();
if (key.get() && !code) start();
else {
  fill(main, signInView(code, start));
  main.querySelector("[autofocus]").focus();
}
