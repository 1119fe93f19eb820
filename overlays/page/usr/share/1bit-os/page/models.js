// The box's models: those on their way, those that it has, and the room that they take.
import { addModelSection } from "./add-model.js";
import { bar } from "./bars.js";
import { button, confirm } from "./controls.js";
import { h, hint, redraw, section } from "./dom.js";
import { size, sum } from "./format.js";
import { modelRow } from "./model-row.js";
import { change, expectEndOf, state } from "./state.js";

async function cancel(name) {
  if (!(await confirm(`Stop the download of ${name}?`, "What has arrived so far is deleted.", "Stop it"))) return;
  if (state.box.status.models.downloads.length === 1) expectEndOf((job) => job.call === "model.add");
  await change("model.remove", { name });
}

function downloadRow({ name, done, total }) {
  const progress = h("progress", { "aria-label": name, ...(total && { value: done, max: total }) });
  return h(
    "li",
    {},
    h(
      "div",
      { className: "grow" },
      h("strong", {}, name),
      progress,
      hint(total ? `${size(done)} of ${size(total)}` : "Looking for it"),
    ),
    total > 0 && button("Cancel", () => cancel(name), { name: `cancel ${name}`, "aria-label": `Cancel ${name}` }),
  );
}

function room({ hardware: { disk }, models }, stored) {
  const names = stored.map((model) => model.name);
  const files = stored.map((model) => ({ name: model.name, bytes: model.size }));
  const rest = Math.max(0, disk.size - disk.free - sum(files, (file) => file.bytes));
  return [
    models?.memory &&
      bar(
        "Memory",
        models.memory.loaded.map(({ name, memory }) => ({ name, bytes: memory })),
        models.memory.budget,
        names,
      ),
    bar("Disk", [...files, { name: "all else", bytes: rest }], disk.size, names),
  ];
}

export function modelsView() {
  const [welcome, downloads, list, bars] = [h("div"), h("div"), h("div"), h("div", { className: "pair" })];
  const adding = addModelSection();
  let namesSeen;
  function update() {
    const { status } = state.box;
    const coming = status.models?.downloads ?? [];
    const stored = state.stored.filter((model) => !coming.some((one) => one.name === model.name));
    const isNew = !stored.length && !coming.length;
    redraw(welcome, isNew, () =>
      h("h1", { className: isNew ? "" : "unseen" }, isNew ? "Choose your first model" : "Models"),
    );
    redraw(
      downloads,
      coming,
      () => coming.length > 0 && section("Downloads", h("ul", { className: "items" }, coming.map(downloadRow))),
    );
    redraw(
      list,
      stored,
      () => stored.length > 0 && section("On this box", h("ul", { className: "items" }, stored.map(modelRow))),
    );
    redraw(bars, [status.hardware.disk, status.models?.memory, state.stored], () => room(status, state.stored));
    const names = state.stored.map((model) => model.name).join();
    if (names !== namesSeen) adding.reload();
    namesSeen = names;
  }
  return { element: h("div", {}, welcome, downloads, list, adding.element, section("Room", bars)), update };
}
