// The playground in Chromium: served by bagld behind a proxy with a path prefix, and as a static copy.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { deflateSync } from "node:zlib";
import type { Answer } from "../src/api";
import { gallery } from "../tools/content";
import { startBrowser, startDaemon, startProxy, startStaticCopy, visit } from "./harness";

/** Links like this one are in people's hands. It must open, unchanged, in every release. */
const FROZEN_LINK =
  "#v1=eJyrVspJzEsvTUxPVbJSSkpMz1HSUSrOLy1KBvHT8hTyFHTtFDTyFLQUzHUUYpTyDq9UeDSjOUZJE6gusSi9GKgq2ixWqRYAPcAWSQ";
const ENDLESS = "letrec spin = fn n: int -> spin n in spin 0 + 1";

const browser = await startBrowser();
// With one worker and a long limit, a run that did not really stop would hold up the next.
const daemon = await startDaemon("--workers", "1", "--time-ms", "60000");
const proxy = await startProxy(daemon);
const staticCopy = await startStaticCopy();
after(async () => {
  await browser.close();
  for (const server of [staticCopy, proxy, daemon]) server.close();
});

for (const [where, { url }] of Object.entries({ service: proxy, "static copy": staticCopy })) {
  test(`${where}: runs, with args, and shows listings`, () =>
    visit(browser, url, async (playground, page) => {
      await playground.write("fn x -> fn n -> (x, n + 1)", "[2.0, 9007199254740992]");
      await page.focus("#editor .cm-content");
      await page.keyboard.press("Control+Enter");
      assert.match(
        await playground.result(),
        /\(float, int\).*ran in .*memory.*\b2\.0\b.*9007199254740993/s,
      );
      assert.match(await playground.run("fn x -> x", "[1,"), /Write args as a JSON array/);
      await playground.write("fn x: float -> sqrt(x)");
      await page.focus("#tab-result");
      await page.keyboard.press("ArrowLeft");
      await playground.sees("#listing", /SQRT/);
    }));

  test(`${where}: errors appear while typing, and a click selects their span`, () =>
    visit(browser, url, async (playground, page) => {
      await playground.write('let s = "😀é" in [1.0] + [1.0, 2.0]');
      await playground.sees("#problems", "Dimension mismatch");
      assert.equal(
        (await page.locator(".cm-lintRange-error").allTextContents()).join(""),
        "[1.0] + [1.0, 2.0]",
      );
      await page.hover(".cm-lintRange-error");
      await playground.sees(".cm-tooltip", /note: .*tensor<float>\[1\]/);
      await page.click("#problems .diagnostic");
      await page.keyboard.press("Backspace");
      await page.keyboard.insertText("s");
      assert.equal(await playground.source(), 'let s = "😀é" in s');
      await playground.sees("#status", "No errors");
      assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
    }));

  test(`${where}: a run can be stopped`, () =>
    visit(browser, url, async (playground, page) => {
      await playground.write(ENDLESS);
      await page.click("#run");
      await playground.sees("#status", "program: int");
      await page.click("#stop");
      await playground.sees("#result", "Stopped");
      assert.match(await playground.run("6 * 7"), /\b42$/);
    }));

  test(`${where}: the frozen link opens`, () =>
    visit(browser, url + FROZEN_LINK, async (playground) => {
      assert.match(await playground.result(), /\b42\b.*"né ☃"/s);
      assert.equal(await playground.source(), 'fn n -> (n * 7, "né ☃")');
    }));
}

test("static copy: deep nesting runs, or is refused by name", () =>
  visit(browser, staticCopy.url, async (playground) => {
    assert.match(await playground.run(`${"abs(".repeat(200)}7${")".repeat(200)}`), /\b7$/);
    assert.match(await playground.run("(".repeat(5000)), /nest/i);
  }));

