// `verify`, `audit` and a lesson's check, each as a list of verdicts that lead to their lines.

/** @import { Simulator } from "./simulator.js" */
import { counted } from "page/dom.js";

/** @typedef {{ mood: "good" | "bad" | "note" | "hint", text: string, address?: number | null }} Verdict */

const seed = () => crypto.getRandomValues(new Uint32Array(1))[0];

/** Messages name the command line's options, of which the page has its own few. @param {string} text */
export function plain(text) {
  return text.replace(/; (choose one with )?option `(max_cycles|length)`[^;]*$/, "").replace(/option `mcu`/g, "the menu of chips");
}

/** @param {JobReport} report @returns {Verdict[]} */
function remarks({ errors, notes }) {
  return [
    ...errors.map((text) => /** @type {Verdict} */ ({ mood: "bad", text: plain(text) })),
    ...notes.map((text) => /** @type {Verdict} */ ({ mood: "note", text: plain(text) })),
  ];
}

/** @param {Simulator} simulator @param {Project} project @returns {Promise<Verdict[]>} */
export async function verify(simulator, project) {
  const report = await simulator.ask("verify", { project, seed: seed() });
  if (report.ok) return [{ mood: "good", text: `${counted(report.messages, "message")}: each digest is the host's ${report.algorithm}` }, ...remarks(report)];
  const failure = report.first_failure;
  const message = failure && `The shortest message that fails has ${counted(failure.length, "byte")}${failure.length ? `: ${failure.message}` : ""}`;
  return [...remarks(report), ...(message ? [/** @type {Verdict} */ ({ mood: "note", text: message })] : [])];
}

/** @param {Simulator} simulator @param {Project} project @param {string} secrets @returns {Promise<Verdict[]>} */
export async function audit(simulator, project, secrets) {
  const report = await simulator.ask("audit", { project, secrets: secrets.split(/[\s,]+/).filter(Boolean) });
  const findings = report.findings.map(({ severity, message, address, instruction }) => {
    return /** @type {Verdict} */ ({ mood: severity === "error" ? "bad" : "note", text: `${instruction}: ${message}`, address });
  });
  return [...(report.ok ? [/** @type {Verdict} */ ({ mood: "good", text: "The audit found no error" })] : []), ...findings, ...remarks(report)];
}

/** @param {Simulator} simulator @param {Project} project @param {Lesson} lesson @returns {Promise<Verdict[]>} */
export async function checkExercise(simulator, project, { exercise }) {
  const goals = await simulator.ask("check", { project, exercise, seed: seed() });
  const verdicts = goals.map(({ met, text, address }) => /** @type {Verdict} */ ({ mood: met ? "good" : "bad", text, address }));
  return goals.every(({ met }) => met) ? [...verdicts, { mood: "good", text: "Solved" }] : verdicts;
}
