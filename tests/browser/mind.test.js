// What the page shows of a mind, and finding things in it.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import * as viewer from "./harness.js";
import { find, goTo, save, tercel, text, texts, tickOf, written } from "./harness.js";

const browser = await viewer.launch();
after(() => browser.close());
const viewing = (...rest) => viewer.viewing(browser, ...rest);
const definition = (page, name) =>
  page.locator(".definition", { has: page.locator(".name", { hasText: new RegExp(`^${name}$`) }) });

tercel("play", "marauders", "--record", "marauders.log");
tercel("play", "deathmatch", "--ticks", 700, "--record", "deathmatch.log");
const [marauders, deathmatch] = [written("marauders.log"), written("deathmatch.log")];
const records = viewer.exported("deathmatch.log");
const sensed = (tick) => records.find((it) => it.record === "input" && it.agent === "red" && it.tick === tick).sensors;

test("a position opens a built-in file, with the expression marked", () =>
  viewing(`${marauders}#tick=110&agent=helper`, async (page) => {
    const line = page.locator(".reason > div", { has: page.locator(".position", { hasText: "marauder-helper.ron" }) });
    const quoted = line.filter({ has: page.locator("> code") }).first();
    const [words, position] = [
      await quoted.locator("> code").textContent(),
      await quoted.locator("> .position").textContent(),
    ];
    await quoted.locator("> .position").click();
    assert.deepEqual([await text(page, "#source-title"), await text(page, "mark")], [position, words]);
    assert.equal(await page.locator(".line:has(mark)").getAttribute("data-number"), position.split(":")[1]);
  }));

test("a log carries an author's own files, however they were saved", async () => {
  save("rules.soar", "\ufeff# é\r\nsp {give*calm (state <s> ^known <k>) --> (<k> ^calm 1)}\r\n");
  save(
    "own.ron",
    `(import: "rules.soar", provided: "calm",\r\n operators: {"rest": (when: "'😀' != 'é' and  calm  >  0")})`,
  );
  tercel("play", "eaters", "--with", "own.ron", "--ticks", 3, "--record", "own.log");
  for (const name of ["rules.soar", "own.ron"]) rmSync(join(viewer.folder, name));
  await viewing(written("own.log"), async (page) => {
    const marks = [];
    for (const link of await page.locator("#why .position").all()) {
      await link.click();
      marks.push(await text(page, "mark"));
      await page.keyboard.press("Escape");
    }
    assert.deepEqual(marks, ["rest", "'😀' != 'é'", "calm  >  0", "give*calm"]);
  });
});

test("a dead agent does nothing, in the page and in `why`", () =>
  viewing(`${marauders}#tick=100&agent=leader`, async (page) => {
    assert((await texts(page, ".node.selected")).some((label) => label.startsWith("shoot")));
    await goTo(page, 300);
    assert.deepEqual(
      [await texts(page, ".node"), await text(page, "#status")],
      [[], "leader is out of play, so it does nothing."],
    );
    const { stack, idle } = viewer.why("marauders.log", "leader", 150);
    assert.deepEqual([stack, idle], [[], { out_of_play: true, last_turn: 100 }]);
  }));

test("events are marked and listed, and the next and the previous are found", () =>
  viewing(deathmatch, async (page) => {
    const told = records
      .filter((it) => it.name === "events")
      .flatMap(({ tick, value }) => value.map((it) => ({ tick, ...it })));
    const deaths = told.filter(({ agent, event }) => agent === "red" && event === "died").map(({ tick }) => tick);
    assert(deaths.length >= 2);
    await page.locator("#events-tab").click();
    assert((await texts(page, ".event")).some((line) => /fragged red$/.test(line)));
    await page.locator("#event-filter").fill("red died");
    for (const tick of deaths) {
      await page.locator("#later-event").click();
      assert.equal(await tickOf(page), tick);
    }
    assert.deepEqual(
      await texts(page, ".event"),
      deaths.map((tick) => `${tick}red died`),
    );
    await page.keyboard.press("]");
    assert.equal(await text(page, "#search-status"), "There is no later event.");
    await page.keyboard.press("[");
    assert.equal(await tickOf(page), deaths.at(-2));
    await page.locator(".event").first().click();
    const marks = await page.locator("#timeline").evaluate((canvas) => {
      const row = canvas.getContext("2d").getImageData(0, 8, canvas.width, 1).data;
      return row.filter((red, at) => at % 4 === 0 && red === 0xff && row[at + 1] === 0xd8).length;
    });
    assert.deepEqual([await tickOf(page), marks > 0], [deaths[0], true]);
  }));