test("pointing at a name shows the type of the binding in scope", () =>
  visit(browser, proxy.url, async (playground, page) => {
    await playground.write(
      "let name = ones([2, 3]) in\nlet other = (let name = 1 in name) in\nname",
    );
    await page
      .locator("#editor .cm-line")
      .last()
      .hover({ position: { x: 26, y: 10 } });
    await playground.sees(".cm-tooltip", "name: tensor<float>[2, 3]");
  }));

test("vectors, matrices and tuples are drawn, with their numbers a click away", () =>
  visit(browser, proxy.url, async (playground, page) => {
    await playground.run(
      "(build([9], fn i -> float(i * i)), [[0.0, 1.0], [2.0, 1e308 * 10.0]], ones([2, 1, 3]))",
    );
    await playground.sees(".line-plot text", /^60$/);
    assert.equal(await page.locator(".line-plot circle").count(), 9);
    const pixels = await page
      .locator(".cells")
      .first()
      .evaluate((canvas: HTMLCanvasElement) => [
        ...canvas.getContext("2d")!.getImageData(0, 1, 2, 1).data,
      ]);
    assert.deepEqual(pixels, [0xfd, 0xe7, 0x25, 0xff, 0xff, 0x00, 0xc8, 0xff]);
    await playground.sees("#result td", /^inf$/);
    await page.locator("#result summary").first().click();
    await playground.sees("#result td", /^64\.0$/);
    await playground.sees("#result label", "Axis 0");
  }));

test("large and extreme vectors are drawn in bounded space", () =>
  visit(browser, proxy.url, async (playground, page) => {
    await playground.run(
      "(build([200000], fn i -> float(i)), [1.7e308, -1.7e308, 1e308 * 10.0], [5e-324, 0.0], [1.0], zeros([0]))",
    );
    await playground.sees("#result", /1 not finite.*No elements/s);
    await page.locator("path.line").nth(3).waitFor({ state: "attached" });
    for (const path of await page.locator("path.line").all())
      assert.match((await path.getAttribute("d"))!, /^[MLV\d. ]{8,20000}$/);
    await page.locator("#result summary").first().click();
    await page.getByLabel("From row").fill("199999");
    await playground.sees("#result td", "199999.0");
  }));

test("a range's ends are told apart, and no scale is made up", () =>
  visit(browser, proxy.url, async (playground, page) => {
    await playground.run("([[1.0, 1.0000001]], [1.0, 1.0000000000000002], [[1e999]])");
    assert.deepEqual(await page.locator(".range span").allTextContents(), ["1.0000001", "1"]);
    assert.deepEqual(await page.locator("figcaption").allTextContents(), [
      "min 1, max 1.0000001",
      "min 1.0, max 1.0000000000000002",
      "1 not finite, marked in pink",
    ]);
  }));

test("markup in a program stays text", () =>
  visit(browser, proxy.url, async (playground, page) => {
    const markup = "<img src=x onerror=alert(1)></pre><b>";
    for (const source of [`"${markup}"`, `(("${markup}", 1), "${markup}")`])
      assert.ok((await playground.run(source)).includes(markup));
    await page.click("#tab-ast");
    await playground.sees("#listing", markup);
    assert.equal(await page.locator("main img").count(), 0);
  }));

test("a share link opens elsewhere, and the code survives a reload", () =>
  visit(browser, proxy.url, async (playground, page) => {
    const source = '// it\'s "😀" #&%\nfn x -> x * 2.0';
    await playground.write(source, "[21.0]");
    await page.reload();
    assert.equal(await playground.source(), source);
    await visit(browser, await playground.copied("#share"), async (other, otherPage) => {
      assert.match(await other.result(), /42\.0/);
      assert.equal(await other.source(), source);
      await other.write("1");
      await otherPage.reload();
      assert.equal(await other.source(), "1");
    });
  }));

test("a link that cannot be opened says why, and leaves the draft", () =>
  visit(browser, proxy.url, async (playground, page) => {
    await playground.write("123");
    const huge = deflateSync(JSON.stringify({ source: " ".repeat(2 << 20) })).toString("base64url");
    const links = { damaged: FROZEN_LINK.slice(0, -6), newer: "#v2=AAAA", "1 MB": `#v1=${huge}` };
    for (const [cause, link] of Object.entries(links)) {
      await page.goto(proxy.url + link);
      await playground.sees("#result", cause);
    }
    assert.equal(await playground.source(), "123");
  }));

