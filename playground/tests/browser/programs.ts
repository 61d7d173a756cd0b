// The list of programs: no way through the page loses one.
import assert from "node:assert/strict";
import { linkTo } from "./playground";
import { scenario } from "./scenario";

const MINE = "fn x -> x + 1 // mine";

scenario(
  "examples and the language menu leave the user's program",
  { main: true },
  async (playground, page) => {
    await playground.rename("mine");
    await playground.write(MINE, "7");
    for (const card of [/Mandelbrot/, /\.uir/, /Mandelbrot/]) {
      await page.click("#examples");
      await page.locator("#cards button", { hasText: card }).first().click();
    }
    await page.selectOption("#language", "uir");
    await page.selectOption("#language", "bagl");
    await page.reload();
    assert.match(await playground.source(), /Mandelbrot/);
    assert.equal((await playground.names()).length, 3);
    assert.equal(await playground.open("mine.bagl"), MINE);
    assert.equal(await playground.box(0).inputValue(), "7");
  },
);

scenario("two tabs on one program each keep their own text", { main: true }, async (older) => {
  await older.write("1 // older");
  const newer = await older.newTab();
  assert.equal(await newer.source(), "1 // older");
  await newer.write("2 // newer");
  await older.page.bringToFront();
  await older.append("!");
  for (const tab of [newer, older]) await tab.page.reload();
  assert.deepEqual([await older.source(), await newer.source()], ["1 // older!", "2 // newer"]);
  assert.deepEqual(await older.names(), ["welcome 2.bagl", "welcome.bagl"]);
});

scenario(
  "a tab that was away while another edited its program keeps its text",
  {},
  async (away, page) => {
    await away.write("1 // away");
    await page.goto("about:blank");
    await (await away.newTab()).write("2 // other");
    await page.goBack();
    assert.equal(await away.source(), "1 // away");
    assert.equal(await away.open("welcome.bagl"), "2 // other");
    assert.equal(await away.open("welcome 2.bagl"), "1 // away");
  },
);

scenario("a link whose args are changed is a program of its own", {}, async (playground, page) => {
  await playground.write(MINE);
  await playground.follow(linkTo({ source: "fn n -> n * 2", args: "[4]" }));
  await playground.sees("#result .scalar", "8");
  await playground.box(0).fill("5");
  await page.reload();
  assert.equal(await playground.box(0).inputValue(), "5");
  assert.equal(await playground.open("welcome.bagl"), MINE);
});

scenario("Back after sharing does not bring an older text", {}, async (playground, page) => {
  await playground.write("1");
  await playground.copied("#share");
  await page.click("#to-reference");
  await page.click("#to-workbench");
  await playground.append(" + 2");
  await page.goBack();
  await page.goBack();
  await playground.append(" + 3");
  await page.reload();
  assert.equal(await playground.source(), "1 + 2 + 3");
});

scenario("a deletion can be undone, also after a reload", {}, async (playground, page) => {
  await playground.startNew("<b>mine", MINE);
  await page.click("#programs");
  await page.getByRole("button", { name: "Delete <b>mine.bagl" }).click();
  await playground.hasFocusIn("#deleted");
  await page.reload();
  assert.deepEqual(await playground.names(), ["welcome.bagl"]);
  await page.click("#programs");
  await page.getByRole("button", { name: "Restore <b>mine.bagl" }).click();
  await page.click("#shelf form button");
  assert.equal(await playground.open("<b>mine.bagl"), MINE);
});

scenario(
  "a program is downloaded, and opened as a file",
  { chromiumOnly: true },
  async (playground, page) => {
    await playground.write('"né"');
    await page.click("#programs");
    assert.equal(String(await playground.downloaded("welcome.bagl")), '"né"');
    const choosing = page.waitForEvent("filechooser");
    await page.click("#open-file");
    const buffer = Buffer.from("\uFEFF1 +\r\n2");
    await (await choosing).setFiles({ name: "welcome.bagl", mimeType: "text/plain", buffer });
    await playground.sees("#editor .cm-line", "1 +");
    assert.equal(await playground.source(), "1 +\n2");
    await playground.sees("#toast", "An import of welcome.bagl still gets the one that you had");
    await playground.drop({ "wide.bagl": Buffer.from("\uFEFF1", "utf16le") });
    await playground.sees("#toast", "Save it as UTF-8");
    assert.deepEqual(await playground.names(), ["welcome 2.bagl", "welcome.bagl"]);
  },
);

scenario(
  "a full store is said to be full, and the work lasts as long as the tab",
  {},
  async (playground, page) => {
    await page.evaluate(() => {
      for (let size = 1 << 22; size > 0; size >>= 1)
        try {
          localStorage.setItem(`filler ${size}`, "x".repeat(size));
        } catch {
          // The next one is smaller.
        }
    });
    await playground.append("// ".repeat(40));
    const source = await playground.source();
    await playground.sees("#unsaved", "Not saved");
    page.on("dialog", (dialog) => void dialog.accept());
    await page.reload();
    assert.equal(await playground.source(), source);
    assert.equal((await playground.names()).length, 2);
    await playground.open("welcome.bagl");
    await playground.sees("#unsaved:visible", "Not saved: welcome 2.bagl");
  },
);
