// How soon a served log of a million agent-ticks opens, and what a written page costs. It exits 1 on a missed target.
//
// `node benchmark.js [RELEASED]`, where RELEASED is the command of 0.1.0, to compare the written page with.

import { execFileSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { folder, launch, program, recordLongMatch, serving, tercel } from "./harness.js";

const RUNS = 3;
const median = (numbers) => numbers.toSorted((one, other) => one - other)[numbers.length >> 1];

function judge(what, figure, isMet) {
  console.log(`${what}: ${figure}${isMet ? "" : ", which misses its target"}`);
  if (!isMet) process.exitCode = 1;
}

/** From the start of the command until the page lacks nothing. */
async function secondsToOpen(browser, log, tick) {
  const page = await browser.newPage();
  const started = performance.now();
  const server = await serving("view", log, "--serve");
  await page.goto(`${server.url}#tick=${tick}`);
  await page.waitForFunction(() => document.body.ariaBusy === "false" && document.querySelector(".node.selected"));
  const seconds = (performance.now() - started) / 1000;
  await page.close();
  await server.stop();
  return seconds;
}

/** Each version records the match itself. */
function writePage(command) {
  const run = (...words) => execFileSync(command, words, { cwd: folder, stdio: "pipe" });
  for (const name of ["match.log", "match.html"]) rmSync(join(folder, name), { force: true });
  run("play", "deathmatch", "--record", "match.log");
  const started = performance.now();
  run("view", "match.log");
  return { seconds: (performance.now() - started) / 1000, megabytes: statSync(join(folder, "match.html")).size / 1e6 };
}

recordLongMatch("long.log", 250_000);
tercel("play", "crowd", "--count", 2000, "--ticks", 500, "--record", "wide.log");
tercel("play", "crowd", "--count", 10_000, "--ticks", 100, "--record", "wider.log");
const browser = await launch();
for (const [what, log, last] of [
  ["4 tanks", "long.log", 250_000],
  ["2,000 shooters", "wide.log", 500],
  ["10,000 shooters", "wider.log", 100],
]) {
  for (const tick of [1, last]) {
    const runs = [];
    while (runs.length < RUNS) runs.push(await secondsToOpen(browser, log, tick));
    judge(`Opening ${what} at tick ${tick} of ${last}`, `${median(runs).toFixed(2)} s`, median(runs) < 2);
  }
}
await browser.close();

const commands = [program, ...process.argv.slice(2).map((path) => resolve(path))];
const runs = Array.from({ length: RUNS }, () => commands.map(writePage));
for (const measure of ["seconds", "megabytes"]) {
  const [own, released] = commands.map((_, place) => median(runs.map((run) => run[place][measure])));
  const before = released ? `, against ${released.toFixed(2)}, which is ${(released / own).toFixed(1)} times that` : "";
  judge(`The page of \`deathmatch\`, in ${measure}`, own.toFixed(2) + before, !released || released >= 5 * own);
}