test("the curl command works as pasted", () =>
  visit(browser, daemon.url, async (playground) => {
    await playground.write('// it\'s\nfn JSON -> ("\'$HOME `id` \\\\ \\" !!",\nJSON\n)', "[2.0]");
    const command = await playground.copied("#curl");
    const { value, type } = JSON.parse(
      execFileSync("sh", ["-c", command], { encoding: "utf8" }),
    ) as Answer;
    assert.deepEqual(
      { value, type },
      { value: ["'$HOME `id` \\ \" !!", 2], type: "(string, float)" },
    );
  }));

test("the gallery's examples run, and a second run is cached", () =>
  visit(browser, proxy.url, async (playground, page) => {
    await page.click("#examples");
    assert.equal(await page.locator("#cards button").count(), gallery().length);
    await page
      .locator("#cards button")
      .nth(gallery().findIndex(({ program }) => program.args))
      .click();
    assert.doesNotMatch(await playground.result(), /cached|<function>/);
    await page.click("#run");
    assert.match(await playground.result(), /cached/);
  }));

test("undo after an example brings back the program and its args", () =>
  visit(browser, proxy.url, async (playground, page) => {
    await playground.write("fn x -> x", "[7]");
    await page.click("#examples");
    await page.getByRole("button", { name: "Fits a line" }).click();
    const exampleArgs = await page.inputValue("#args");
    assert.match(exampleArgs, /^\[\[0\.0/);
    await page.focus("#editor .cm-content");
    await page.keyboard.press("Control+z");
    await page.keyboard.press("Control+y");
    assert.equal(await page.inputValue("#args"), exampleArgs);
    await page.keyboard.press("Control+z");
    await page.reload();
    assert.equal(await playground.source(), "fn x -> x");
    assert.equal(await page.inputValue("#args"), "[7]");
  }));

// The example itself states only its type, since its value has 40,000 numbers.
test("the gallery's Mandelbrot set matches one computed here", async () => {
  const { source } = gallery().find(({ title }) => title.includes("Mandelbrot"))!.program;
  const reply = await fetch(`${daemon.url}run`, {
    method: "POST",
    body: JSON.stringify({ source }),
  });
  const { value } = (await reply.json()) as { value: [[string, number], [string, number[][]]] };
  const [[, area], [, picture]] = value;
  assert.ok(Math.abs(area - 1.5271875) < 1e-9);
  assert.equal(picture.flat().length, 200 * 200);
  const cell = 2.5 / 200;
  picture.forEach((row, i) =>
    row.forEach((shade, j) => {
      const [re, im] = [cell * (j + 0.5) - 2, cell * (i + 0.5) - 1.25];
      let [x, y, steps] = [0, 0, 0];
      for (; steps < 200 && x * x + y * y <= 4; steps++)
        [x, y] = [x * x - y * y + re, 2 * x * y + im];
      assert.ok(Math.abs(shade - (steps < 200 ? Math.log(steps) : 0)) < 1e-9, `[${i}, ${j}]`);
    }),
  );
});

test("the reference's examples can be edited and run", () =>
  visit(browser, `${proxy.url}#reference-tuples`, async (playground, page) => {
    const example = page.locator("#reference-tuples ~ .example").first();
    await example.getByRole("textbox").focus();
    await page.keyboard.press("Control+End");
    await page.keyboard.insertText("\n; 111 * 3");
    await example.getByRole("button", { name: "Run" }).click();
    await playground.sees(".example .output", "333");
    await example.getByRole("button", { name: "Open in playground" }).click();
    assert.match(await playground.result(), /333/);
  }));

test("a missing token, each limit, and a busy or absent server get plain messages", async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "playground-"));
  writeFileSync(join(folder, "token"), "a-token-for-this-test\n");
  const limits = ["--time-ms", "1500", "--memory-mb", "16", "--output-mb", "1"];
  const guarded = await startDaemon("--token-file", join(folder, "token"), ...limits);
  rmSync(folder, { recursive: true });
  context.after(() => guarded.close());
  await visit(browser, guarded.url, async (playground, page) => {
    assert.match(await playground.run("6 * 7"), /needs an access token/);
    await page.getByLabel("Token").fill("a-token-for-this-test");
    await page.keyboard.press("Enter");
    assert.match(await playground.result(), /\b42$/);
    assert.match(await playground.run(ENDLESS), /ran out of time.*1500 ms/s);
    assert.match(await playground.run("uniform(1, [9000000])"), /ran out of memory.*16 MB/s);
    assert.match(await playground.run("uniform(1, [100000])"), /too large to show.*1 MB/s);
    await page.route("**/run", (route) =>
      route.fulfill({ status: 503, json: { ok: false, status: "busy" } }),
    );
    assert.match(await playground.run("1"), /server is busy/);
    await page.route("**/run", (route) =>
      route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }),
    );
    assert.match(await playground.run("1"), /cannot be reached.*502/s);
    await page.route("**/run", (route) => route.abort());
    assert.match(await playground.run("1"), /cannot be reached.*connection/s);
  });
});

