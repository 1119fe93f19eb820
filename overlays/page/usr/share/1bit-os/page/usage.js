// Tokens by day and key: a plot, and its sums as a table.
import { colourOf, legend } from "./bars.js";
import { h, hint, table } from "./dom.js";
import { count, sum } from "./format.js";

const DAY = 24 * 60 * 60 * 1000;
const MOST_COLOURS = 8;

const tokens = (row) => row.inputTokens + row.outputTokens;

function column(day, rows, most, keys) {
  const pieces = rows.map((row) => {
    const piece = h("span", {
      className: colourOf(row.key, keys),
      title: `${day}, ${row.key}: ${count(tokens(row))} tokens`,
    });
    piece.style.height = `${(100 * tokens(row)) / most}%`;
    return piece;
  });
  return h("div", {}, pieces);
}

/** `rows` are by day and key. */
export function usagePlot(rows, days) {
  if (!rows.length) return hint("No request has reached a model in these days.");
  const [byKey, byDay] = ["key", "day"].map((name) => Map.groupBy(rows, (row) => row[name]));
  const keys = [...byKey.keys()].sort((one, other) => sum(byKey.get(other), tokens) - sum(byKey.get(one), tokens));
  const coloured = keys.slice(0, MOST_COLOURS);
  // The box counts days in UTC, and its clock may be ahead of this browser's.
  const last = Math.max(Date.now(), ...[...byDay.keys()].map(Date.parse));
  const dates = Array.from({ length: days }, (_, index) =>
    new Date(last - (days - 1 - index) * DAY).toISOString().slice(0, 10),
  );
  const most = Math.max(1, ...[...byDay.values()].map((ofDay) => sum(ofDay, tokens)));
  const columns = dates.map((day) => column(day, byDay.get(day) ?? [], most, coloured));
  const figures = (key) =>
    ["requests", "inputTokens", "outputTokens"].map((name) => count(sum(byKey.get(key), (row) => row[name])));
  return [
    hint(`${count(most)} tokens`),
    h(
      "div",
      { className: "plot", role: "img", "aria-label": `Tokens by day and key, at most ${count(most)} in a day` },
      columns,
    ),
    h("div", { className: "row spread hint" }, h("span", {}, dates[0]), h("span", {}, dates.at(-1))),
    legend(
      [...coloured, ...(keys.length > MOST_COLOURS ? ["all others"] : [])].map((text) => ({
        colour: colourOf(text, coloured),
        text,
      })),
    ),
    table(
      ["Key", "Requests", "Tokens in", "Tokens out"],
      keys.map((key) => [key, ...figures(key)]),
    ),
  ];
}