test("a search finds where an operator starts and ends, and where an expression holds", () =>
  viewing(`${deathmatch}#tick=505`, async (page) => {
    const isSelected = (tick) => viewer.why("deathmatch.log", "red", tick).stack.some(({ path }) => path === "retreat");
    for (const [kind, change] of [
      ["starts", [false, true]],
      ["ends", [true, false]],
    ]) {
      assert.match(await find(page, kind, "retreat"), new RegExp(`retreat ${kind}`));
      assert.deepEqual([isSelected((await tickOf(page)) - 1), isSelected(await tickOf(page))], change);
    }
    const ticks = Array.from({ length: 700 }, (_, place) => place + 1);
    const low = ticks.filter((tick) => sensed(tick)["self.health"] < 40 && sensed(tick)["self.health"] > 0);
    await goTo(page, 1);
    await find(page, "holds", "self.health < 40 and self.health > 0");
    assert.equal(await tickOf(page), low[0]);
    await goTo(page, 700);
    await find(page, "becomes", "self.health < 40 and self.health > 0", "#previous");
    assert.equal(
      await tickOf(page),
      low.findLast((tick) => tick < 700 && !low.includes(tick - 1)),
    );
    assert.equal(await find(page, "holds", "helth < 5"), "red has no definition or sensor helth.");
    assert.equal(await find(page, "starts", "atack"), "red has no operator atack.");
    assert.match(await find(page, "holds", "self.helth < 5"), /^There is no later tick.* .helth has had no value/);
    assert.match(await find(page, "holds", "self.health = 5"), /found =. To compare, write ==/);
  }));

test("the page works out an expression as the engine does", async () => {
  const expressions = [
    ...[
      "7 / 2",
      "-7 % 3",
      "1 / x",
      "2 + 3 * -x",
      "round(-x - 0.5)",
      "int(-x / 3)",
      "power(x, 2) - sqrt(x)",
      "min(x, 2)",
    ],
    ...["clamp(x, 1, 2)", "linear(x, 1, 10, 3, 20, 4, 0)", "logistic(x, 2, 3)", "atan2(x, 2)", "if(x > 2, 5, 6)"],
    ...[
      "lost == 1",
      "lost != 1",
      "not known(lost)",
      "known(lost + 1)",
      "x in [1, 3]",
      "mood == 'calm'",
      "mood != '3'",
      "mood",
    ],
    ...["foe.range < 3", "foe.range != 2", "count(foe)", "count(foe where it.range > x)", "sum(f in foe, f.range * 2)"],
    ...["any(f in foe where f.id == x)", "all(f in foe, f.range > x)", "least(f in foe, -f.range).id", "foe[2].range"],
    ...[
      "most(f in foe where f.id < 3, f.range).id",
      "count(first(f in foe by most f.range, 2))",
      "x > 1 or x < 1 and mood",
    ],
  ];
  const facts = expressions.map((words, place) => `"f${place}": ${JSON.stringify(words)}`);
  save("sums.ron", `(facts: {${facts}}, operators: {"rest": ()})`);
  const foe = { Set: { Object: { id: "Integer", range: "Float" } } };
  const send = await viewer.hosting("sums.ron", "sums.log", { x: "Integer", lost: "Integer", mood: "Text", foe });
  await send({ type: "add", agents: ["one"] });
  for (const [x, mood] of ["calm", "3", "no", "S1", "a |b"].entries()) {
    const foes = [1, 2, 3].slice(0, x).map((id) => ({ id, range: ((id * 5 + x) % 4) + id / 8 }));
    await send({ type: "tick", sensors: { one: { x, mood, foe: foes } } });
  }
  await send({ type: "bye" });
  await viewing(written("sums.log"), async (page) => {
    for (const [place, words] of expressions.entries()) {
      const [own, fact] = [`(${words})`, `f${place}`];
      const isSame = `${own} == ${fact} or abs(${own} - ${fact}) < 1e-9 or not known(${fact}) and not ${own}`;
      await goTo(page, 5);
      assert.match(await find(page, "holds", `not (${isSame})`, "#previous"), /^There is no/, words);
      await goTo(page, 4);
      assert.match(await find(page, "holds", `not (${isSame})`), /^There is no/, words);
    }
    assert.match(await find(page, "holds", "f0 == 3.5 and f23 == 1", "#previous"), /^At tick 2/);
  });
});

