// What the page shows is about the present program, or says that it is not.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { ENDLESS, scenario } from "./scenario";

const folder = mkdtempSync(join(tmpdir(), "playground-"));
writeFileSync(join(folder, "token"), "a-token-for-this-test\n");
after(() => rmSync(folder, { recursive: true }));

scenario(
  "a result is out of date exactly while the request differs",
  { flags: [], main: true },
  async (playground, page, server) => {
    await playground.write("fn n -> n * 2", "4");
    server.signal("SIGSTOP");
    await page.click("#run");
    await playground.box(0).fill("5");
    server.signal("SIGCONT");
    await playground.sees("#result.stale .scalar", "8");
    await playground.box(0).fill("4");
    await playground.sees("#result:not(.stale) .scalar", "8");
    await playground.append("0");
    await playground.sees("#result.stale .scalar", "8");
  },
);

scenario(
  "the token is asked for, and the present program then runs",
  { flags: ["--token-file", join(folder, "token")] },
  async (playground, page) => {
    assert.match(await playground.run("6 * 7"), /needs an access token/);
    await page.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await playground.sees("#result", "not accepted");
    await playground.hasFocusIn(".token input");
    await playground.append("0");
    await page.getByLabel("Token").fill("a-token-for-this-test");
    await page.keyboard.press("Enter");
    await playground.sees("#result:not(.stale) .scalar", "420");
    await playground.sees("#status", "No errors");
  },
);

scenario(
  "a paused server is said not to answer, and is asked again",
  { flags: [] },
  async (playground, page, server) => {
    await playground.sees("#status", "No errors");
    server.signal("SIGSTOP");
    await playground.write("1 + true");
    assert.doesNotMatch(await page.innerText("#status"), /No errors/);
    await page.click("#run");
    assert.match(await playground.result(), /server is not answering/);
    await playground.sees("#status", "not answering");
    server.signal("SIGCONT");
    await playground.sees("#status", "1 error");
  },
);

scenario(
  "a lone user is not refused by a rate of one a second",
  { flags: ["--rate", "1"] },
  async (playground) => {
    assert.match(await playground.result(), /ripples/);
    await playground.sees("#status", "No errors");
    assert.match(await playground.run("6 * 7"), /^42$/m);
  },
);

scenario(
  "a listing and a file's rows are asked for again after a refusal",
  { chromiumOnly: true },
  async (playground, page) => {
    await page.clock.install();
    await playground.write("fn v: tensor<float>['n] -> sqrt(sum(v))");
    await playground.sees("#args label", "v: tensor");
    await page.route(/check$|run$/, (route) => route.abort());
    await playground.drop({ "v.csv": "1\n2" });
    await playground.sees(".preview", "cannot be reached");
    await page.click("#tab-bytecode");
    await playground.sees("#listing", "cannot be reached");
    await page.unrouteAll();
    await page.clock.fastForward(10_000);
    await playground.sees("#listing", "SQRT");
    await playground.sees(".preview", "Read as");
  },
);

scenario("a double click on Run makes one run", {}, async (playground, page) => {
  await playground.result();
  await playground.write(ENDLESS);
  let runs = 0;
  page.on("request", (request) => (runs += Number(request.url().endsWith("/run"))));
  await page.dblclick("#run");
  await playground.sees("#status", "program: int");
  assert.equal(runs, 1);
});

scenario(
  "an old error selects its own text, or says that it is gone",
  {},
  async (playground, page) => {
    assert.match(await playground.run("let zero = 0 in 10 / zero"), /Division by zero/);
    await page.focus("#editor .cm-content");
    await page.keyboard.press("Control+Home");
    await page.keyboard.insertText("// né\n");
    await page.click("#result .diagnostic");
    await page.keyboard.press("Backspace");
    await page.keyboard.insertText("zero + 1000000");
    assert.equal(await playground.source(), "// né\nlet zero = 0 in zero + 1000000");
    await page.click("#result .diagnostic");
    await playground.sees("#toast", "has changed since");
  },
);
