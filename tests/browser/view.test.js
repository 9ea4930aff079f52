// The page of `tercel view`, in headless Chromium.
//
// Run `npm ci` here and `cargo build --release`, then `node --test view.test.js`. TERCEL and CHROMIUM name other
// programs than the release build and the `chromium` on the path.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const program = resolve(process.env.TERCEL ?? fileURLToPath(new URL("../../target/release/tercel", import.meta.url)));
const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
assert(executablePath, "there is no chromium on the path; install it, or set CHROMIUM");

const folder = mkdtempSync(join(tmpdir(), "tercel-"));
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function tercel(...words) {
  return execFileSync(program, words, { cwd: folder, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

/** Opens a log's page, and fails the test if it has an error, opens a dialog or asks for anything. */
async function viewing(log, address, look, ...options) {
  tercel("view", log, "-o", "page.html", ...options);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const [url, troubles] = [pathToFileURL(join(folder, "page.html")).href, []];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("dialog", (dialog) => troubles.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() === url || troubles.push(request.url()));
  await page.goto(url + address);
  await look(page);
  await page.close();
  assert.deepEqual(troubles, []);
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const picture = (page, id) => page.evaluate((id) => document.getElementById(id).toDataURL(), id);

tercel("play", "tanks", "--with", "tank", "--with", "hunter", "--ticks", "150", "--record", "duel.log");

test("the page says what `why` says, at any tick and for any agent", () =>
  viewing("duel.log", "", async (page) => {
    for (const [agent, tick] of [
      ["red", 1],
      ["blue", 37],
      ["red", 150],
      ["blue", 90],
    ]) {
      await page.locator("#slider").fill(String(tick));
      await page.getByRole("button", { name: agent }).click();
      const why = JSON.parse(tercel("why", "duel.log", "--agent", agent, "--tick", String(tick), "--json"));
      const active = why.stack.map(({ path }) => path.split("/").at(-1));
      assert(active.length > 0);
      assert.deepEqual((await texts(page, ".node.selected")).sort(), active.sort());
      assert.deepEqual(await texts(page, ".command"), why.commands);
      const labels = why.choices.flatMap(({ candidates }) => candidates.map(({ label }) => label));
      assert.deepEqual((await texts(page, ".candidate b")).sort(), labels.sort());
      assert((await texts(page, "#memory .leaf")).includes(`^clock ${tick}`));
    }
  }));

test("it plays, steps, scrubs on the timeline, and stops at the end", () =>
  viewing("duel.log", "#tick=20&agent=blue", async (page) => {
    const tick = async () => Number(await page.locator("#tick").inputValue());
    const chosen = () => page.locator("[aria-pressed=true] b").textContent();
    const [world, timeline] = [await picture(page, "world"), await picture(page, "timeline")];
    assert.deepEqual([await tick(), await chosen()], [20, "blue"]);
    await page.keyboard.press("Shift+ArrowRight");
    assert.equal(await tick(), 30);
    assert.notEqual(await picture(page, "world"), world);
    assert.notEqual(await picture(page, "timeline"), timeline);
    const { width } = await page.locator("#timeline").boundingBox();
    await page.locator("#timeline").click({ position: { x: 170 + ((width - 170) * 99.5) / 150, y: 25 } });
    assert.deepEqual([await tick(), await chosen()], [100, "red"]);
    await page.locator("#speed").selectOption("200");
    await page.locator("#play").click();
    await page.waitForFunction(() => document.getElementById("tick").value === "150");
    assert.equal(await page.locator("#play").textContent(), "Play");
  }));

test("a body is drawn where its agent senses that it is, and a click there chooses it", () =>
  viewing("duel.log", "#tick=60&agent=red", async (page) => {
    const records = tercel("export", "duel.log").trim().split("\n").map(JSON.parse);
    const { x, y } = records.find((it) => it.record === "input" && it.agent === "blue" && it.tick === 60).sensors;
    const { width, height } = await page.locator("#world").boundingBox();
    // The map's 14 cells are numbered from 1, and have a quarter of a cell of wall round them.
    const scale = Math.min(width, height) / 14.5;
    const position = { x: width / 2 + (x - 7.5) * scale, y: height / 2 + (y - 7.5) * scale };
    await page.locator("#world").click({ position });
    assert.equal(await page.locator("[aria-pressed=true] b").textContent(), "blue");
  }));

test("ranks and weights are shown", () => {
  const operators = `"calm": (consider: "times 3"), "bold": (consider: "times 1.5"), "flee": (rank: -2)`;
  writeFileSync(join(folder, "moody.ron"), `(operators: {${operators}})`);
  tercel("play", "eaters", "--with", "moody.ron", "--ticks", "5", "--record", "moody.log");
  return viewing("moody.log", "", async (page) => {
    assert.deepEqual((await texts(page, ".candidate .bar")).sort(), ["weight 1", "weight 1.5", "weight 3"]);
    assert.match(await page.locator(".candidate", { hasText: "flee" }).textContent(), /outranked\s*rank -2/);
  });
});

test("names and speech stay text", () => {
  const markup = `</script><!--<script><img src=x onerror=alert(1)>/* script */ &amp; \u2028 $&`;
  const name = "<img src=y onerror=alert(2)>";
  const rule = `sp {|<b>| (state <s> ^superstate nil) --> (<s> ^|${markup}| |${markup}| ^operator.name |<i>__proto__|)
    (write |${markup}|)}`;
  writeFileSync(join(folder, `${name}.soar`), rule);
  tercel("run", `${name}.soar`, "--decisions", "3", "--record", "markup.log");
  return viewing("markup.log", "", async (page) => {
    assert.deepEqual([await page.title(), await texts(page, ".chip b")], [name, [name]]);
    assert.deepEqual([await texts(page, ".speech"), await texts(page, ".node")], [[markup], ["<i>__proto__"]]);
    assert((await texts(page, "#memory .attribute")).includes(`^${markup} `));
    assert.equal(await page.locator("img, i").count(), 0);
    assert(await page.locator("#world").isHidden());
  });
});

test("a part of a crowd's log shows that agent's own match", () => {
  tercel("play", "eaters", "--count", "40", "--ticks", "30", "--record", "crowd.log");
  const look = async (page) => {
    assert.deepEqual(await texts(page, ".chip b"), ["blue-7"]);
    assert.deepEqual([await page.locator("#tick").inputValue(), await texts(page, "#last")], ["10", ["of 20"]]);
    assert(await page.locator("#world").isVisible());
  };
  return viewing("crowd.log", "", look, "--agent", "blue-7", "--from", "10", "--to", "20");
});

test("a Quake II log replays and shows its world with no game", () => {
  const log = fileURLToPath(new URL("../stored/quake2-1.log", import.meta.url));
  assert.match(tercel("replay", log), /as recorded/);
  return viewing(log, "#tick=350", async (page) => {
    assert.deepEqual(await texts(page, ".chip b"), ["ally"]);
    assert(await page.locator("#world").isVisible());
    assert.match(await page.locator(".candidate").first().textContent(), /follow/);
  });
});
