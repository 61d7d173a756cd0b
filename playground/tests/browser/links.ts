// Links, commands and imports, and what earlier releases left in links and in browsers.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Answer } from "../../src/api";
import { joinArgs } from "../../src/lists";
import released from "../samples/release-1.json";
import { linkTo, type Playground } from "./playground";
import { daemon, scenario } from "./scenario";

/** Links like this one are in people's hands. It must open, unchanged, in every release. */
const FROZEN_LINK =
  "#v1=eJyrVspJzEsvTUxPVbJSSkpMz1HSUSrOLy1KBvHT8hTyFHTtFDTyFLQUzHUUYpTyDq9UeDSjOUZJE6gusSi9GKgq2ixWqRYAPcAWSQ";
/** The same holds for version 2, which has libraries and data. */
const FROZEN_LINK_2 =
  "#v2=eJxNjsEOgjAQRH9lsxfBKCFqPBDl4tEvMMChYGmQ0pq2IJHw73aJJh5n9u3MTCiZEj0THBPAkgmJG0Cre1MtTtM9tXGQo3s1FY8IyDFXtYI2gVpq5mCbgpdDAo4rq81pcdNspQo6LX8QtLAG23fBEIZUwIywPj7DfRR7PaFi3dI3RJUdiCiZ5ccDWXehx8vjdsW58P4PrI1-c0Vk3UhOYdPfRiIkd9_2Mw0c__buotjvGXGeP_VbTdY";

/** The box of a tuple may have a field for each item. */
async function argsOf({ page }: Playground): Promise<string[]> {
  const boxes = await page
    .locator("#args > div")
    .evaluateAll((all) =>
      all.map((box) =>
        Array.from(
          box.querySelectorAll<HTMLInputElement>("input:not([type])"),
          ({ value }) => value,
        ),
      ),
    );
  return boxes.map((texts) => (texts.length > 1 ? joinArgs(texts) : texts.join())).filter(Boolean);
}

async function answerOfCurl(playground: Playground): Promise<Answer> {
  const command = await playground.copied("#curl");
  // The proxy runs in this process, which must therefore not block.
  const { stdout } = await promisify(execFile)("sh", ["-c", command]);
  return JSON.parse(stdout) as Answer;
}

scenario(
  "released links open",
  { main: true, alsoStatic: true, fragment: FROZEN_LINK },
  async (playground, page) => {
    await playground.sees("#result", /42.*"né ☃"/s);
    assert.equal(await playground.source(), 'fn n -> (n * 7, "né ☃")');
    for (const { fragment, language, source, args } of released.links) {
      await playground.follow(fragment);
      await playground.sees("#editor .cm-line", new RegExp(`^${source.slice(0, 9)}`));
      assert.equal(await playground.source(), source);
      assert.equal(await page.inputValue("#language"), language);
      // Text that is not an array stays whole, in one box.
      const shown = await argsOf(playground);
      assert.equal(args.endsWith("]") ? joinArgs(shown) : shown.join(), args);
    }
  },
);

scenario(
  "released drafts move into the list",
  {
    main: true,
    prepare: `if (location.protocol === "http:" && localStorage.length === 0)
      Object.assign(localStorage, ${JSON.stringify(released.localStorage)})`,
  },
  async (playground, page) => {
    const stored = released.localStorage;
    assert.equal(await playground.source(), stored["bagl.source.uir"]);
    await page.reload();
    assert.deepEqual(await playground.names(), ["draft.bagl", "draft.uir"]);
    assert.equal(await playground.open("draft.bagl"), stored["bagl.source.bagl"]);
    assert.equal(joinArgs(await argsOf(playground)), stored["bagl.args"]);
  },
);

scenario("a link of version 2 opens", { fragment: FROZEN_LINK_2 }, async (playground) => {
  await playground.sees("#result .scalar", "42.0");
  assert.deepEqual(await playground.names(), ["frozen.bagl", "twice.bagl", "welcome.bagl"]);
});

scenario("a link that was mangled opens, or says why not", {}, async (playground) => {
  for (const [index, start] of ["#v1%3D", "#V1="].entries()) {
    await playground.follow(linkTo({ source: `70 + ${index}` }).replace("#v1=", start));
    await playground.sees("#result .scalar", `7${index}`);
  }
  const links = [
    ["damaged", FROZEN_LINK.slice(0, -6)],
    ["newer", "#v3=AAAA"],
    ["damaged", "#v1"],
    ["1 MB", linkTo({ source: " ".repeat(2 << 20) })],
    ["damaged", linkTo({ source: "1", args: [7] }, 2)],
  ];
  for (const [cause, link] of links) {
    await playground.follow(link!);
    await playground.sees("#result", new RegExp(`${cause}.*not the link's`));
  }
  assert.equal(await playground.source(), "70 + 1");
});

scenario(
  "a link and a curl command carry the program as it is",
  { url: daemon.url },
  async (playground, page) => {
    const source = '// it\'s "😀" #&%\nfn JSON -> ("\'$HOME `id` \\\\ \\" !!",\nJSON\n)';
    await playground.write(source, "2.0");
    const { value, type } = await answerOfCurl(playground);
    assert.deepEqual(
      { value, type },
      { value: ["'$HOME `id` \\ \" !!", 2], type: "(string, float)" },
    );
    const link = await playground.copied("#share");
    assert.match(link, /#v1=/);
    await playground.write("0");
    await playground.follow(link);
    await playground.sees("#result", /HOME.*2\.0/s);
    assert.equal(await playground.source(), source);
    await page.selectOption("#language", "uir");
    await playground.write("%x = param 0 dtype=i32\n%out = add %x 0 # %t = assert 1 2");
    assert.equal((await answerOfCurl(playground)).source, "%out = param 0 dtype=i32\n");
  },
);

scenario(
  "a program imports others, and its link brings them apart from the user's",
  { alsoStatic: true },
  async (playground, page) => {
    await playground.startNew("base", "let unit = 7");
    await playground.sees("#status", /No errors.*library/);
    await page.click("#run");
    assert.match(await playground.result(), /^This is a library/);
    await playground.startNew("scale", 'import "base.bagl"\nlet scale = fn n: int -> n * unit');
    await playground.startNew("main", "");
    assert.match(await playground.run('import "scale.bagl"\nscale 6'), /^42$/m);
    if (await page.isVisible("#curl")) assert.equal((await answerOfCurl(playground)).value, 42);
    const link = await playground.copied("#share");
    await playground.open("base.bagl");
    await playground.write("let unit = 1 + true");
    await playground.sees("#problems .place", /^1:/);
    await playground.open("main.bagl");
    await page.locator("#problems button", { hasText: "base.bagl:1:" }).first().click();
    assert.equal(await page.inputValue("#name"), "base");
    await playground.write("let unit = 100");
    await playground.follow(link);
    await playground.sees("#result .scalar", "42");
    await page.click("#programs");
    await page.locator("#kept .open:not(:has(span))", { hasText: "main.bagl" }).click();
    await page.click("#run");
    await playground.sees("#result .scalar", "600");
  },
);
