// What bagl.mjs takes besides a source. It must read each as the service does.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Bagl } from "../wasm/bagl";
import { build } from "./harness";

const { bagl } = (await import(pathToFileURL(resolve(build, "wasm/bagl.mjs")).href)) as {
  bagl: Bagl;
};

test("files, libraries, batches and the formatter work without the service", () => {
  const totals = "fn m: tensor<float>['n, 2] -> sum(m, 0)";
  const readCsv = (text: string): unknown => {
    const parts = [{ name: "data.csv", bytes: new TextEncoder().encode(text) }];
    const { ok, value, status } = bagl.run(totals, { parts });
    return ok ? value : status;
  };
  for (const text of [
    "1,2\n3,4.5",
    '\ufeff"Dose, ""mg""",Effect\r\n1 , "2" \r\n\r\n3,45e-1\r\n,\r\n',
    "a;b\r1;2\r3;4,5\r",
    "a\tb\n1\t2\n3\t4.5\n",
  ])
    assert.deepEqual(readCsv(text), [4, 6.5], text);
  for (const text of ['a,b\n1,2\n3,4"5\n', 'a,b\n1,"2\n3,4\n', "a,b\n1,0x10\n", "a,b\n1,\n"])
    assert.equal(readCsv(text), "argument_error", text);

  const packed = { shape: [2], base64: "AAAAAAAA+D8AAAAAAAAAQA==" };
  const options = { args: JSON.stringify([packed]), tensors: "binary" } as const;
  assert.deepEqual(bagl.run("fn v: tensor<float>[2] -> (v, v[0])", options).value, [packed, 1.5]);

  const files = { "lib.bagl": "let twice = fn n -> 2 * n" };
  const batch = bagl.run('import "lib.bagl"\ntwice', { files, cases: "[[1], [21]]" }) as {
    results?: { value: unknown }[];
  };
  assert.deepEqual(
    batch.results?.map(({ value }) => value),
    [2, 42],
  );
  assert.equal(bagl.format("1+true").source, "1 + true\n");
});
