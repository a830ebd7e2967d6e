// Starts the simulator, and connects the menu, the tabs and the ways to keep work.

import { connectTheme } from "page/controls.js";
import { byId, make, selectById } from "page/dom.js";
import { unpack } from "page/tape.js";
import { Bench } from "./bench.js";
import { audit, checkExercise, verify } from "./checks.js";
import { download, forget, fromLink, serialise, toLink } from "./keeping.js";
import { render } from "./markdown.js";
import { connectSettings, showSettings } from "./settings.js";
import { Shelf, readFiles } from "./shelf.js";
import { Simulator, Superseded } from "./simulator.js";

const TABS = ["lesson", "profile", "advice", "step", "checks"];

const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {unknown} news */
function tell(news) {
  if (news instanceof Superseded) return;
  byId("news").textContent = news instanceof Error ? `That cannot be opened: ${news.message}.` : String(news);
}

class Lab {
  /** Of the work that is open. */
  key = "";
  /** Of the work whose lesson is shown. It stays while a built-in is looked at. */
  lessonKey = "";
  tab = "";

  /** @param {Shelf} shelf @param {Bench} bench */
  constructor(shelf, bench) {
    this.shelf = shelf;
    this.bench = bench;
  }

  /** @param {string} key @param {boolean} keepsLesson */
  async open(key, keepsLesson = false) {
    const project = await this.shelf.take(key);
    const lesson = project.builtin || project.image ? undefined : this.shelf.lessonOf(key);
    [this.key, this.lessonKey] = [key, lesson ? key : keepsLesson ? this.lessonKey : ""];
    history.replaceState(null, "", `#open=${encodeURIComponent(key)}`);
    tell("");
    selectById("menu").replaceChildren(...this.shelf.options());
    selectById("menu").value = key;
    byId("reset").textContent = this.shelf.hasOriginal(key) ? "Reset" : "Delete";
    input("secrets").value = lesson?.exercise.secret ?? "";
    showSettings(project, Boolean(lesson));
    const opened = this.bench.open(project);
    this.#showLesson();
    this.showTab(lesson ? "lesson" : keepsLesson || this.tab === "lesson" || !this.tab ? "profile" : this.tab);
    await opened;
  }

  #showLesson() {
    const lesson = this.shelf.lessonOf(this.lessonKey);
    const opener = (/** @type {string} */ name) => {
      const onclick = () => this.open(`builtin/${name}`, true).catch(tell);
      return this.shelf.hasOriginal(`builtin/${name}`) ? Object.assign(make("button", "link", name), { onclick }) : undefined;
    };
    byId("lesson-tab").hidden = !lesson;
    if (byId("lesson-text").dataset.title !== lesson?.title) byId("lesson-text").scrollTop = 0;
    byId("lesson-text").dataset.title = lesson?.title;
    byId("lesson-text").replaceChildren(...render(lesson?.text ?? "", opener));
    const isOpen = this.key === this.lessonKey;
    byId("check").textContent = isOpen ? "Check my solution" : "Back to the exercise";
    byId("check").onclick = () => {
      if (!isOpen) this.open(this.lessonKey).catch(tell);
      else if (lesson) this.bench.check("goals", (simulator, project) => checkExercise(simulator, project, lesson));
    };
  }

  /** @param {string} chosen */
  showTab(chosen) {
    if (chosen === this.tab) return;
    byId("lab").dataset.tab = this.tab = chosen;
    for (const tab of TABS) {
      byId(`${tab}-tab`).ariaPressed = String(tab === chosen);
      byId(`${tab}-pane`).hidden = tab !== chosen;
    }
    this.bench.setTab(chosen);
  }

  keep() {
    if (!this.shelf.keep(this.key, this.bench.project)) tell("This browser will not keep your work over a reload. Use Save.");
  }

  get work() {
    return this.shelf.work(this.key, this.bench.project);
  }

  /** A link that was shared, or the work that was open before a reload. */
  async obeyAddress() {
    const fields = new URLSearchParams(location.hash.slice(1));
    const [link, key] = [fields.get("work"), fields.get("open")];
    try {
      await this.open(link ? this.shelf.receive(await fromLink(link)) : key && this.shelf.has(key) ? key : this.shelf.firstKey);
    } catch (error) {
      if (!this.key) await this.open(this.shelf.firstKey);
      tell(error);
    }
  }

  /** @param {FileList | null | undefined} files */
  async openFiles(files) {
    if (!files?.length) return;
    await readFiles([...files], selectById("chip").value).then((work) => this.open(this.shelf.receive(work))).catch(tell);
  }

  async reset() {
    if (!confirm("Throw away your work on this?")) return;
    forget(this.key);
    this.shelf.drop(this.key);
    await this.open(this.shelf.has(this.key) ? this.key : this.shelf.firstKey, true);
  }

  async share() {
    input("link").value = `${location.href.split("#")[0]}#work=${await toLink(this.work)}`;
    /** @type {HTMLDialogElement} */ (byId("sharing")).showModal();
    input("link").select();
  }
}

/** @param {Lab} lab */
function connect(lab) {
  const { bench } = lab;
  bench.addEventListener("edit", () => lab.keep());
  selectById("menu").onchange = () => lab.open(selectById("menu").value).catch(tell);
  for (const tab of TABS) byId(`${tab}-tab`).onclick = () => lab.showTab(tab);
  byId("verify").onclick = () => bench.check("verdicts", verify);
  byId("audit").onclick = () => bench.check("verdicts", (simulator, project) => audit(simulator, project, input("secrets").value));
  byId("reset").onclick = () => lab.reset().catch(tell);
  byId("share").onclick = () => lab.share();
  byId("save").onclick = () => download(`${lab.key.replace(/.*\//, "").replace(/[^\w.@-]+/g, "-")}.json`, serialise(lab.work));
  byId("save-source").onclick = () => download(bench.editor.name, bench.editor.view.state.doc.toString());
  byId("load").onclick = () => input("chooser").click();
  input("chooser").onchange = () => lab.openFiles(input("chooser").files).then(() => (input("chooser").value = ""));
  window.ondragover = (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  };
  window.ondrop = (event) => {
    if (event.dataTransfer?.files.length) event.preventDefault();
    lab.openFiles(event.dataTransfer?.files);
  };
  window.onhashchange = () => lab.obeyAddress();
}

async function start() {
  /** @type {PageData} */
  const data = JSON.parse(byId("lab-data").textContent ?? "");
  const module = await WebAssembly.compile(await unpack(data.module, "gzip"));
  const script = URL.createObjectURL(new Blob([data.worker], { type: "text/javascript" }));
  const [runner, checker, explainer] = [0, 1, 2].map(() => new Simulator(module, script));
  const catalogue = await runner.ask("catalogue");
  byId("loading").hidden = true;
  byId("lab").hidden = false;
  const lab = new Lab(new Shelf(data, catalogue, runner), new Bench({ runner, checker, explainer }));
  connectSettings(lab.bench, catalogue.chips, () => lab.keep());
  connect(lab);
  await lab.obeyAddress();
}

connectTheme(byId("switch-theme"));
start().catch((error) => {
  byId("loading").hidden = false;
  byId("loading").textContent = `This page cannot be shown: ${error}`;
  throw error;
});
