// The grammar, run by the engine that VS Code uses.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm"));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync("syntaxes/bagl.tmLanguage.json", "utf8")),
}).loadGrammar("source.bagl");

// Each highlighted token, as its text and its innermost scope.
function highlight(source) {
  let state = textmate.INITIAL;
  return source.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens
      .filter(({ scopes }) => scopes.length > 1)
      .map(
        ({ startIndex, endIndex, scopes }) =>
          `${line.slice(startIndex, endIndex)} ${scopes.at(-1)}`,
      )
      .map((token) => token.replace(/\.bagl$/, ""));
  });
}

const cases = {
  "let f = fn x": [
    "let keyword.other",
    "f entity.name.function",
    "= keyword.operator",
    "fn keyword.other",
  ],
  "if true then": ["if keyword.control", "true constant.language", "then keyword.control"],
  'import "': ["import keyword.control.import", '" string.quoted.double'],
  "import x": [],
  "(sum = p.max)": [
    "sum variable.other.property",
    "= keyword.operator",
    "max variable.other.property",
  ],
  "n: size, v[:size(v)]": ["size support.type", "size support.function"],
  "letter inner v2 summed": [],
  "42 2.5e-3": ["42 constant.numeric", "2.5e-3 constant.numeric"],
  "x: float, float(n)": ["float support.type", "float support.function"],
  "tensor['in]": ["tensor support.type", "'in entity.name.type.parameter"],
  "a -> b <= c": ["-> keyword.operator", "<= keyword.operator"],
  '// let "\n1': ['// let " comment.line.double-slash', "1 constant.numeric"],
  "/*\n/*if*/1": [
    "/* comment.block",
    "/*if comment.block",
    "*/ comment.block",
    "1 constant.numeric",
  ],
  '"\\"\\q\n1': [
    '" string.quoted.double',
    '\\" constant.character.escape',
    "\\q invalid.illegal.escape",
    "1 constant.numeric",
  ],
};
for (const [source, tokens] of Object.entries(cases))
  test(JSON.stringify(source), () => assert.deepEqual(highlight(source), tokens));

test("every builtin of the compiler", () => {
  const table = readFileSync("../../compiler/types/builtins.def", "utf8");
  const names = [...table.matchAll(/^BUILTIN\(\w+, *"(\w+)"/gm)].map((match) => match[1]);
  assert.ok(names.includes("dot"));
  for (const name of names) assert.deepEqual(highlight(`${name}(x)`), [`${name} support.function`]);
});
