// The box's API, with the key that this browser has.

export const key = {
  get: () => localStorage.getItem("key"),
  set: (value) => localStorage.setItem("key", value),
  forget() {
    localStorage.removeItem("key");
    sessionStorage.clear();
  },
};

/** What the box has refused. The status is 0 when it did not answer. */
export class Refusal extends Error {
  constructor(problem, fix = "", status = 200) {
    super(problem);
    Object.assign(this, { fix, status });
  }
}

const silence = () => new Refusal("the box does not answer", "", 0);

export async function request(path, { body, signal, withKey = key.get() } = {}) {
  const headers = { "Content-Type": "application/json", ...(withKey && { Authorization: `Bearer ${withKey}` }) };
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers,
    signal,
  }).catch((error) => {
    throw error.name === "AbortError" ? error : silence();
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(
    answer.problem ?? answer.error?.message ?? `the box answered with ${response.status}`,
    answer.fix,
    response.status,
  );
}

/** The lines of an answer, as they come. A caller who stops early ends the connection. */
export async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      yield* lines;
    }
  } catch (error) {
    throw error.name === "AbortError" ? error : silence();
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** One of the agent's calls. For a job it returns `{ job }` at once, since a browser has only six connections. */
export async function call(name, fields = {}, options = {}) {
  for await (const line of linesOf(await request(`/box/v1/${name}`, { body: fields, ...options }))) {
    const reply = JSON.parse(line);
    if (reply.type === "started") return { job: reply.job };
    if (reply.type === "result") return reply.value;
    if (reply.type === "error") throw new Refusal(reply.problem, reply.fix);
  }
  throw silence();
}
