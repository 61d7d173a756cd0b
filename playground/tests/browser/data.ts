// Arguments: their boxes, their sliders, and files of data.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Answer } from "../../src/api";
import { linkTo } from "./playground";
import { daemon, scenario } from "./scenario";

const TABLE = "\uFEFFDoses\r\nname;Y;x\r\n<b>one;2,5;1\r\ntwo;4,5;2\r\n";
const TOTAL =
  "fn k: float -> fn data: (x: tensor<float>['n], y: tensor<float>['n]) ->\nk * dot(data.x, data.y)";

scenario(
  "each parameter has a box, and a slider runs the program again",
  { main: true },
  async (playground, page) => {
    await playground.write(
      "fn rate: float -> fn count: int -> (rate * 2.0, count + 1)",
      "1.5",
      "3",
    );
    assert.deepEqual(await page.locator("#args label").allTextContents(), [
      "rate: float",
      "count: int",
    ]);
    await page.getByLabel("Slider for count").focus();
    for (let presses = 0; presses < 4; presses++) await page.keyboard.press("ArrowRight");
    await playground.sees("#result:not(.stale) .scalar", /^8$/);
    await playground.hasFocusIn("[type=range]");
    await page.getByLabel("Slider for rate").focus();
    await page.keyboard.press("Home");
    await playground.sees("#result:not(.stale) .scalar", /^0\.0$/);
    await playground.write("fn rate: float -> rate");
    await playground.sees("#args label", "no such parameter");
    await page.getByRole("button", { name: "Remove argument 2" }).click();
    await page.click("#run");
    await playground.sees("#result > .scalar", /^0\.0$/);
  },
);

scenario("parameters in parentheses each have a box too", {}, async (playground, page) => {
  const source = "fn (rate: float, steps: int) -> rate * float(steps)";
  await playground.follow(linkTo({ source, args: "[[1.5,2]]" }));
  await playground.sees("#args label", /^steps: int$/);
  await playground.sees("#result:not(.stale) .scalar", "3.0");
  await page.getByLabel("Slider for steps").press("ArrowRight");
  await playground.sees("#result:not(.stale) .scalar", "4.5");
  await playground.write(source.replace("int)", "int, more: bool)"));
  await playground.sees("#args label", /^more: bool$/);
  assert.equal(await playground.box(1).inputValue(), "3");
  await playground.box(0).fill("1, 2");
  await page.keyboard.press("Enter");
  await playground.sees("#result", "The box for rate is not one JSON value, such as 0.5.");
  await playground.drop({ "v.csv": "1\n2" });
  await playground.sees("#toast", "needs a “fn” of its own");
  await playground.sees("#args label", "no such parameter");
  // Of a program that does not compile, the page cannot know that.
  await playground.append(" +");
  await playground.sees("#args label", /^argument 2$/);
});

scenario(
  "a file that is too large to be sent back still shows its first rows",
  { flags: ["--output-mb", "1"], chromiumOnly: true },
  async (playground, page) => {
    await playground.write(TOTAL);
    const choosing = page.waitForEvent("filechooser");
    await page.click("#add-data");
    const buffer = Buffer.from(`x,y\n7,8\n${"1e15,2e15\n".repeat(30_000)}`);
    await (await choosing).setFiles({ name: "long.csv", mimeType: "text/csv", buffer });
    await playground.sees(".preview .type", "y: tensor<float>[30001]");
    await playground.sees(".preview .read", /^xy7\.08\.0/);
  },
);

scenario(
  "a dropped CSV file becomes an argument, and stays one",
  { main: true, alsoStatic: true },
  async (playground, page) => {
    await playground.write(TOTAL, "2");
    await playground.drop({ "doses.csv": TABLE });
    await playground.sees("#result .scalar", "23.0");
    await playground.sees(".preview .type", "(x: tensor<float>[2], y: tensor<float>[2])");
    assert.deepEqual(await page.locator(".preview td").allTextContents(), [
      "x",
      "y",
      "1.0",
      "2.5",
      "2.0",
      "4.5",
    ]);
    await page.reload();
    await page.click("#run");
    await playground.sees("#result .scalar", "23.0");
    await playground.drop({ "bad.csv": "x,y\n1,2\n3,<b>oops\n" });
    await playground.sees("#result .failure", /bad\.csv.*row 3/);
    await playground.sees(".preview .written td", "3,<b>oops");
  },
);

scenario("links and curl commands carry data", { url: daemon.url }, async (playground) => {
  const name = `it's "a;b", c.csv`;
  await playground.write(`// @é\n${TOTAL}`, "2");
  await playground.drop({ [name]: TABLE });
  await playground.sees("#result .scalar", "23.0");
  const cwd = mkdtempSync(join(tmpdir(), "playground-"));
  writeFileSync(join(cwd, name), TABLE);
  const reply = execFileSync("sh", ["-c", await playground.copied("#curl")], {
    cwd,
    encoding: "utf8",
  });
  rmSync(cwd, { recursive: true });
  assert.equal((JSON.parse(reply) as Answer).value, 23);
  const link = await playground.copied("#share");
  await playground.startNew("other", "0");
  await playground.follow(link);
  await playground.sees("#result .scalar", "23.0");
});

scenario(
  "a result that is downloaded reads back exactly",
  { chromiumOnly: true },
  async (playground) => {
    const matrix = "[[0.1, -0.0, 1e-300], [-1.5, 1e999, 3.0]]";
    await playground.run(matrix);
    const csv = await playground.downloaded("result.csv");
    const npy = await playground.downloaded("result.npy");
    assert.equal(String(csv), "0.1,-0.0,1e-300\r\n-1.5,inf,3.0\r\n");
    assert.equal((npy.length - 6 * 8) % 64, 0);
    await playground.write(`fn m: tensor<float>['r, 'c] -> m`);
    for (const [name, contents] of Object.entries({ "m.npy": npy, "m.csv": csv })) {
      await playground.drop({ [name]: contents });
      await playground.sees(".file-name", name);
      await playground.sees(".preview .type", "tensor<float>[2, 3]");
      await playground.sees(".preview td", "-1.5");
      await playground.sees("#result:not(.stale)", "tensor<float>[2, 3]");
      assert.deepEqual(await playground.downloaded("result.npy"), npy);
    }
    await playground.startNew("text", "");
    await playground.run('(("note", "=1+1"), ("v", [-1.0, 2.0]))');
    assert.equal(
      String(await playground.downloaded("result.csv")),
      `note,v\r\n"'=1+1",-1.0\r\n,2.0\r\n`,
    );
  },
);
