// The page from `tercel view --serve` and `tercel play --view`.

import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import * as viewer from "./harness.js";
import { chosen, find, goTo, save, serving, tercel, text, texts, tickOf } from "./harness.js";

const browser = await viewer.launch();
after(() => browser.close());
const viewing = (...rest) => viewer.viewing(browser, ...rest);
const reaches = (page, tick) => page.waitForFunction((tick) => document.getElementById("tick").value >= tick, tick);

save("walker.ron", `(priority: {"leave": (when: "x < 5"), "rest": ()})`);

test("it is the same page as the one that is written", async () => {
  tercel("play", "marauders", "--record", "marauders.log");
  const server = await serving("view", "marauders.log", "--serve");
  const seen = [];
  for (const url of [server.url, viewer.written("marauders.log")]) {
    await viewing(`${url}#tick=101&agent=helper&plot=fear`, async (page) => {
      await page.locator("#why .position").first().click();
      seen.push([
        await text(page, "main, #rows, #listing"),
        await page.evaluate(() => document.getElementById("timeline").toDataURL()),
      ]);
    });
  }
  assert.deepEqual(seen[0], seen[1]);
  assert.equal(await server.stop(), 0);
});

test("it follows another host's log, and a search is a breakpoint there", async () => {
  const send = await viewer.hosting("walker.ron", "live.log", { x: "Integer" });
  const tick = (x) => send({ type: "tick", sensors: { ann: { x } }, events: [{ agent: "ann", event: `saw ${x}` }] });
  const server = await serving("view", "live.log", "--serve");
  await viewing(server.url, async (page) => {
    await send({ type: "add", agents: ["ann"] });
    for (const x of [0, 1, 2]) await tick(x);
    await reaches(page, 3);
    assert.deepEqual([await chosen(page), await texts(page, ".node.selected")], ["ann", ["leave"]]);
    await page.locator("#question").selectOption("holds");
    await page.locator("#search").fill("x == 7");
    await page.keyboard.press("Enter");
    await tick(3);
    await reaches(page, 4);
    assert.equal(await text(page, "#search-status"), "Waiting until x == 7 holds.");
    for (const x of [6, 7, 8, 0]) await tick(x);
    await page.getByText("of 8").waitFor();
    await page.getByText("At tick 6").waitFor();
    assert.deepEqual([await tickOf(page), await texts(page, ".node.selected")], [6, ["rest"]]);
    await page.locator("#live").click();
    await send({ type: "add", agents: ["bob"] });
    await tick(1);
    await reaches(page, 9);
    await page.locator("#events-tab").click();
    assert.deepEqual([await texts(page, ".chip b"), (await texts(page, ".event")).length], [["ann", "bob"], 9]);
    await send({ type: "bye" });
    await page.locator("#live").waitFor({ state: "hidden" });
    await server.stop();
    await page.getByText("The server has stopped").waitFor();
  });
});

test("`play --view` shows the match as it is played, and goes on serving afterwards", async () => {
  // A page that keeps up with a match is seldom idle, so this does not wait for that until the end.
  const page = await browser.newPage();
  const server = await serving("play", "deathmatch", "--view", "--ticks", 150, "--record", "watched.log");
  await page.goto(server.url);
  await page.locator("#live[aria-pressed=true]").waitFor();
  await page.locator(".node.selected").first().waitFor();
  assert((await tickOf(page)) < 150);
  await reaches(page, 150);
  await page.locator("#live").waitFor({ state: "hidden" });
  await viewer.assertAgrees(page, "watched.log");
  await page.close();
  assert.equal(await server.stop(), 0);
});

test("a match that is recorded over the log, or in its place, is taken up", async () => {
  tercel("play", "eaters", "--ticks", 20, "--record", "again.log");
  const server = await serving("view", "again.log", "--serve");
  await viewing(`${server.url}#tick=20`, async (page) => {
    tercel("play", "tanks", "--ticks", 9, "--record", "again.log");
    await page.getByRole("heading", { name: "tanks, seed 1" }).waitFor();
    assert.equal(await text(page, "#notices"), "");
    rmSync(join(viewer.folder, "again.log"));
    tercel("play", "stealth", "--ticks", 30, "--record", "again.log");
    await page.getByRole("heading", { name: "stealth, seed 1" }).waitFor();
    await page.getByText(/^of 30$/).waitFor();
  });
  await server.stop();
});

test("a damaged log is shown up to the damage", async () => {
  tercel("play", "tanks", "--ticks", 100, "--record", "whole.log");
  const bytes = readFileSync(join(viewer.folder, "whole.log"));
  bytes[bytes.length - 100] ^= 1;
  save("damaged.log", bytes);
  const server = await serving("view", "damaged.log", "--serve");
  await viewing(`${server.url}#tick=96`, async (page) => {
    await page.getByText(/cannot be read beyond tick 96: it is damaged at byte/).waitFor();
    await viewer.assertAgrees(page, "whole.log");
  });
  await server.stop();
});

test("any agent of a crowd can be found", async () => {
  tercel("play", "crowd", "--count", 600, "--ticks", 20, "--record", "crowd.log");
  const server = await serving("view", "crowd.log", "--serve");
  await viewing(`${server.url}#tick=20`, async (page) => {
    await page.locator("#finder").fill("blue277");
    assert.deepEqual([await chosen(page), (await texts(page, ".chip")).length], ["blue277", 16]);
    await viewer.assertAgrees(page, "crowd.log");
  });
  await server.stop();
});

test("a log of a million agent-ticks opens at its end with a few requests, and can be searched", async () => {
  viewer.recordLongMatch("million.log", 250_000);
  const server = await serving("view", "million.log", "--serve");
  await viewing(`${server.url}#tick=249990&agent=blue`, async (page) => {
    await page.getByText(/^of 250000$/).waitFor();
    await viewer.assertAgrees(page, "million.log");
    const blocks = await page.evaluate(
      () => performance.getEntriesByType("resource").filter(({ name }) => name.includes("/reasons?")).length,
    );
    assert(blocks <= 2);
    await goTo(page, 120_000);
    await find(page, "holds", "clock == 121500");
    assert.equal(await tickOf(page), 121_500);
  });
  await server.stop();
});