test("variables, facts, timers, memories and plans are shown in the author's words", async () => {
  save(
    "keeper.ron",
    `(variables: {"share": 0.6}, timers: "bell", facts: {"part": "share * 0.3"},
      memories: {"seen": (each: "f in foe", key: "f.name", keep: {"range": "f.range"}, expires: 9)},
      operators: {"ring": (on_start: "start bell for 5")})`,
  );
  const sensors = { clock: "Integer", foe: { Set: { Object: { name: "Text", range: "Float" } } } };
  const send = await viewer.hosting("keeper.ron", "keeper.log", sensors);
  await send({ type: "add", agents: ["one"] });
  await send({ type: "tick", sensors: { one: { clock: 1, foe: [{ name: "orc", range: 0.3 - 0.12 }] } } });
  await send({ type: "tick", sensors: { one: { clock: 3 } } });
  await send({ type: "bye" });
  await viewing(`${written("keeper.log")}#tick=2`, async (page) => {
    await page.locator("#formulas").click();
    assert.deepEqual(await texts(page, "#state h3"), ["Variables", "Timers", "Memories", "Facts"]);
    assert.deepEqual(await texts(page, ".definition .value"), ["0.6", "for 3 more", "1", "0.18"]);
    assert.deepEqual([await text(page, ".definition code"), await text(page, "#time")], ["share * 0.3", "clock 3"]);
    assert.match(await text(page, ".record"), /orc.*range 0.18$/);
    await definition(page, "part").locator(".name").click();
    assert.equal(await text(page, "mark"), "part");
  });
  await viewing(`${written("colony", "--ticks", 100)}#tick=100`, async (page) => {
    assert.match(await text(page, "#state .reason >> nth=0"), /its plan has \d step.*1\. make/);
  });
});

test("a number, a utility and a circuit's signal can each be plotted", async () => {
  const plotted = (page) => texts(page, ".row.plot :is(code, b)");
  await viewing(`${deathmatch}#tick=520`, async (page) => {
    await page.locator("#memory-tab").click();
    await page.locator("#memory-filter").fill("self.health");
    await page.locator("#memory .number").click();
    await page
      .locator(".candidate", { hasText: /^explore/ })
      .locator(".rank")
      .click();
    assert.deepEqual(await plotted(page), ["self.health", String(sensed(520)["self.health"]), "rank('explore')", "0"]);
    await goTo(page, 450);
    assert.deepEqual((await plotted(page)).slice(0, 2), ["self.health", String(sensed(450)["self.health"])]);
    const heights = await page.locator("#timeline").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 17, canvas.width, 44);
      const isLine = (at) => at % 4 === 0 && data[at] === 0x8c && data[at + 2] === 0xff;
      return new Set([...data.keys()].filter(isLine).map((at) => Math.floor(at / 4 / canvas.width))).size;
    });
    assert(heights > 20);
    await page.waitForURL(/plot=self.health&plot=rank/);
    await page.locator(".row.plot .remove").first().click();
    assert.equal((await plotted(page))[0], "rank('explore')");
  });
  await viewing(`${written("cockroach", "--ticks", 50)}#tick=40`, async (page) => {
    const [unit, number] = [await text(page, ".unit b >> nth=0"), await text(page, ".unit .number >> nth=0")];
    await page.locator(".unit .number").first().click();
    assert.deepEqual(await plotted(page), [`signal('${unit}')`, number]);
  });
});

test("working memory has a search, and its identifiers are links", () =>
  viewing(`${deathmatch}#tick=520`, async (page) => {
    await page.locator("#memory-tab").click();
    await page.locator("#memory-filter").fill("^name blaster");
    assert.match(await text(page, ".found"), /^weapon.* \^name blaster$/);
    await page.locator(".found .link").click();
    assert.match(await text(page, "#memory h3"), /^[A-Z]\d+, weapon.*\nReached from$/);
    assert((await texts(page, "#memory .leaf")).includes("^name blaster"));
    await page.locator(".found .link").first().click();
    assert.match(await text(page, "#memory h3 >> nth=0"), /^I2/);
  }));

