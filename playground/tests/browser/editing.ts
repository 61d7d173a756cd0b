// What the editor tells as one types: errors, warnings, types and completions. And Format.
import assert from "node:assert/strict";
import { scenario } from "./scenario";

scenario(
  "errors appear while typing, and a click selects their span",
  { main: true, alsoStatic: true },
  async (playground, page) => {
    await playground.write('let s = "😀é" in [1.0] + [1.0, 2.0]');
    await playground.sees("#problems", "Dimension mismatch");
    const marked = await page.locator(".cm-lintRange-error").allTextContents();
    assert.equal(marked.join(""), "[1.0] + [1.0, 2.0]");
    await page.locator(".cm-lintRange-error").first().hover();
    await playground.sees(".cm-tooltip", /note: .*tensor<float>\[1\]/);
    await page.click("#problems .diagnostic");
    await page.keyboard.press("Backspace");
    await page.keyboard.insertText("s");
    assert.equal(await playground.source(), 'let s = "😀é" in s');
    await playground.sees("#status", "No errors");
    assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
  },
);

scenario("the starter's suggested mistake is one error, about shapes", {}, async (playground) => {
  const source = await playground.source();
  const [, from, to] = /Change (\S+) to (\S+) below/.exec(source)!;
  const at = source.lastIndexOf(from!);
  await playground.write(source.slice(0, at) + to! + source.slice(at + from!.length));
  await playground.sees("#status", "1 error");
  await playground.sees("#problems", /Dimension mismatch/);
});

scenario(
  "pointing at a name explains the binding in scope, or the builtin",
  {},
  async (playground, page) => {
    await playground.write(
      "let name = ones([2, 3]) in\nlet other = (let name = 1 in name) in\nname +\nsoftmax(name)",
    );
    await page
      .locator("#editor .cm-line")
      .nth(2)
      .hover({ position: { x: 26, y: 10 } });
    await playground.sees(".cm-tooltip", "name: tensor<float>[2, 3]");
    await page
      .locator("#editor .cm-line")
      .nth(3)
      .hover({ position: { x: 26, y: 10 } });
    await playground.sees(".cm-tooltip", /^softmax\(.*->.*\.$/);
  },
);

scenario(
  "completion offers names with their signatures",
  { main: true },
  async (playground, page) => {
    await playground.write("let logits = [1.0, 2.0] in\nlogits");
    await playground.sees("#status", "No errors");
    await page.keyboard.type(" + lo");
    await playground.sees(".cm-tooltip-autocomplete li", "logitstensor<float>[2]");
    await page.keyboard.type("gsu");
    await playground.sees(".cm-tooltip-autocomplete li[aria-selected]", /^logsumexp\(.*->/);
    await playground.sees(".cm-completionInfo", /^logsumexp\(.*->.*\.$/);
    await page.locator(".cm-tooltip-autocomplete li").first().click();
    assert.match(await playground.source(), /\+ logsumexp$/);
  },
);

scenario(
  "completion knows a tuple's names and the standard library",
  {},
  async (playground, page) => {
    await playground.write('import "std/optimize"\nlet p = (weight = [1.0], bias = 0.5) in\np');
    await playground.sees("#status", "No errors");
    await page.keyboard.type(".");
    await playground.sees(".cm-tooltip-autocomplete li", "biasfloat");
    await page.keyboard.type("bias + least");
    await playground.sees(".cm-tooltip-autocomplete li", /^least_squares\(residuals/);
  },
);

scenario(
  "warnings appear while typing, and what is printed outlives an error",
  { alsoStatic: true },
  async (playground, page) => {
    await playground.write("fn x: tensor<float>['n, 'd] -> x - broadcast(mean(x, 1), x, 0)");
    await playground.sees("#status", "1 warning");
    await playground.sees("#problems .warning", /'n.*'d|'d.*'n/);
    await page.locator(".cm-lintRange-warning").first().waitFor();
    assert.match(
      await playground.run("print(41) / print(0)"),
      /Division by zero.*Printed\s+41\n0/s,
    );
  },
);

scenario(
  "Format is one step that undo takes back",
  { main: true, alsoStatic: true },
  async (playground, page) => {
    const source = "let  a=[1.0,2.0]in // kept\na[0]*2.0";
    await playground.write(source);
    await page.click("#format");
    await playground.sees("#editor .cm-line", "let a = [1.0, 2.0] in // kept");
    await page.focus("#editor .cm-content");
    await page.keyboard.press("Control+z");
    assert.equal(await playground.source(), source);
    await playground.append(" +");
    await page.click("#format");
    await playground.sees("#toast", "Not formatted");
  },
);

scenario("a listing keeps its place through an edit", {}, async (playground, page) => {
  await playground.write(`(${"1, ".repeat(200)}2)`);
  await page.click("#tab-ast");
  await playground.sees("#listing", /\b2\b/);
  const scrollTop = (): Promise<number> =>
    page.locator("#listing").evaluate((panel) => panel.scrollTop);
  await page.locator("#listing").evaluate((panel) => (panel.scrollTop = 900));
  const before = await scrollTop();
  await playground.append("; (");
  await playground.sees("#listing:not(.stale)", "does not compile");
  await page.keyboard.insertText("777)");
  await playground.sees("#listing:not(.stale)", "777");
  assert.ok(before > 0 && Math.abs((await scrollTop()) - before) < 20);
});
