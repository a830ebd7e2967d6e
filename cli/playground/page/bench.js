// The open project: its files in the editor, and what the simulator makes of each edit.

/** @import { Verdict } from "./checks.js" */
/** @import { Simulator } from "./simulator.js" */
import { byId, make, selectById } from "page/dom.js";
import { adviceVerdicts, showTotals } from "./advice.js";
import { plain } from "./checks.js";
import { Editor } from "./editor.js";
import { Scoreboard, showProfile } from "./figures.js";
import { DISASSEMBLY, Lines } from "./lines.js";
import { Refusal, Superseded } from "./simulator.js";
import { Stepper } from "./stepper.js";

export const ASSEMBLY = /\.(S|s|sx)$/;

/** Sends "edit" when the user changes a file, and "figures" when a run has ended. */
export class Bench extends EventTarget {
  /** @type {Project} */
  project = { mcu: null, builtin: null, image: null, files: [], message: null, function: null };
  /** @type {Figures | undefined} */
  figures;
  /** Of the text as it is, if that has run. @type {Lines | undefined} */
  #lines;
  /** By the list that shows them. @type {Map<string, Remark[]>} */
  #remarks = new Map();
  #scoreboard = new Scoreboard();
  #stepper = new Stepper((address, hasMoved) => this.#follow(address, hasMoved));
  #tab = "";

  /** @param {Record<"runner" | "checker" | "explainer", Simulator>} simulators */
  constructor(simulators) {
    super();
    this.simulators = simulators;
    this.editor = new Editor(byId("editor"), {
      edited: (name, text) => this.#edited(name, text),
      marked: () => this.#stepper.setBreakpoints(this.#breakpoints()),
      explain: (place, text) => this.#explain(place, text),
    });
    selectById("files").onchange = () => this.showFile(selectById("files").value);
  }

