// Running, stopping, limits, .uir, and the files that the service sends.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Value } from "../../src/api";
import { partsOf } from "../../src/results/parts";
import { gallery } from "../../tools/content";
import { build } from "../harness";
import { linkTo } from "./playground";
import { daemon, ENDLESS, scenario, staticCopy } from "./scenario";

scenario(
  "runs, with args, and shows listings",
  { main: true, alsoStatic: true },
  async (playground, page) => {
    await playground.write("fn x -> fn n -> (x, n + 1)", "2.0", "9007199254740992");
    await page.focus("#editor .cm-content");
    await page.keyboard.press("Control+Enter");
    await playground.sees("#result", /\(float, int\).*ran in .*memory.*2\.0.*9007199254740993/s);
    assert.match(
      await playground.run("fn x -> x", "[1,", ""),
      /The box for x is not one JSON value/,
    );
    await playground.write("fn x: float -> sqrt(x)");
    await page.focus("#tab-result");
    for (let presses = 0; presses < 4; presses++) await page.keyboard.press("ArrowRight");
    await playground.sees("#listing", /SQRT/);
  },
);

scenario("the assembly is that for the present arguments", {}, async (playground, page) => {
  await playground.write("fn v: tensor<float>['n] -> sum(v * v)", "[1, 2]");
  await page.click("#tab-native");
  if (existsSync(resolve(build, "bagl-native"))) {
    await playground.sees("#listing:not(.stale) .listing", /^bagl_entry:.*\bret/ms);
    const forTwo = await page.innerText("#listing");
    await playground.box(0).fill("[1, 2, 3]");
    await playground.sees("#listing:not(.stale) .listing", /^bagl_entry:.*\bret/ms);
    assert.notEqual(await page.innerText("#listing"), forTwo);
  } else {
    await playground.sees("#listing .listing", "There is no machine code");
  }
  await playground.box(0).fill("true");
  await playground.sees("#listing .failure", "do not fit");
});

scenario("a run can be stopped", { alsoStatic: true }, async (playground, page) => {
  await playground.write(ENDLESS);
  await page.click("#run");
  await playground.sees("#status", "program: int");
  await page.click("#stop");
  await playground.sees("#result", "Stopped");
  assert.match(await playground.run("6 * 7"), /\b42\b/);
});

scenario(
  "static copy: deep nesting runs, or is refused by name",
  { url: staticCopy.url },
  async (playground) => {
    // They come by link, since Firefox's driver would type them one key at a time.
    await playground.follow(linkTo({ source: `${"abs(".repeat(200)}7${")".repeat(200)}` }));
    await playground.sees("#result .scalar", /^7$/);
    await playground.follow(linkTo({ source: "(".repeat(5000) }));
    await playground.sees("#result .failure", /nest/i);
  },
);

scenario(
  "static copy: a .uir link leaves a way back to Bagl",
  { url: staticCopy.url, fragment: linkTo({ language: "uir", source: "%t = assert 1 1" }) },
  async (playground, page) => {
    await playground.sees("#result", "needs the service");
    await page.reload();
    await page.selectOption("#language", "bagl");
    assert.match(await playground.run("6 * 7"), /\b42\b/);
  },
);

scenario(
  "static copy: opened from disk, it says how to serve it",
  {
    url: `${pathToFileURL(resolve(build, "wasm")).href}/`,
    fragment: "index.html",
    chromiumOnly: true,
  },
  (playground) => playground.sees("#not-started", "python3 -m http.server"),
);

scenario(
  "the gallery's examples run, and a second run is cached",
  { flags: [] },
  async (playground, page) => {
    await page.click("#examples");
    assert.equal(await page.locator("#cards button").count(), gallery().length);
    const withArgs = gallery().findIndex(({ program }) => program.args.length > 0);
    await page.locator("#cards button").nth(withArgs).click();
    assert.doesNotMatch(await playground.result(), /cached|<function>|not fit/);
    await page.click("#run");
    assert.match(await playground.result(), /ran in .*cached/);
  },
);

scenario(
  "each limit, and a busy or absent server, get plain messages",
  { flags: ["--time-ms", "700", "--memory-mb", "16", "--output-mb", "1"], chromiumOnly: true },
  async (playground, page) => {
    assert.match(await playground.run(ENDLESS), /ran out of time.*700 ms/s);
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
  },
);

scenario("the language menu runs and simplifies .uir", {}, async (playground, page) => {
  await playground.write("123");
  await page.selectOption("#language", "uir");
  await page.click("#run");
  assert.match(await playground.result(), /Every assertion holds/);
  assert.match(await playground.run("%t = assert 1 2"), /An assertion failed/);
  await page.click("#simplify");
  assert.match(await playground.result(), /^There is nothing to simplify/);
  const source = "%x = param 0 dtype=i32\n%y = mul %x 1\n%out = add %y 5";
  await playground.write(source);
  await page.click("#run");
  await playground.sees("#result", "has no assert");
  await page.click("#simplify");
  assert.match(await playground.result(), /2 before, 1 after.*%out = add/s);
  await page
    .locator("#editor .cm-line")
    .last()
    .hover({ position: { x: 112, y: 10 } });
  await playground.sees(".cm-tooltip", "y: i32");
  await playground.append("\n# later");
  await page.getByRole("button", { name: "Open as a new program" }).click();
  assert.doesNotMatch(await playground.source(), /mul/);
  assert.equal(await playground.open("welcome.uir"), `${source}\n# later`);
  await page.selectOption("#language", "bagl");
  assert.equal(await playground.source(), "123");
});

// The example itself states only its type, since its value has 40,000 numbers.
test("the gallery's Mandelbrot set matches one computed here", async () => {
  const { source } = gallery().find(({ title }) => title.includes("Mandelbrot"))!.program;
  const reply = await fetch(`${daemon.url}run`, {
    method: "POST",
    body: JSON.stringify({ source }),
  });
  const { value, type } = (await reply.json()) as { value: Value; type: string };
  const parts = partsOf({ name: "result", value, type }).map((part) => part.value);
  const [area, picture] = parts as [number, number[][]];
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
