// What the viewer's tests share.
//
// Run `npm ci` here and `cargo build --release`, then `node --test`. TERCEL, CHROMIUM and FIREFOX name other programs
// than the release build and the browsers on the path. The test of a Doom log needs TERCEL_PYTHON to have ViZDoom.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const program = resolve(process.env.TERCEL ?? inProject("target/release/tercel"));
export const folder = mkdtempSync(join(tmpdir(), "tercel-"));

const children = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(folder, { recursive: true });
});

export function browserPath(variable, ...names) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const path = process.env[variable] ?? onPath.find(existsSync);
  assert(path, `there is no ${names[0]} on the path; install it, or set ${variable}`);
  return path;
}

export const launch = () => chromium.launch({ executablePath: browserPath("CHROMIUM", "chromium") });

export function save(name, text) {
  writeFileSync(join(folder, name), text);
}

export function tercel(...words) {
  return execFileSync(program, words.map(String), { cwd: folder, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

export const why = (log, agent, tick) => JSON.parse(tercel("why", log, "--agent", agent, "--tick", tick, "--json"));

export function exported(log) {
  return tercel("export", log).trim().split("\n").map(JSON.parse);
}

/** Starts the command, and gives its process. It does not keep the tests from ending. */
export function start(...words) {
  const child = spawn(program, words.map(String), { cwd: folder });
  children.push(child);
  for (const handle of [child, child.stdin, child.stdout, child.stderr]) handle.unref();
  return child;
}

/** Starts a command that serves the viewer. Gives the address that it prints, and a way to stop it as Ctrl-C does. */
export async function serving(...words) {
  const child = start(...words);
  child.ref();
  let printed = "";
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        const address = /(http:\S+)\s/.exec((printed += text));
        if (address) resolve(address[1]);
      });
    }
    child.on("exit", () => reject(new Error(printed)));
  });
  child.unref();
  const stop = async () => {
    child.ref();
    child.kill("SIGINT");
    return (await once(child, "exit"))[0];
  };
  return { url, stop };
}

/** Writes a log's page, and gives its address. */
export function written(log, ...options) {
  const page = join(mkdtempSync(join(folder, "page-")), "page.html");
  tercel("view", log, "-o", page, ...options);
  return pathToFileURL(page).href;
}

/** A game in this process, whose agents `tercel serve` runs and records. */
export function hosting(knowledge, log, sensors) {
  const child = start("serve", knowledge, "--stdio", "--record", log);
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = async (request) => {
    child.stdout.ref();
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const reply = JSON.parse((await replies.next()).value ?? assert.fail(String(child.stderr.read())));
    child.stdout.unref();
    assert.notEqual(reply.type, "error", reply.message);
  };
  return send({ type: "hello", version: 1, vocabulary: { name: "yard", sensors, commands: {} } }).then(() => send);
}

/** Records four tanks in a match that no one wins. */
export function recordLongMatch(log, ticks) {
  const tanks = readFileSync(inProject("agents/scenarios/tanks.ron"), "utf8");
  save("endless.ron", tanks.replace("Tanks(", "Tanks(winning_score: 1000000000,"));
  tercel("play", "endless.ron", "--with", "tank", "--count", 4, "--ticks", ticks, "--record", log);
}

export const idle = (page) => page.waitForSelector("body[aria-busy=false]");

/** Opens a page. The test fails if that has an error, opens a dialog, or asks for anything from elsewhere. */
export async function viewing(browser, url, look, viewport = { width: 1280, height: 720 }) {
  const page = await browser.newPage({ viewport });
  page.setDefaultTimeout(Number(process.env.PATIENCE ?? 60_000));
  const [own, troubles] = [url.split("#")[0], []];
  page.on("pageerror", (error) => troubles.push(error.stack));
  page.on("console", (message) => /ERR_CONNECTION/.test(message.text()) || troubles.push(message.text()));
  page.on("dialog", (dialog) => troubles.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(own) || troubles.push(request.url()));
  try {
    await page.goto(url);
    await idle(page);
    await look(page);
  } finally {
    await page.close();
    assert.deepEqual(troubles, []);
  }
}

export async function texts(page, selector) {
  await idle(page);
  return page.locator(selector).allTextContents();
}

export const text = async (page, selector) => (await texts(page, selector)).join("\n");
export const tickOf = async (page) => Number(await page.locator("#tick").inputValue());
export const chosen = (page) => text(page, ".chip[aria-pressed=true] b");

export async function goTo(page, tick) {
  await page.locator("#slider").fill(String(tick));
  await idle(page);
}

/** Searches, and gives what the page says when it has finished. */
export async function find(page, kind, words, button = "#next") {
  await page.locator("#question").selectOption(kind);
  await page.locator("#search").fill(words);
  await page.locator(button).click();
  await page.locator("#stop").waitFor({ state: "hidden" });
  return text(page, "#search-status");
}

/** Checks the operators, the candidates and the commands that the page shows against those of `tercel why`. */
export async function assertAgrees(page, log) {
  await idle(page);
  const { stack, choices, commands } = why(log, await chosen(page), await tickOf(page));
  const name = (words) => words.split("(")[0].split("/").at(-1);
  const names = async (selector) => (await texts(page, selector)).map(name).sort();
  const candidates = choices.flatMap((choice) => choice.candidates);
  assert(stack.length > 0);
  assert.deepEqual(await names(".node.selected b"), stack.map(({ path }) => name(path)).sort());
  assert.deepEqual(new Set(await names(".node:not(.absent) b")), new Set(candidates.map(({ path }) => name(path))));
  assert.deepEqual(await names(".command"), commands.map(name).sort());
}
