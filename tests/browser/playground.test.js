// The playground, as a student uses it. Its figures must be the command's.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { PHONE, PROJECTOR, folder, open, position, screenshotPath, sim, text } from "./support.js";

const SHA256 = "sha256.balanced@atmega128";
const LAB = join(folder, "lab.html");
sim(["playground", "-o", LAB]);

const repository = (/** @type {string} */ path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const json = (/** @type {string[]} */ ...words) => JSON.parse(sim([...words, "--json"]));
const settled = (/** @type {Page} */ page) => page.waitForSelector('#lab[aria-busy="false"]');

/** @param {string} key @param {Parameters<typeof open>[1]} options */
async function lab(key = "", options = {}, file = LAB) {
  const page = await open(file, { hash: key && `#open=${encodeURIComponent(key)}`, ...options });
  await settled(page);
  return page;
}

/** @param {Page} page @param {string} source */
async function replaceSource(page, source) {
  await page.focus(".cm-content");
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(source);
  await settled(page);
}

/** Adds a line after the first that holds `words`. @param {Page} page @param {string} words @param {string} line */
async function addLine(page, words, line) {
  await page.focus(".cm-content");
  for (const key of ["Control+Home", "Control+f"]) await page.keyboard.press(key);
  await page.keyboard.type(words);
  for (const key of ["Enter", "Escape", "End", "Enter"]) {
    await page.keyboard.press(key);
    // The editor draws what it has scrolled to in the next frame.
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  }
  await page.keyboard.insertText(line);
  await settled(page);
}

/** @param {Page} page */
async function numbers(page) {
  return (await page.locator(".figure b").allTextContents()).map((it) => Number(it.replaceAll(",", "")));
}

/** @param {Page} page @param {string} button @param {string} list */
async function verdicts(page, button, list) {
  await page.click(button);
  await page.waitForSelector(`${list} li:not(.busy)`);
  return text(page, list);
}

test("a built-in has the command's figures, and an edit changes them", async () => {
  assert.ok(statSync(LAB).size < 6e6);
  const page = await lab(`builtin/${SHA256}`);
  await page.fill("#message", "hello");
  await settled(page);
  const [run, kernel] = [json("run", SHA256, "--text", "hello"), json("measure", SHA256, "--text", "hello", "--function", "sha256_compress")];
  assert.deepEqual(await numbers(page), [run.cycles, kernel.max_cycles, kernel.flash_bytes, kernel.ram_bytes]);
  assert.equal(await text(page, "#outcome"), `chip${run.digest.value}host${run.digest.expected} ✓ equal`);
  assert.ok(await page.locator("#whole-flame .frame", { hasText: "Maj" }).count());

  await addLine(page, "xor_word \\f, spare", "nop");
  assert.deepEqual(await numbers(page), [run.cycles + 64, kernel.max_cycles + 64, kernel.flash_bytes + 4, kernel.ram_bytes]);
  assert.deepEqual(await page.locator(".figure span").allTextContents(), ["+64", "+64", "+4", ""]);
  assert.ok((await page.locator(".cycles").allTextContents()).includes("64"));
  await page.screenshot({ path: screenshotPath("playground.builtin") });

  await addLine(page, "nop", "sbrc \\f, 0 $ ld \\f, Y");
  assert.match(await text(page, "#outcome"), /✗ different$/);
  await page.click("#checks-tab");
  assert.match(await verdicts(page, "#verify", "#verdicts"), /shortest message that fails has 0 bytes/);
  assert.match(await verdicts(page, "#audit", "#verdicts"), /sha256_balanced\.S:\d+.*sbrc/);
  assert.match(await text(page, ".cm-line:has(.cm-lintRange-error)"), /sbrc/);
});

test("advice leads to its lines, follows edits, and saves what it says", async () => {
  const page = await lab();
  const shift = "ldi r18, 8\n1: lsl r24\nrol r25\ndec r18\nbrne 1b";
  const program = (/** @type {string} */ body) => `.global main\nmain: lds r24, 0x100\n${body}\nsts 0x100, r24\nsts 0x101, r25\nret\n`;
  await replaceSource(page, program(`${shift}\nldi r30, 1`));
  assert.match(await verdicts(page, "#advice-tab", "#advice"), /:4\s*38 cycles, 6 bytes smaller\. A loop shifts 16 bits left by 8.*:8\s*1 cycle.*Remove `ldi r30/);
  assert.match(await text(page, "#saving"), /^39 of \d+ cycles/);
  assert.match(await text(page, "#work"), /arithmetic.*main51/);
  await page.screenshot({ path: screenshotPath("playground.advice") });

  await page.locator("#advice .link").last().click();
  await page.keyboard.press("Shift+End");
  assert.equal(await page.evaluate(() => String(getSelection())), "ldi r30, 1");

  const [before] = await numbers(page);
  await replaceSource(page, program("mov r25, r24\nclr r24"));
  await page.waitForSelector("#advice .good");
  assert.equal((await numbers(page))[0], before - 39);
  assert.equal(await text(page, "#saving"), "");
});

test("a mistake is marked in place, and an instruction is explained", async () => {
  const page = await lab();
  await page.screenshot({ path: screenshotPath("playground.lesson") });
  assert.match(await text(page, "#outcome"), /main returns21/);
  await page.locator(".cm-line", { hasText: "mov r18" }).hover({ position: { x: 50, y: 8 } });
  assert.match(await text(page, ".explanation"), /Copies r24 to r18.*1 cycle/);
  await addLine(page, "main:", "ldi r4, 7");
  assert.equal(await text(page, ".cm-lintRange-error"), "r4");
  assert.equal(await text(page, "#problems"), "first.S:10ldi takes r16 to r31");
  await page.screenshot({ path: screenshotPath("playground.mistake") });
});

test("every lesson starts unsolved, and its answer solves it", async () => {
  const page = await lab();
  const keys = await page.locator('optgroup[label="Lessons"] option').evaluateAll((all) => all.map((it) => it.getAttribute("value") ?? ""));
  assert.equal(keys.length, 8);
  for (const key of keys) {
    await page.selectOption("#menu", key);
    await page.locator("#lesson-text h2", { hasText: key.slice("lesson/".length) }).waitFor();
    await settled(page);
    assert.equal(await text(page, "#problems"), "", key);
    assert.doesNotMatch(await verdicts(page, "#check", "#goals"), /Solved/, key);
    await replaceSource(page, readFileSync(repository(`docs/lessons/answers/${await page.inputValue("#files")}`), "utf8"));
    assert.match(await verdicts(page, "#check", "#goals"), /Solved$/, key);
  }
  await page.click("#lesson-text .link");
  await page.waitForSelector("#outcome b");
  await page.click("#lesson-tab");
  await page.click("text=Back to the exercise");
  await page.locator(".cm-line", { hasText: ".rept 16" }).waitFor();
});

test("stepping follows the editor's lines and breakpoints, and outlasts an edit", async () => {
  const page = await lab("lesson/What a cycle count is made of");
  await page.locator(".cm-lineNumbers .cm-gutterElement", { hasText: /^9$/ }).click();
  await page.click("#step-tab");
  await page.waitForSelector("#app");
  assert.equal((await position(page)).cycles, 102);
  for (const id of ["#continue-on", "#continue-on", "#instruction-on", "#instruction-back"]) await page.click(id);
  assert.deepEqual([(await position(page)).step, await text(page, ".running")], [8, " add r24, r0"]);
  await page.screenshot({ path: screenshotPath("playground.step") });
  await addLine(page, "brne", "nop");
  await page.locator("#position", { hasText: "of 103" }).waitFor();
  await page.keyboard.press("ArrowLeft");
  assert.equal((await position(page)).step, 8, "the editor keeps its keys");
});

test("an endless loop and a runaway macro leave the page alive", async () => {
  const page = await lab();
  await replaceSource(page, ".global main\nmain: inc r0\nrjmp main");
  assert.match(await text(page, "#problems"), /endless loop/);
  await replaceSource(page, ".macro m\nm\n.endm\nm");
  assert.match(await text(page, "#problems"), /does one call itself/);
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(".global main\nmain: lds r0, 0x3f + 0x20\nrjmp main");
  await replaceSource(page, ".global main\nmain: ldi r24, 5\nclr r25\nret");
  assert.equal(await text(page, "#outcome"), "main returns5");
});

test("work survives a reload, a file and a link, and stays text", async () => {
  const page = await lab();
  const source = '.global main\nmain: ldi r24, 9\nclr r25\nret\n.warning "<b>bold</b></script>"';
  await replaceSource(page, source);
  await page.reload();
  await settled(page);
  assert.equal(await text(page, "#outcome"), "main returns9");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  await page.click("#share");
  await page.waitForSelector("#sharing");
  const hash = new URL(await page.inputValue("#link")).hash;

  const other = await lab();
  await replaceSource(other, ".global main\nmain: ldi r24, 1\nclr r25\nret");
  await other.evaluate((to) => (location.hash = to), hash);
  await other.locator("#outcome", { hasText: "9" }).waitFor();
  assert.match(await text(other, "#problems"), /<b>bold<\/b><\/script>/);
  assert.equal(await other.locator("#problems b").count(), 0);
  await other.selectOption("#menu", "lesson/First steps in assembly");
  await other.locator("#outcome", { hasText: "1" }).waitFor();

  const third = await lab("", { hash: hash.slice(0, -9) });
  await third.locator("#news", { hasText: "cut short" }).waitFor();
  for (const [path, value] of [[await download.path(), "9"], [repository("tests/fixtures/playground_work_1.json"), "36"]]) {
    await third.setInputFiles("#chooser", { name: "work.json", mimeType: "application/json", buffer: readFileSync(path) });
    await third.locator("#outcome", { hasText: value }).waitFor();
  }
});

test("an ELF or a HEX file can be dropped in, and the chip chosen", async () => {
  const page = await lab("example/An empty program for the AVR");
  const image = "firmware/images/sha256.balanced@msp430f1611.elf";
  const drop = (/** @type {string} */ name, /** @type {Buffer} */ bytes) =>
    page.evaluate((file) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(file.bytes)], file.name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }, { name, bytes: [...bytes] });
  await drop("a.hex", Buffer.from(":060000008AE20196FFCF29\n:00000001FF\n"));
  await page.locator("#outcome", { hasText: "43" }).waitFor();
  assert.match(await text(page, ".cm-content"), /adiw r24/);
  await page.selectOption("#chip", "attiny10");
  await page.locator("#problems", { hasText: "does not have ADIW" }).waitFor();
  await drop("hash.elf", readFileSync(repository(image)));
  await page.waitForSelector("#outcome b.better");
  assert.equal((await numbers(page))[0], json("run", repository(image)).cycles);
  assert.equal(await page.inputValue("#chip"), "msp430f1611");
});

test("a teacher's lesson and source are in the page, as text", async () => {
  const [lesson, source, file] = ["own.md", "own.S", "own.html"].map((name) => join(folder, name));
  writeFileSync(source, ".global main, f\nf: com r24\ninc r24\nmain: ret");
  writeFileSync(lesson, '# <i>Negate</i>\r\n<img src=x> [a](javascript:alert(1))\r\n```toml\r\nmcu = "ATmega8"\r\nfiles = ["own.S"]\r\nfunction = "f"\r\narguments = [{ number = 1 }]\r\nreturns = { number = 1 }\r\nmax_cycles = 5\r\n```');
  sim(["playground", "--lesson", lesson, "-o", file]);
  const page = await lab("", {}, file);
  assert.equal(await page.locator("#lesson-text :is(i, img, a)").count(), 0);
  assert.match(await verdicts(page, "#check", "#goals"), /6 cycles; the goal is at most 5/);
  sim(["playground", source, "--mcu", "attiny45", "-o", file]);
  assert.equal(await (await lab("", {}, file)).inputValue("#files"), "own.S");
});

for (const [name, viewport] of Object.entries({ projector: PROJECTOR, phone: PHONE })) {
  test(`every tab fits a ${name}`, async () => {
    const page = await lab("builtin/sha512.paper@atmega128", { viewport, colorScheme: "dark" });
    for (const tab of ["profile", "advice", "checks", "step"]) {
      await page.click(`#${tab}-tab`);
      if (tab === "advice") await page.waitForSelector("#work tr");
      if (tab === "step") await page.click("#round-on");
      await page.screenshot({ path: screenshotPath(`playground.${name}.${tab}`), fullPage: true });
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width, tab);
    }
  });
}