test("the sensors that the knowledge does not read can be seen, searched and plotted", async () => {
  save("picky.ron", `(facts: {"near": "least(f in foe, f.range)"}, operators: {"rest": (when: "near")})`);
  const foe = { Set: { Object: { id: "Integer", range: "Float", size: "Integer" } } };
  const send = await viewer.hosting("picky.ron", "picky.log", { foe, wind: { Object: { speed: "Integer" } } });
  await send({ type: "add", agents: ["one"] });
  for (const ids of [[1], [2, 1], [3, 1, 2]]) {
    const foes = ids.map((id) => ({ id, range: 9 - id, size: 10 * id }));
    await send({ type: "tick", sensors: { one: { foe: foes, wind: { speed: ids.length } } } });
  }
  await send({ type: "bye" });
  await viewing(`${written("picky.log")}#tick=1&plot=near.size`, async (page) => {
    assert.match(await find(page, "holds", "wind.speed == 3"), /^At tick 3/);
    await page.locator("#memory-tab").click();
    assert.deepEqual([await text(page, ".row.plot b"), await texts(page, ".unread")], ["30", ["^wind "]]);
  });
});

test("ranks and weights are shown", () => {
  const operators = `"calm": (consider: "times 3"), "bold": (consider: "times 1.5"), "flee": (rank: -2)`;
  save("moody.ron", `(operators: {${operators}})`);
  return viewing(written("eaters", "--with", "moody.ron", "--ticks", 5), async (page) => {
    assert.deepEqual((await texts(page, ".candidate .bar")).sort(), ["weight 1", "weight 1.5", "weight 3"]);
    assert.match(await page.locator(".candidate", { hasText: "flee" }).textContent(), /outranked\s*rank -2/);
  });
});

test("a Soar program's impasses, substates, states and like candidates are each shown as what they are", async () => {
  save(
    "tie.soar",
    `sp {left (state <s> ^superstate nil) --> (<s> ^operator <o> +) (<o> ^name go ^superstate <s>)}
     sp {right (state <s> ^superstate nil ^io <io>) --> (<s> ^operator <o> +) (<o> ^name go ^superstate <s>)}
     sp {think (state <s> ^impasse tie) --> (<s> ^operator <o> +) (<o> ^name think)}`,
  );
  tercel("run", "tie.soar", "--decisions", 2, "--record", "tie.log");
  await viewing(`${written("tie.log")}#tick=2`, async (page) => {
    const { x, width } = await page.locator("#timeline").boundingBox();
    const titles = [];
    for (const row of await page.locator(".row.lane").all()) {
      await page.mouse.move(x + 0.9 * width, (await row.boundingBox()).y + 8);
      titles.push(`${await row.textContent()}: ${await page.locator("#timeline").getAttribute("title")}`);
    }
    assert.deepEqual(titles, ["level 1: operator tie, ticks 1 to 2", "level 2: operator tie/think, ticks 2 to 2"]);
    assert.deepEqual(
      [await texts(page, "#memory .state"), await text(page, ".impasse")],
      [["S1", "S2"], "S2: operator tie"],
    );
    assert.deepEqual(await texts(page, ".node"), ["go(superstate: S1) O1", "go(superstate: S1) O2", "think"]);
    const rules = [];
    for (const place of [0, 1]) {
      await page.locator(".node").nth(place).click();
      rules.push(await text(page, "#why code"));
    }
    assert.deepEqual(rules.sort(), ["left", "right"]);
  });
});

test("a Quake II log of the first version shows its world and its mind with no game", () => {
  const log = viewer.inProject("tests/stored/quake2-1.log");
  return viewing(`${written(log)}#tick=350`, async (page) => {
    assert.deepEqual([await texts(page, ".chip b"), await page.locator("#world").isVisible()], [["ally"], true]);
    await viewer.assertAgrees(page, log);
    await page.locator("#why .position").first().click();
    assert.match(await text(page, "#listing"), /does not have that file/);
  });
});

test("a Doom log shows its world, its mind, and its time at 35 ticks a second", () => {
  tercel("play", "doom-defend", "--ticks", 120, "--record", "doom.log");
  return viewing(`${written("doom.log")}#tick=106`, async (page) => {
    assert.deepEqual([await text(page, "#time"), await page.locator("#world").isVisible()], ["3.0 s", true]);
    assert.match(await text(page, "#key"), /enemy.*wall/);
    await viewer.assertAgrees(page, "doom.log");
  });
});
