// Getting about in the page: ticks, agents, the address, keys and clicks, and how it looks.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import * as viewer from "./harness.js";
import { chosen, goTo, idle, save, tercel, text, texts, tickOf, written } from "./harness.js";

const browser = await viewer.launch();
after(() => browser.close());
const viewing = (...rest) => viewer.viewing(browser, ...rest);
const picture = (page, id) => page.evaluate((id) => document.getElementById(id).toDataURL(), id);

tercel("play", "tanks", "--with", "tank", "--with", "hunter", "--ticks", 150, "--record", "duel.log");
tercel("play", "deathmatch", "--ticks", 600, "--record", "deathmatch.log");
const [duel, deathmatch] = [written("duel.log"), written("deathmatch.log")];

test("the page says what `why` says, at any tick and for any agent", () =>
  viewing(duel, async (page) => {
    for (const [agent, tick] of Object.entries({ red: [1, 150], blue: [37, 90] }).flatMap(([agent, ticks]) =>
      ticks.map((tick) => [agent, tick]),
    )) {
      await goTo(page, tick);
      await page.locator(".chip", { hasText: agent }).click();
      await page.locator("#memory-tab").click();
      await viewer.assertAgrees(page, "duel.log");
      assert.deepEqual(await texts(page, ".command"), viewer.why("duel.log", agent, tick).commands);
      assert((await texts(page, "#memory .leaf")).includes(`^clock ${tick}`));
    }
  }));

test("it plays, steps, scrubs on the timeline, and stops at the end", () =>
  viewing(`${duel}#tick=20&agent=blue`, async (page) => {
    const [world, timeline] = [await picture(page, "world"), await picture(page, "timeline")];
    assert.deepEqual([await tickOf(page), await chosen(page), await text(page, "#time")], [20, "blue", "1.9 s"]);
    await page.keyboard.press("Shift+ArrowRight");
    assert.equal(await tickOf(page), 30);
    assert.notEqual(await picture(page, "world"), world);
    assert.notEqual(await picture(page, "timeline"), timeline);
    const { width } = await page.locator("#timeline").boundingBox();
    await page.locator("#timeline").click({ position: { x: (width * 99.5) / 150, y: 8 } });
    assert.deepEqual([await tickOf(page), await chosen(page)], [100, "red"]);
    await page.locator("#speed").selectOption("20");
    await page.locator("#play").click();
    await page.waitForFunction(() => document.getElementById("tick").value === "150");
    assert.equal(await text(page, "#play"), "Play");
  }));

test("a body is drawn where its agent senses that it is, and a click there chooses it", () =>
  viewing(`${duel}#tick=60&agent=red`, async (page) => {
    const isOwn = (it) => it.record === "input" && it.agent === "blue" && it.tick === 60;
    const { x, y } = viewer.exported("duel.log").find(isOwn).sensors;
    const { width, height } = await page.locator("#world").boundingBox();
    // The map's 14 cells are numbered from 1, and have a quarter of a cell of wall round them.
    const scale = Math.min(width, height) / 14.5;
    await page
      .locator("#world")
      .click({ position: { x: width / 2 + (x - 7.5) * scale, y: height / 2 + (y - 7.5) * scale } });
    assert.equal(await chosen(page), "blue");
  }));

