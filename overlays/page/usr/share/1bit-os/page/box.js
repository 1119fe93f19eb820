// The box itself: its health, its hardware, its version and its log.
import { call } from "./api.js";
import { bar } from "./bars.js";
import { button } from "./controls.js";
import { h, hint, redraw, section, withCode } from "./dom.js";
import { sentence } from "./format.js";
import { complain } from "./notices.js";
import { state } from "./state.js";
import { updateControls } from "./updates.js";

const HEALTH = { ok: "The box is serving.", loading: "The box is loading its model." };

function health({ health, problems }) {
  return [
    h("p", {}, HEALTH[health] ?? `The box is not serving: ${health}.`, !problems.length && " It reports no problem."),
    h(
      "ul",
      { className: "problems" },
      problems.map((problem) => h("li", {}, withCode(sentence(problem)))),
    ),
  ];
}

function facts({ rows, status: { hardware } }) {
  const gpu = hardware.gpuMemory;
  return [
    h(
      "dl",
      {},
      rows.map(([label, text]) => [h("dt", {}, label), h("dd", {}, text)]),
    ),
    gpu && bar("GPU memory", [{ name: "", bytes: gpu.gttUsed }], gpu.gttSize, [""]),
  ];
}

function logSection() {
  const lines = h("pre", { className: "journal", tabIndex: 0, role: "region", "aria-label": "Log" });
  const onlyProblems = h("input", { type: "checkbox", onchange: () => reload() });
  const reload = () =>
    call("logs", { lines: 300, onlyProblems: onlyProblems.checked }).then((entries) => {
      lines.textContent = entries.join("\n") || "The log has no such lines.";
      lines.scrollTop = lines.scrollHeight;
    }, complain);
  const controls = h(
    "div",
    { className: "row spread" },
    h("label", { className: "check" }, onlyProblems, "Only warnings and errors"),
    button("Refresh", reload),
  );
  return { element: section("Log", controls, lines), reload };
}

export function boxView() {
  const [top, about, version] = [h("div"), h("div"), h("div")];
  const log = logSection();
  function update() {
    const { box } = state;
    const { updates, jobs } = box.status;
    const job = jobs.find((one) => one.call.startsWith("update."));
    redraw(top, [box.health, box.problems], () => health(box));
    redraw(about, box.rows, () => facts(box));
    redraw(version, [updates, job], () =>
      updates ? updateControls(updates, job) : hint("The state of updates cannot be read."),
    );
  }
  const element = h(
    "div",
    {},
    h("h1", { className: "unseen" }, "The box"),
    section("Health", top, about),
    section("Updates and restart", version),
    log.element,
  );
  return { element, enter: log.reload, update };
}
