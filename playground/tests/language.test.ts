// The language tests, on the bagl.mjs that `make wasm` ships. tests/lang/README.md has their form.
import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { stringify } from "lossless-json";
import type { Value } from "../src/api";
import { partsOfType } from "../src/lists";
import { formatFloat } from "../src/results/format";
import { filesIn, readText, splitPrograms } from "../tools/content";
import type { Bagl, Result } from "../wasm/bagl";
import { build } from "./harness";

const { bagl } = (await import(pathToFileURL(resolve(build, "wasm/bagl.mjs")).href)) as {
  bagl: Bagl;
};

const FLOAT = /(-?\d+(?:\.\d+(?:e[+-]?\d+)?|e[+-]?\d+))/;

function pathsIn(folder: string, extension: string): string[] {
  return filesIn(folder, extension).map((file) => join(folder, file));
}

function programsIn(path: string): string[] {
  const text = readText(path);
  if (path.endsWith(".bagl")) return splitPrograms(text);
  return Array.from(text.matchAll(/^```bagl\n(.*?)^```$/gms), (block) => block[1]!).flatMap(
    splitPrograms,
  );
}

/** Writes a value as an argument, in which `2.0` must stay a float. */
function argumentOf(value: Value, type: string): string {
  const parts = partsOfType(type);
  const items = typeof value === "object" && value ? Object.values(value) : undefined;
  if (!items && type !== "float") return stringify(value)!;
  if (!items) return typeof value === "string" ? `"${value}"` : formatFloat(Number(value));
  const written = items.map((item, index) => argumentOf(item, parts[index]?.type ?? "float"));
  if (Array.isArray(value)) return `[${written.join(", ")}]`;
  return `{${written.map((item, index) => `"${parts[index]!.name}": ${item}`).join(", ")}}`;
}

function jsonOf(expression: string): string {
  const { ok, value = null, type = "" } = bagl.run(expression);
  assert.ok(ok, `${expression} has no value`);
  return argumentOf(value, type);
}

function isAbout(actual: string, expected: string): boolean {
  const [pieces, wanted] = [actual.split(FLOAT), expected.split(FLOAT)];
  const agrees = (piece: string, index: number): boolean =>
    piece === wanted[index] ||
    Math.abs(Number(piece) - Number(wanted[index])) <= 1e-9 * Math.abs(Number(wanted[index]));
  return pieces.length === wanted.length && pieces.every(agrees);
}

type Check = (text: string, result: Result, source: string) => boolean | undefined;

const CHECKS: Record<string, Check> = {
  expect: (text, { display }) => display === text,
  "expect about": (text, { display }) => display !== undefined && isAbout(display, text),
  type: (text, _, source) => bagl.check(source).type === text,
  error: (text, { status, error }) => status === "compile_error" && error?.message.includes(text),
  "runtime error": (text, { status, error }) =>
    status === "runtime_error" && error?.message.includes(text),
  limit: (text, { status }) => status === `${text}_limit`,
  at: (text, { error }) => `${error?.span?.start.line}:${error?.span?.start.column}` === text,
  note: (text, { error }) => error?.notes.some((note) => note.message.includes(text)),
};
const STATEMENT = new RegExp(`// (${Object.keys(CHECKS).join("|")}): (.*)`, "g");

function faultsOf(source: string, optimize: boolean): string[] {
  const expressions = /\/\/ args: (.*)/.exec(source)?.[1]?.split(";");
  const args = expressions && `[${expressions.map(jsonOf).join(", ")}]`;
  const result = bagl.run(source, { args, optimize });
  const statements = [...source.matchAll(STATEMENT)];
  const holds = statements.every(([, kind, text]) =>
    CHECKS[kind!]!(text!.trimEnd(), result, source),
  );
  const outcome = result.display ?? result.error?.message ?? result.message;
  return holds && statements.length > 0 ? [] : [`${source}gave ${outcome} (optimize: ${optimize})`];
}

test("the language tests pass on WebAssembly", (context) => {
  const files = [
    ...pathsIn("tests/lang", ".bagl"),
    ...pathsIn("examples", ".bagl"),
    ...pathsIn("docs", ".md"),
    "README.md",
  ];
  const programs = files.flatMap(programsIn);
  assert.ok(programs.length > 0);
  assert.deepEqual(
    programs.flatMap((source) => [...faultsOf(source, false), ...faultsOf(source, true)]),
    [],
  );
  context.diagnostic(`${programs.length} programs, each at both levels`);
});

test("bagl.run gives a value and a type, or an error and its position", () => {
  const { ok, value, type } = bagl.run("(9223372036854775807, [0.00001, -0.0], 2)");
  assert.deepEqual(
    { ok, value, type },
    { ok: true, value: [2n ** 63n - 1n, [1e-5, -0], 2], type: "(int, tensor<float>[2], int)" },
  );
  assert.deepEqual(bagl.run("1 +\n  nowhere").error?.span?.start, {
    line: 2,
    column: 3,
    offset: 6,
  });
});

test("args are read as the service reads them", () => {
  const typeOf = (args: string): string => {
    const { ok, type, status } = bagl.run("fn x -> x", { args });
    return ok ? type! : status;
  };
  assert.deepEqual(
    [
      "[2]",
      "[2.0]",
      "[[1, 2]]",
      "[[[1], []]]",
      "[{}]",
      "[1",
      "[1e999]",
      "[9223372036854775808]",
    ].map(typeOf),
    [
      "int",
      "float",
      "tensor<float>[2]",
      "argument_error",
      "argument_error",
      "bad_request",
      "bad_request",
      "float",
    ],
  );
});

test("sizes beyond 32 bits and the deepest nesting end in answers, not traps", () => {
  for (const shape of ["536870913", "4294967297", "65536, 65536"])
    assert.equal(bagl.run(`sum(uniform(1, [${shape}]))`).status, "memory_limit", shape);
  assert.equal(
    bagl.run("(fn i -> [1.0, 2.0][i]) 4294967296", { optimize: false }).status,
    "runtime_error",
  );
  assert.equal(
    bagl.run("size(zeros([4294967297, 0]), 0)", { optimize: false }).display,
    "4294967297",
  );
  assert.equal(bagl.run(`${"(1 + ".repeat(490)}1${")".repeat(490)}`).value, 491);
  assert.equal(bagl.run("(".repeat(100_000)).status, "compile_error");
});