  /** @param {Project} project */
  open(project) {
    [this.project, this.figures, this.#scoreboard] = [project, undefined, new Scoreboard()];
    for (const id of ["numbers", "outcome", "hot", "whole-flame"]) byId(id).replaceChildren();
    this.#stepper.reset();
    this.editor.clear();
    this.#lines = undefined;
    const { files } = project;
    selectById("files").replaceChildren(...(files.length ? files : [{ name: DISASSEMBLY }]).map(({ name }) => new Option(name)));
    this.showFile((files.find(({ name }) => ASSEMBLY.test(name)) ?? files.find(({ name }) => name.endsWith(".c")))?.name ?? selectById("files").value);
    return this.run();
  }

  /** @param {string} name */
  showFile(name) {
    const { files, builtin } = this.project;
    const file = files.find((it) => it.name === name);
    if (!file && name !== DISASSEMBLY) return;
    // A built-in's C is compiled already, and with it whatever no assembly includes.
    const isAssembled = ASSEMBLY.test(name) || (this.figures?.files.includes(name) ?? false);
    const isEditable = Boolean(file) && (!builtin || isAssembled);
    selectById("files").value = name;
    byId("file-note").textContent = isEditable ? "" : "read-only: the page assembles, but has no C compiler";
    this.editor.show(file ?? { name, text: this.#lines?.disassembly ?? "" }, isEditable);
    this.#annotate();
  }

  #annotate() {
    if (this.#lines) this.editor.showCosts(this.#lines.cyclesIn(this.editor.name));
    this.editor.showRemarks([...this.#remarks.values()].flat());
  }

  /** @param {SourceLine | undefined} place */
  #goTo(place) {
    if (!place) return;
    this.showFile(place.file);
    if (this.editor.name === place.file) this.editor.goTo(place.line);
  }

  /** @param {string} name @param {string} text */
  #edited(name, text) {
    this.project.files = this.project.files.map((file) => (file.name === name ? { name, text } : file));
    this.dispatchEvent(new Event("edit"));
    // The editor takes no orders while it reports a change.
    queueMicrotask(() => this.run());
  }

  async run() {
    const { project } = this;
    this.simulators.checker.cancel();
    for (const id of ["goals", "verdicts", "advice"]) this.#list(id, []);
    showTotals();
    this.#lines = undefined;
    byId("lab").ariaBusy = "true";
    try {
      this.#show(await this.simulators.runner.ask("figures", { project }));
    } catch (error) {
      if (error instanceof Superseded) return;
      this.#stepper.close("There is nothing to step through until the program runs.");
      this.#fail("problems", error);
    }
    byId("results").classList.toggle("stale", !this.#lines);
    byId("editor").classList.toggle("stale", !this.#lines);
    byId("lab").ariaBusy = "false";
    this.dispatchEvent(new Event("figures"));
    await this.#fillTab();
  }

  /** @param {Figures} figures */
  #show(figures) {
    const [isFirst, { files, message }] = [!this.figures, this.project];
    [this.figures, this.#lines] = [figures, new Lines(figures, files.length > 0)];
    this.#scoreboard.show(figures, message !== null);
    showProfile(figures, (address) => this.#goTo(this.#lines?.at(address)[0]));
    if (!files.length) {
      this.editor.clear();
      this.showFile(DISASSEMBLY);
    }
    const { errors, notes, fault, verdict } = figures.run;
    // What main returns is shown with the figures, and is no fault here.
    const faults = errors.filter((text) => !text.includes("exit value is not 0"));
    const runaway = verdict === "cycle_limit" ? ". Is there an endless loop? The cycles beside the lines are those of its start" : "";
    this.#list("problems", [
      ...faults.map((text) => /** @type {Verdict} */ ({ mood: "bad", text: plain(text) + runaway, address: fault?.address })),
      ...notes.map((text) => /** @type {Verdict} */ ({ mood: "note", text: plain(text) })),
    ], figures.warnings);
    if (isFirst && this.project.builtin) this.#goToHottest();
  }

  #goToHottest() {
    const [line] = [...(this.#lines?.cyclesIn(this.editor.name) ?? [])].sort((a, b) => b[1] - a[1])[0] ?? [1];
    this.editor.goTo(line, false);
  }

  /** @param {string} id @param {unknown} error */
  #fail(id, error) {
    if (!(error instanceof Refusal)) throw error;
    this.#list(id, error.mistakes.length ? [] : [{ mood: "bad", text: plain(error.message) }], error.mistakes);
  }

  /** Fills a list, and marks the lines that it speaks of. @param {string} id @param {Verdict[]} verdicts @param {Mistake[]} mistakes */
  #list(id, verdicts, mistakes = []) {
    const entries = [
      ...mistakes.map(({ is_error: isError, message, locations, column, width }) => ({ mood: isError ? "bad" : "note", text: message, locations, span: { column, width } })),
      ...verdicts.map(({ mood, text, address }) => ({ mood, text, locations: this.#lines?.at(address ?? -1) ?? [], span: {} })),
    ];
    const link = (/** @type {SourceLine} */ place) => Object.assign(make("button", "link", `${place.file}:${place.line}`), { onclick: () => this.#goTo(place) });
    byId(id).replaceChildren(...entries.map(({ mood, text, locations }) => make("li", mood, ...locations.map(link), text)));
    this.#remarks.set(id, entries.flatMap(({ mood, text, locations, span }) => {
      return locations.map((place, depth) => /** @type {Remark} */ ({ ...place, ...(depth ? {} : span), message: text, severity: mood === "bad" ? "error" : "info" }));
    }));
    if (id === "problems" || entries.length) this.#annotate();
  }

  /** @param {string} id the list for its verdicts @param {(simulator: Simulator, project: Project) => Promise<Verdict[]>} check */
  async check(id, check) {
    for (const other of ["goals", "verdicts"]) byId(other).querySelector(".busy")?.remove();
    byId(id).replaceChildren(make("li", "note busy", "Checking…"));
    try {
      this.#list(id, await check(this.simulators.checker, this.project));
    } catch (error) {
      if (!(error instanceof Superseded)) this.#fail(id, error);
    }
  }

  /** @param {string} tab the one that is shown */
  setTab(tab) {
    this.#tab = tab;
    this.#stepper.close(tab === "step" ? "Recording…" : "");
    return this.#fillTab();
  }

  /** A recording and advice take longer than the figures, so each is made only while it is looked at. */
  async #fillTab() {
    if (this.#lines && this.#tab === "step") await this.#record();
    else if (this.#lines && this.#tab === "advice") await this.#advise(this.#lines);
  }

  /** @param {Lines} lines */
  async #advise(lines) {
    byId("advice").replaceChildren(make("li", "note busy", "Looking…"));
    try {
      const report = await this.simulators.runner.ask("advise", { project: this.project });
      this.#list("advice", adviceVerdicts(report, lines));
      showTotals(report);
    } catch (error) {
      if (!(error instanceof Superseded)) this.#fail("advice", error);
    }
  }

  async #record() {
    try {
      const { html, errors } = await this.simulators.runner.ask("record", { project: this.project });
      if (!html) this.#stepper.close(errors.map(plain).join(" "));
      else if (this.#tab === "step") await this.#stepper.open(html, this.#breakpoints());
    } catch (error) {
      if (error instanceof Refusal) this.#stepper.close(plain(error.message));
      else if (!(error instanceof Superseded)) throw error;
    }
  }

  #breakpoints() {
    return this.editor.breakpoints.flatMap((place) => this.#lines?.entriesOf(place) ?? []);
  }

  /** @param {number | undefined} address @param {boolean} mayTurn whether another file may be shown */
  #follow(address, mayTurn) {
    const chain = this.#lines?.at(address ?? -1) ?? [];
    const here = () => chain.filter(({ file }) => file === this.editor.name).map(({ line }) => line);
    if (mayTurn && chain.length && !here().length) this.showFile(chain[chain.length - 1].file);
    if (this.editor.name) this.editor.showCurrent(here());
  }

  /** The instruction that a line made, or else the line as it is written. @param {SourceLine} place @param {string} text */
  async #explain(place, text) {
    const [lines, mcu] = [this.#lines, this.figures?.run.mcu ?? this.project.mcu];
    const written = text.replace(/\/\*.*|\/\/.*/, "");
    const [address] = lines?.addressesOf(place) ?? [];
    const made = lines?.at(address)[0]?.line === place.line ? lines?.instructions.get(address)?.name : undefined;
    // Names and macros' parameters mean nothing outside the source, but a label reads better than a distance.
    const hasOnlyLabel = /^\s*([\w.]+:)?\s*(br|j|r?call|rjmp)/.test(written);
    for (const line of hasOnlyLabel ? [written, made] : [made, written]) {
      const answer = line && (await this.simulators.explainer.ask("explain", { line, mcu }).catch(() => undefined));
      if (!answer) continue;
      const [{ instruction, title, description, operation, cores }] = answer.forms;
      const parts = [make("b", "", `${instruction}: ${title}`), description, make("code", "", operation), make("span", "faint", cores[0].reason ?? "")];
      return make("div", "explanation", ...parts.map((part) => make("div", "", part)));
    }
    return null;
  }
}
