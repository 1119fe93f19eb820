// What the page knows of the box. It asks again and again, so a reload or a restart of the box loses nothing.
import { call, key, request } from "./api.js";
import { complain, tell } from "./notices.js";

const BUSY_INTERVAL = 1000;
const IDLE_INTERVAL = 5000;
const PATIENCE = 40_000;

/** `served` is /v1/models. Only an admin has `box`, from status.words, and `stored`, from model.list. */
export const state = { admin: undefined, reachable: true, served: [], box: undefined, stored: [] };

const watchedJobs = new Set();
const cancelledJobs = new Set();
let listener = () => {};
let timer;
let round = 0;

export const onChange = (next) => (listener = next);

export const chatModels = () => state.served.filter((model) => (model.kind ?? "chat") === "chat");

async function read() {
  const options = { signal: AbortSignal.timeout(PATIENCE) };
  const next = { reachable: true, served: (await (await request("/v1/models", options)).json()).data };
  if (state.admin === false) return next;
  try {
    const [box, stored] = await Promise.all([call("status.words", {}, options), call("model.list", {}, options)]);
    return { ...next, admin: true, box, stored, agentProblem: undefined };
  } catch (error) {
    if (error.status === 0 || error.status === 401) throw error;
    return error.status === 403 ? { ...next, admin: false } : { ...next, admin: true, agentProblem: error };
  }
}

export async function refresh() {
  clearTimeout(timer);
  const own = ++round;
  const before = state.box?.status.identity.version;
  const next = await read().catch((error) => {
    if (error.status !== 401) return { reachable: false };
    key.forget();
    location.reload();
  });
  if (own !== round || !next) return;
  Object.assign(state, next);
  // Another version may have another page.
  if (before && before !== state.box.status.identity.version) location.reload();
  if (state.box && state.reachable && !state.agentProblem) reportJobs(state.box.status.jobs);
  listener();
  const busy = watchedJobs.size > 0 || !state.reachable || (state.box && state.box.health !== "ok");
  if (!document.hidden) timer = setTimeout(refresh, busy ? BUSY_INTERVAL : IDLE_INTERVAL);
}

/** Says how each job has ended, whoever started it. */
function reportJobs(running) {
  for (const id of watchedJobs) {
    if (running.some((job) => job.id === id)) continue;
    watchedJobs.delete(id);
    if (cancelledJobs.has(id)) continue;
    call("job.follow", { id }).then(
      (result) => tell(result.text ?? (typeof result === "string" ? `Added ${result}` : "Done")),
      complain,
    );
  }
  running.forEach((job) => watchedJobs.add(job.id));
}

/** For jobs that the user is about to cancel, whose failure is then no news. */
export function expectEndOf(isCancelled) {
  state.box.status.jobs.filter(isCancelled).forEach((job) => cancelledJobs.add(job.id));
}

/** Makes a call that changes the box, and says how it has ended. */
export async function change(name, fields) {
  const result = await call(name, fields);
  if (result.job) watchedJobs.add(result.job);
  else tell(result.text);
  await refresh();
}

document.addEventListener("visibilitychange", () => key.get() && !document.hidden && refresh());