test("the language menu runs and simplifies .uir", () =>
  visit(browser, proxy.url, async (playground, page) => {
    await playground.write("123");
    await page.selectOption("#language", "uir");
    await page.click("#run");
    assert.match(await playground.result(), /Every assertion holds/);
    assert.match(await playground.run("%t = assert 1 2"), /An assertion failed/);
    await playground.write("%x = param 0 dtype=i32\n%y = mul %x 1\n%out = add %y 5");
    await page.click("#simplify");
    assert.match(await playground.result(), /2 before, 1 after.*%out = add/s);
    await page
      .locator("#editor .cm-line")
      .last()
      .hover({ position: { x: 119, y: 10 } });
    await playground.sees(".cm-tooltip", "y: i32");
    await page.selectOption("#language", "bagl");
    assert.equal(await playground.source(), "123");
  }));

test(".uir without an assert claims no success, and its curl command simplifies", () =>
  visit(browser, daemon.url, async (playground, page) => {
    await page.selectOption("#language", "uir");
    const source = "%x = param 0 dtype=i32\n%out = add %x 0 # %t = assert 1 2";
    await playground.write(source);
    await page.click("#run");
    await playground.sees("#result", "has no assert");
    const reply = execFileSync("sh", ["-c", await playground.copied("#curl")], {
      encoding: "utf8",
    });
    assert.equal((JSON.parse(reply) as Answer).source, "%out = param 0 dtype=i32\n");
  }));

test("nothing is wider than a phone", () =>
  visit(
    browser,
    proxy.url,
    async (playground, page) => {
      await playground.result();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      await page.click("#to-reference");
      await playground.sees(".example", "Run");
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    },
    { viewport: { width: 360, height: 740 } },
  ));

test("assets are compressed on request, and cached", async () => {
  const page = await fetch(daemon.url, { headers: { "Accept-Encoding": "br, GZIP;q=0.5" } });
  assert.equal(page.headers.get("Content-Encoding"), "gzip");
  assert.equal(page.headers.get("Cache-Control"), "no-cache");
  assert.match(page.headers.get("Content-Security-Policy")!, /^default-src 'none'(?!.*unsafe)/);
  const again = await fetch(daemon.url, {
    headers: { "If-None-Match": page.headers.get("ETag")! },
  });
  assert.equal(again.status, 304);
  const name = /playground-\w+\.js/.exec(await page.text())![0];
  const script = await fetch(daemon.url + name, { headers: { "Accept-Encoding": "*, gzip; q=0" } });
  assert.equal(script.headers.get("Content-Encoding"), null);
  assert.match(script.headers.get("Cache-Control")!, /immutable/);
  assert.match(await script.text(), /cm-content/);
});
