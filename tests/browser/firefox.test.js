// The main path in Firefox, which Puppeteer can drive as it is shipped.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { browserPath, idle, serving, tercel, why, written } from "./harness.js";

const executablePath = browserPath("FIREFOX", "firefox-esr", "firefox");
const browser = await puppeteer.launch({ browser: "firefox", executablePath });
after(() => browser.close());

tercel("play", "marauders", "--record", "marauders.log");

async function tour(url) {
  const [page, errors] = [await browser.newPage(), []];
  page.on("pageerror", (error) => errors.push(error.message));
  const texts = (selector) => idle(page).then(() => page.$$eval(selector, (all) => all.map((it) => it.textContent)));
  const tick = () => page.$eval("#tick", (input) => Number(input.value));
  await page.setViewport({ width: 1280, height: 720 });
  await page.goto(`${url}#tick=20&agent=helper`);
  await idle(page);

  await page.click("#search");
  await page.keyboard.type("give-up\n");
  await page.waitForFunction(() => document.getElementById("search-status").textContent.startsWith("At tick"));
  const stack = why("marauders.log", "helper", await tick()).stack.map(({ path }) => path.split("/").at(-1));
  assert.deepEqual((await texts(".node.selected")).map((label) => label.split("(")[0]).sort(), stack.sort());
  assert(stack.includes("give-up"));

  await page.click("#why .position");
  await page.waitForSelector("mark");
  await page.keyboard.press("Escape");
  await page.click("#state .number");
  assert.equal((await texts(".row.plot")).length, 1);

  await page.click("#later");
  const before = await tick();
  await page.keyboard.press(" ");
  await page.waitForFunction((before) => document.getElementById("tick").value > before + 2, {}, before);
  await page.keyboard.press(" ");
  assert.deepEqual(await texts("#play"), ["Play"]);
  await page.waitForFunction((tick) => location.hash.startsWith(`#tick=${tick}&agent=helper`), {}, await tick());
  assert.deepEqual(errors, []);
  await page.close();
}

test("a written page", () => tour(written("marauders.log")));

test("a served page", async () => {
  const server = await serving("view", "marauders.log", "--serve");
  await tour(server.url);
  await server.stop();
});