test("the address follows the tick and the agent, and leads back to them", () =>
  viewing(duel, async (page) => {
    for (const key of ["Shift+ArrowRight", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
    await page.waitForURL(/#tick=12&agent=blue$/);
    await viewing(page.url(), async (copy) => assert.deepEqual([await tickOf(copy), await chosen(copy)], [12, "blue"]));
    await page.evaluate(() => (location.hash = "tick=77&agent=red"));
    await page.waitForFunction(() => document.getElementById("tick").value === "77");
    assert.deepEqual([await chosen(page), await text(page, "#notices")], ["red", ""]);
  }));

test("an address with an unknown agent or tick is not followed in silence", () =>
  viewing(`${duel}#tick=900&agent=mauve`, async (page) => {
    const notices = ["This log has no agent mauve, so it shows red.", "This log has no tick 900, but 1 to 150."];
    assert.deepEqual(await texts(page, "#notices p"), notices);
  }));

test("an agent that leaves and joins again is one agent, with a gap", async () => {
  save("walker.ron", `(priority: {"leave": (when: "x < 5"), "rest": ()})`);
  const send = await viewer.hosting("walker.ron", "rejoin.log", { x: "Integer" });
  const tick = (...agents) =>
    send({ type: "tick", sensors: Object.fromEntries(agents.map(([name, x]) => [name, { x }])) });
  await send({ type: "add", agents: ["ann", "bob"] });
  await tick(["ann", 0], ["bob", 0]);
  await send({ type: "remove", agents: ["bob"] });
  for (const x of [1, 2, 3]) await tick(["ann", x]);
  await send({ type: "add", agents: ["bob"] });
  await tick(["ann", 0], ["bob", 9]);
  await tick(["ann", 0]);
  await send({ type: "bye" });
  await viewing(`${written("rejoin.log")}#tick=5&agent=bob`, async (page) => {
    const shown = async () => [await texts(page, ".node.selected"), await text(page, "#status")];
    assert.deepEqual(
      [await texts(page, ".chip b"), await shown()],
      [
        ["ann", "bob"],
        [["rest"], ""],
      ],
    );
    await goTo(page, 3);
    assert.deepEqual(await shown(), [[], "bob is not there. It left in tick 2 and joins again in tick 5."]);
    await goTo(page, 1);
    assert.deepEqual(await shown(), [["leave"], ""]);
    await goTo(page, 6);
    assert.match(await text(page, "#status"), /bob has no turn in this tick/);
  });
});

test("at 1280 by 720 every selected operator is in view, and the timeline follows the agent", async () => {
  const isInView = (page, selector, box) =>
    page.locator(selector).evaluateAll((elements, box) => {
      const { top, bottom } = document.getElementById(box).getBoundingClientRect();
      const boxes = elements.map((element) => element.getBoundingClientRect());
      return (
        boxes.length > 0 && boxes.every((it) => it.top >= top - 1 && it.bottom <= Math.min(bottom + 1, innerHeight))
      );
    }, box);
  await viewing(`${written("marauders")}#agent=private`, async (page) => {
    await page.locator("#declared").click();
    assert(await page.locator("#operators").evaluate((list) => list.scrollHeight > list.clientHeight));
    for (let tick = 68; tick < 130; tick += 4) {
      await goTo(page, tick);
      assert(await isInView(page, ".node.selected", "operators"), `tick ${tick}`);
    }
  });
  await viewing(written("colony", "--ticks", 60), async (page) => {
    for (let count = 0; count < 15; count++) await page.keyboard.press("ArrowDown");
    assert.equal(await text(page, ".row[aria-current=true]"), "villager-16");
    assert(await isInView(page, ".row[aria-current=true], .row.lane", "lanes"));
  });
  await viewing(`${written("colony", "--ticks", 60)}#agent=villager-16`, async (page) => {
    const { x, width } = await page.locator(".chip[aria-pressed=true]").boundingBox();
    assert(x >= 0 && x + width <= 1280);
  });
});

test("an open reason stays where it is while its operator's standing changes", () =>
  viewing(`${deathmatch}#tick=100`, async (page) => {
    await page.locator(".node", { hasText: /^attack$/ }).click();
    const [headings, { y }] = [new Set(), await page.locator("#why h3").boundingBox()];
    for (let count = 0; count < 25; count++) {
      await page.keyboard.press("Shift+ArrowRight");
      headings.add((await text(page, "#why h3")).split(/[ ;]/).slice(0, 3).join(" "));
      assert.equal((await page.locator("#why h3").boundingBox()).y, y);
    }
    assert(headings.has("attack is selected") && headings.has("attack is rejected"));
    assert([...headings].every((heading) => heading.startsWith("attack is")));
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "attack");
  }));

test("clicks and typing are not lost while it plays", () =>
  viewing(deathmatch, async (page) => {
    await page.keyboard.press("Space");
    await page.locator(".node", { hasText: /^attack$/ }).click({ delay: 400, force: true });
    assert.equal(await text(page, "#why h3 b"), "attack");
    await page.locator("#memory-tab").click({ delay: 250 });
    await page.locator("#memory-filter").pressSequentially("self health", { delay: 60 });
    assert.deepEqual([await page.inputValue("#memory-filter"), await text(page, "#play")], ["self health", "Pause"]);
    await page.locator("#tick").click({ clickCount: 3 });
    await page.keyboard.type("321\n", { delay: 150 });
    assert.equal(await tickOf(page), 321);
  }));

test("Space plays and pauses after a click on any control", () =>
  viewing(duel, async (page) => {
    for (const control of ["#later", ".chip >> nth=1", "#slider", "#closer", ".node >> nth=0", "#declared", "#tick"]) {
      await page.locator(control).click();
      await page.keyboard.press("ArrowLeft");
      for (const label of ["Pause", "Play"]) {
        await page.keyboard.press("Space");
        assert.equal(await text(page, "#play"), label, control);
      }
    }
  }));

test("a selection that is dragged across the timeline leaves the tick alone, and a drag that begins there scrubs", () =>
  viewing(`${duel}#tick=40`, async (page) => {
    const [why, { x, y, width }] = [
      await page.locator("#why").boundingBox(),
      await page.locator("#timeline").boundingBox(),
    ];
    const drag = async (from, to) => {
      await page.mouse.move(...from);
      await page.mouse.down();
      await page.mouse.move(...to, { steps: 12 });
      await page.mouse.up();
    };
    await drag([why.x + 14, why.y + 40], [x + width - 20, y + 25]);
    assert.equal(await tickOf(page), 40);
    await drag([x + 5, y + 5], [x + (width * 74.5) / 150, y - 200]);
    assert.equal(await tickOf(page), 75);
  }));

test("an operator that claims no channel has a row of its own", () =>
  viewing(deathmatch, async (page) => {
    assert.match(await viewer.find(page, "starts", "turn-to-pain"), /^At tick/);
    const [tick, { x, width }] = [await tickOf(page), await page.locator("#timeline").boundingBox()];
    const row = page.locator(".row.lane", { hasText: "turn-to-pain" });
    await row.scrollIntoViewIfNeeded();
    const { y } = await row.boundingBox();
    const from = tick > 200 ? Math.min(tick - 100, 401) : 1;
    await page.mouse.move(x + (width * (tick - from + 0.5)) / 200, y + 8);
    assert.match(await page.locator("#timeline").getAttribute("title"), new RegExp(`^turn-to-pain, ticks ${tick} to`));
  }));

test("at 500 pixels no name breaks, and nothing is wider than the window", () =>
  viewing(
    `${deathmatch}#tick=520`,
    async (page) => {
      const names = page.locator(".node, .chip b, .definition .name, .row.lane");
      const heights = await names.evaluateAll((all) => all.map((it) => it.getBoundingClientRect().height));
      assert(heights.length > 40 && Math.max(...heights) < 24);
      assert.equal(
        await page.locator(".node").evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).length),
        0,
      );
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 500);
    },
    { width: 500, height: 800 },
  ));

