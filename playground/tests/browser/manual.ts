// The reference and the tutorial inside the page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { manualHtml } from "../../tools/manual";
import { scenario } from "./scenario";

scenario(
  "an example can be edited, given args, and opened beside the user's program",
  { main: true },
  async (playground, page) => {
    await playground.write("123");
    await playground.follow("#reference-tuples");
    const example = page.locator("#reference-tuples ~ .example").first();
    await example.locator(".cm-content").focus();
    await page.keyboard.press("Control+End");
    await page.keyboard.insertText("\n; fn factor: int -> 111 * factor");
    await example.getByLabel("factor: int").fill("3");
    await example.getByRole("button", { name: "Run" }).click();
    await playground.sees(".example .output", "333");
    await example.getByRole("button", { name: "Open in playground" }).click();
    await playground.sees("#result", "333");
    assert.equal(await playground.open("welcome.bagl"), "123");
  },
);

scenario(
  "links lead to other pages, and Back to the reader's place",
  { fragment: "#reference" },
  async (_, page) => {
    const link = page.locator('#reference > :not(nav) a[href^="#page-"]').last();
    const scrolled = (): Promise<number> => page.evaluate(() => scrollY);
    await link.evaluate((anchor) => anchor.scrollIntoView({ block: "center" }));
    await link.hover();
    const top = (await link.boundingBox())!.y;
    assert.ok((await scrolled()) > 1000);
    await link.click();
    await page.locator("#reference").waitFor({ state: "hidden" });
    await page.click("#to-workbench");
    await page.goBack();
    await page.goBack();
    assert.ok(Math.abs((await link.boundingBox())!.y - top) < 5);
  },
);

test("every link inside the manual has its target", () => {
  const html = manualHtml();
  const ids = new Set(Array.from(html.matchAll(/ id="([^"]*)"/g), (match) => match[1]));
  const links = Array.from(html.matchAll(/<a href="#([^"]+)"/g), (match) => match[1]);
  assert.ok(links.length > 50);
  assert.deepEqual(
    links.filter((link) => !ids.has(link) && link !== "examples"),
    [],
  );
});

scenario(
  "the tutorial leads from step to step, and its examples run",
  {},
  async (playground, page) => {
    await page.click("#to-tutorial");
    await page.locator("#tutorial").getByRole("button", { name: "Run" }).first().click();
    await playground.sees("#tutorial .output", "ran in");
    const steps = await page.locator('#tutorial [aria-label="Steps"] a').count();
    assert.ok(steps > 3);
    for (let step = 1; step <= steps; step++) {
      await playground.sees('.page:not([hidden]) [aria-current="step"]', String(step));
      await page.click('.page:not([hidden]) [rel="next"]');
    }
    await page.locator("#workbench").waitFor();
  },
);
