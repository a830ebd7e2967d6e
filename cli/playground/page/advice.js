// `advise`, as a list that leads to its lines, and each function's kinds of work.

/** @import { Verdict } from "./checks.js" */
/** @import { Lines } from "./lines.js" */
import { byId, counted, grouped, make } from "page/dom.js";

const MOST_SHOWN = 40;
const WORK = /** @type {const} */ (["arithmetic", "memory", "moves", "control"]);

const share = (/** @type {number} */ part, /** @type {number} */ whole) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;
const total = (/** @type {Advice[]} */ group, /** @type {"cycles" | "bytes"} */ field) => group.reduce((sum, it) => sum + it[field], 0);

/** @param {Advice[]} group of one kind, on one line @returns {Verdict} */
function verdict(group) {
  const [{ kind, address, message }, cycles, bytes] = [group[0], total(group, "cycles"), total(group, "bytes")];
  const size = bytes ? `, ${counted(Math.abs(bytes), "byte")} ${bytes > 0 ? "smaller" : "larger"}` : "";
  const saving = kind === "table_in_ram" ? `${counted(bytes, "byte")} of RAM` : counted(cycles, "cycle") + size;
  const places = group.length > 1 ? `, at ${grouped(group.length)} places such as this` : "";
  return { mood: "hint", text: `${saving}${places}. ${message}`, address };
}

/** A macro's line stands for all its uses. @param {AdviceReport} report @param {Lines} lines @returns {Verdict[]} */
export function adviceVerdicts({ advice }, lines) {
  if (!advice.length) return [{ mood: "good", text: "No advice for the code that ran" }];
  /** @type {Map<string, Advice[]>} */
  const byLine = new Map();
  for (const one of advice) {
    const key = JSON.stringify([one.kind, lines.at(one.address)[0] ?? one.address]);
    if (!byLine.get(key)?.push(one)) byLine.set(key, [one]);
  }
  const groups = [...byLine.values()].sort((a, b) => total(b, "cycles") - total(a, "cycles"));
  const rest = groups.slice(MOST_SHOWN).flat();
  const more = /** @type {Verdict} */ ({ mood: "note", text: `${counted(total(rest, "cycles"), "cycle")} at ${counted(rest.length, "more place")}` });
  return [...groups.slice(0, MOST_SHOWN).map(verdict), ...(rest.length ? [more] : [])];
}

/** With no report, it clears them. @param {AdviceReport} [report] */
export function showTotals(report) {
  const { saved_cycles: saved = 0, total_cycles: all = 0, functions = [] } = report ?? {};
  byId("saving").textContent = saved ? `${grouped(saved)} of ${counted(all, "cycle")} (${share(saved, all)})` : "";
  const row = (/** @type {"th" | "td"} */ tag, /** @type {string[]} */ cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  const rows = functions.map((it) => row("td", [it.function, grouped(it.cycles), ...WORK.map((work) => share(it[work], it.cycles))]));
  byId("work").replaceChildren(...(report ? [row("th", ["function", "own cycles", ...WORK]), ...rows] : []));
}