/** The lowest contrast of any text with what is behind it, by the formula of WCAG 2. */
function lowestContrast() {
  const luminance = (colour) => {
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => linear(part / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (element) => {
    const { backgroundColor, backgroundImage } = getComputedStyle(element);
    const own = backgroundImage.match(/rgb\(.*?\)/)?.[0] ?? backgroundColor;
    return own.startsWith("rgba") ? behind(element.parentElement) : own;
  };
  const hasText = (element) => element.checkVisibility() && [...element.childNodes].some((it) => it.data?.trim());
  const contrasts = [...document.querySelectorAll("body *")].filter(hasText).map((element) => {
    const shades = [getComputedStyle(element).color, behind(element)].map((colour) => luminance(colour) + 0.05);
    return Math.max(...shades) / Math.min(...shades);
  });
  return Math.min(...contrasts);
}

test("all text has a contrast of 4.5 to 1, and no number has a long tail", () =>
  viewing(`${deathmatch}#tick=520&plot=self.x+/+7`, async (page) => {
    await page.locator("#declared").click();
    for (const tab of ["state", "memory", "events"]) {
      await page.locator(`#${tab}-tab`).click();
      for (const tick of [130, 520, 555]) {
        await goTo(page, tick);
        assert((await page.evaluate(lowestContrast)) >= 4.5);
        assert.doesNotMatch(await page.locator("body").innerText(), /\d\.\d{8}/);
      }
    }
  }));

test("there is a key to the map and to the keys", () =>
  viewing(deathmatch, async (page) => {
    assert.match(await text(page, "#key"), /chosen agent.*field of view.*health.*armour.*wall/);
    await page.keyboard.press("?");
    assert.match(await page.locator("#help").innerText(), /Space\s+Play or pause/);
    await page.keyboard.press("Escape");
    assert(await page.locator("#help").isHidden());
  }));

test("a page says what it lacks of its log, and shows each agent's own match", async () => {
  tercel("play", "eaters", "--count", 40, "--ticks", 30, "--record", "crowd.log");
  await viewing(written("crowd.log", "--agent", "blue-7", "--from", 10, "--to", 20), async (page) => {
    assert.deepEqual(
      [await texts(page, ".chip b"), await tickOf(page), await text(page, "#last")],
      [["blue-7"], 10, "of 20"],
    );
    const lacks = /starts at tick 10 and ends early at tick 20 and has 1 of the log's 40 agents/;
    assert.match(await text(page, "#notices"), lacks);
    assert(await page.locator("#world").isVisible());
    await viewer.assertAgrees(page, "crowd.log");
  });
});

test("names, speech and sources stay text", () => {
  const markup = `</script><!--<script><img src=x onerror=alert(1)>/* script */ &amp; \u2028 $&`;
  const name = "<img src=y onerror=alert(2)>";
  const rule = `sp {|<b>| (state <s> ^superstate nil) --> (<s> ^|${markup}| |${markup}| ^operator.name |<i>__proto__|)
    (write |${markup}|)}`;
  save(`${name}.soar`, rule);
  tercel("run", `${name}.soar`, "--decisions", 3, "--record", "markup.log");
  return viewing(written("markup.log"), async (page) => {
    assert.deepEqual([await page.title(), await texts(page, ".chip b")], [name, [name]]);
    assert.deepEqual([await texts(page, ".speech"), await texts(page, ".node")], [[markup], ["<i>__proto__"]]);
    assert((await texts(page, "#memory .attribute")).includes(`^${markup} `));
    await page.locator(".position").first().click();
    await idle(page);
    assert.equal(await text(page, ".line"), rule);
    assert.equal(await page.locator("img, i").count(), 0);
    assert(await page.locator("#world").isHidden());
  });
});
