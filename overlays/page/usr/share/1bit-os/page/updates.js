// The box's version: what waits, and going forward, back, or through a restart.
import { call } from "./api.js";
import { button, confirm } from "./controls.js";
import { fill, h, hint } from "./dom.js";
import { markdown } from "./markdown.js";
import { complain } from "./notices.js";
import { change, expectEndOf } from "./state.js";

const CUT_OFF = "Answers that are running are cut off.";

const asking = (label, question, consequence, name, className = "") =>
  button(label, async () => (await confirm(question, consequence, label)) && change(name), { className });

function notesOf(version) {
  const notes = h("div", { className: "notes", tabIndex: 0, role: "region", "aria-label": `Notes of ${version}` });
  call("update.notes").then(
    ({ text }) => fill(notes, text ? markdown(text) : hint("It came with no notes.")),
    complain,
  );
  return notes;
}

function cancel() {
  expectEndOf((job) => job.call.startsWith("update."));
  return change("update.cancel");
}

/** `job` is an update that is under way. */
export function updateControls({ source, running, pending, onTrial }, job) {
  const back = `The box restarts into the version before, and does not take ${running} again. ${CUT_OFF}`;
  return [
    onTrial && h("p", {}, `Version ${running} is on trial. If it does not answer, the box goes back by itself.`),
    job && [h("progress", { "aria-label": "Update" }), hint(job.detail || "Fetching the update.")],
    pending && [
      h("p", {}, h("strong", {}, `Version ${pending} is installed, and waits for a restart.`)),
      notesOf(pending),
    ],
    h(
      "div",
      { className: "row" },
      pending && asking("Restart and update", `Restart into ${pending}?`, CUT_OFF, "update.restart", "primary"),
      pending &&
        asking(
          "Remove the update",
          `Remove version ${pending}?`,
          "The box takes it again only when you ask.",
          "update.cancel",
        ),
      job && button("Cancel the update", cancel),
      source === "CHANNEL" &&
        !pending &&
        !job &&
        button("Update now", () => change("update.channel", { byTimer: false })),
      !pending && asking("Restart", "Restart the box?", CUT_OFF, "reboot"),
      asking("Roll back", "Go back to the version before?", back, "boot.rollback", "danger"),
    ),
  ];
}
