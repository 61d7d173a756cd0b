// Pictures of results, and the numbers behind them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Axis, pointsOf } from "../../src/results/series";
import { scenario } from "./scenario";

const PINK = [0xff, 0x00, 0xc8];
const ORANGE = [0xd9, 0x73, 0x0d];
const BLUE = [0x2f, 0x7f, 0xd1];

scenario(
  "vectors, matrices and tuples are drawn, with their numbers a click away",
  { main: true },
  async (playground, page) => {
    await playground.run("(build([9], fn i -> float(i * i)), [[0.0, 1.0], [2.0, 1e308 * 10.0]])");
    assert.ok((await playground.pixels(page.locator("bagl-chart canvas"), ORANGE)) > 500);
    assert.equal(await playground.pixels(page.locator(".cells"), [0xfd, 0xe7, 0x25]), 1);
    assert.equal(await playground.pixels(page.locator(".cells"), PINK), 1);
    await playground.sees("#result td", /^inf$/);
    await page.locator("#result summary").first().click();
    await playground.sees("#result td", /^64\.0$/);
  },
);

scenario("a row that is not finite shows in pink at any size", {}, async (playground, page) => {
  await playground.run("build([300, 300], fn (i, j) -> if i == 5 then 1e999 else 0.0)");
  assert.ok((await playground.pixels(page.locator(".cells"), PINK)) > 100);
  const isShrunk = ({ width, height, clientWidth, clientHeight }: HTMLCanvasElement): boolean =>
    width > clientWidth || height > clientHeight;
  assert.equal(await page.locator(".cells").evaluate(isShrunk), false);
});

scenario("a slice is the one asked for, and Numbers stays open", {}, async (playground, page) => {
  await playground.run("build([3, 5, 5], fn (i, j, k) -> float(100 * i))");
  await page.click("#result summary");
  await page.getByLabel("Axis 0").fill("2");
  await playground.sees("#result td", "200.0");
  await page.click("#run");
  await playground.result();
  await playground.sees("#result td", "200.0");
  await page.getByLabel("Axis 0").fill("3");
  await playground.sees("#result figure", "Choose an index from 0 to 2");
  assert.equal(await page.locator("#result :is(canvas, td)").count(), 0);
});

scenario(
  "large and extreme vectors are drawn, and no scale is made up",
  {},
  async (playground, page) => {
    await playground.run(`(build([200000], fn i -> float(i)), [1.7e308, -1.7e308, 1e999], [5e-324, 0.0], [1.0],
    [1.0, 1.0000000000000002], zeros([0]), [[1.0, 1.0000001]], [[1e999]])`);
    for (const canvas of await page.locator("bagl-chart canvas").all())
      assert.ok((await playground.pixels(canvas, ORANGE)) > 20);
    assert.ok((await playground.pixels(page.locator("bagl-chart canvas").nth(1), PINK)) > 20);
    assert.deepEqual(await page.locator(".range span").allTextContents(), ["1.0000001", "1"]);
    assert.deepEqual((await page.locator("figcaption").allTextContents()).slice(4), [
      "min 1.0, max 1.0000000000000002",
      "min 1, max 1.0000001",
      "1 not finite, marked in pink",
    ]);
    await playground.sees("#result", "No elements");
    await page.locator("#result summary").first().click();
    await page.getByLabel("From row").fill("199999");
    await playground.sees("#result td", "199999.0");
  },
);

test("a long line is drawn with few points, and keeps its spikes", () => {
  const xs = new Float64Array(500_000).map((_, index) => index);
  const ys = xs.map((x) => ({ 123_457: 9, 400_001: -9 })[x] ?? Math.sin(x));
  const points = pointsOf([xs, ys], [new Axis([xs], false), new Axis([ys], false)], "line");
  assert.ok(points.length < 5000);
  assert.deepEqual(
    points.filter(({ y }) => Math.abs(y) > 1).map(({ x }) => x),
    [123_457, 400_001],
  );
});

scenario("named vectors share a plot", { main: true }, async (playground, page) => {
  await playground.run(`let x = build([40], fn i -> float(i) / 4.0) in
    (x = x, data = exp(-x) + 0.1 * normal(1, [40]), model = exp(-x), rss = 0.5)`);
  const picture = page.getByRole("img", {
    name: "Plot of data as points, model as line, against x",
  });
  for (const colour of [ORANGE, BLUE])
    assert.ok((await playground.pixels(picture.locator("canvas"), colour)) > 500);
  await page.getByLabel("Log y").check();
  await playground.sees("figcaption", /\d+ not above 0, left out/);
  await page.getByLabel("Against", { exact: true }).selectOption("model");
  await page.getByLabel("x", { exact: true }).selectOption("hidden");
  await page.click("#run");
  await playground.result();
  await page.getByRole("img", { name: "Plot of data as points, against model" }).waitFor();
  await page.getByLabel("One plot").uncheck();
  await page.getByRole("img", { name: "Plot of model, 40 numbers" }).waitFor();
});

scenario(
  "pictures download as PNG, and a shared plot as a table",
  { chromiumOnly: true },
  async (playground, page) => {
    await playground.run('(("t", [1.0, 2.0]), ("y", [3.0, 5.0]), ("grid", ones([2, 3])))');
    await page.getByLabel("One plot").check();
    assert.equal(String(await playground.downloaded("t-y.csv")), "t,y\r\n1.0,3.0\r\n2.0,5.0\r\n");
    for (const file of ["t-y.png", "grid.png"]) {
      const png = await playground.downloaded(file);
      assert.equal(png.toString("latin1", 1, 4), "PNG");
      assert.ok(png.readUInt32BE(16) > 400, "its width");
    }
  },
);

scenario("Show more hands the focus to the first new part", {}, async (playground, page) => {
  await playground.run(`(${Array.from({ length: 60 }, (_, index) => index).join(", ")})`);
  await page.getByRole("button", { name: "Show more" }).click();
  await playground.hasFocusIn(".part:nth-child(49)");
});

scenario("markup in a program stays text", {}, async (playground, page) => {
  const markup = "<img src=x onerror=alert(1)></pre><b>";
  for (const source of [`"${markup}"`, `(("${markup}", 1), "${markup}")`])
    assert.ok((await playground.run(source)).includes(markup));
  await page.click("#tab-ast");
  await playground.sees("#listing", markup);
  assert.equal(await page.locator("main img").count(), 0);
});
