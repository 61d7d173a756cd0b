// What matters can be seen, on a desktop and on a phone.
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { DESKTOP, PHONE, scenario } from "./scenario";

const LINES = "let a = 1 in\n".repeat(80);

/** Waits until the editor's line with this text is on the screen, with nothing over it. */
async function seesLine(page: Page, text: string): Promise<void> {
  await page.waitForFunction((wanted) => {
    const host = document.getElementById("editor")!;
    const lines = [...host.shadowRoot!.querySelectorAll(".cm-line")];
    const box = lines.find((line) => line.textContent.includes(wanted))?.getBoundingClientRect();
    return (
      box &&
      [box.top + 4, box.bottom - 4].every(
        (y) => document.elementFromPoint(box.left + 30, y) === host,
      )
    );
  }, text);
}

scenario(
  "the errors do not cover the line that is being typed",
  { viewport: DESKTOP, main: true },
  async (playground, page) => {
    await playground.write(`${LINES}a`);
    await playground.sees("#status", "No errors");
    await page.keyboard.insertText(" + true");
    await playground.sees("#status", "1 error");
    await seesLine(page, "a + true");
  },
);

scenario(
  "on a phone, a tapped error comes into sight",
  { viewport: PHONE, main: true },
  async (playground, page) => {
    await playground.run(`let b = 1 + true in\n${LINES}a`);
    await page.evaluate(() => scrollTo(0, 10_000));
    await page.click("#result .diagnostic");
    await seesLine(page, "1 + true");
    await page.evaluate(() => scrollTo(0, 10_000));
    await page.click("#programs");
    await page.click("#kept .open");
    assert.equal(await page.evaluate(() => scrollY), 0, "a program opens at the top of the page");
  },
);

scenario(
  "nothing is wider than 320 pixels",
  { viewport: { width: 320, height: 640 } },
  async (playground, page) => {
    const fits = async (): Promise<void> =>
      assert.ok(
        (await page.evaluate(() => document.documentElement.scrollWidth)) <= 320,
        page.url(),
      );
    await playground.result();
    await fits();
    await playground.write("1.0 + ");
    await page.keyboard.type("so");
    await playground.sees(".cm-completionInfo[class*=narrow]", "softmax");
    await page.locator(".cm-tooltip-autocomplete li").nth(1).click({ trial: true });
    await fits();
    await playground.rename("a".repeat(100));
    await playground.run(
      "fn a_rather_long_name_for_a_rate: float -> fn m: tensor<float>['rows, 'columns] -> m",
      "1",
      "[[1, 2]]",
    );
    await fits();
    await page.selectOption("#language", "uir");
    await fits();
    await page.click("#programs");
    assert.ok(
      await page.locator("#shelf").evaluate((list) => list.scrollWidth <= list.clientWidth),
    );
    for (const view of ["reference", "tutorial", "page-api"]) {
      await playground.follow(`#${view}`);
      await page.locator(`#${view}`).waitFor();
      await fits();
    }
  },
);
