// Highlighting for both languages. Its colours are the page's, so they follow the theme.
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { StringStream } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import type { Language } from "../api";

type Rules = [pattern: RegExp, token: string][];

const words = (list: string): RegExp => new RegExp(`^(?:${list})\\b`);

export const KEYWORDS = ["let", "letrec", "in", "fn", "if", "then", "else"];

const BAGL: Rules = [
  [/^\/\/.*/, "comment"],
  [/^"(?:[^"\\]|\\.)*"?/, "string"],
  [/^\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/, "number"],
  [words(KEYWORDS.join("|")), "keyword"],
  // These words are not reserved, so only their surroundings tell them from ordinary names.
  [/^import(?=\s*")/, "keyword"],
  [/^size(?=\s*(?:->|[,)]))/, "typeName"],
  [/^\.[A-Za-z_]\w*/, "propertyName"],
  [/^\w+(?= = )/, "variableName"],
  [words("true|false"), "number"],
  [/^(?:(?:int|float|bool|string|tensor)\b(?!\()|'\w+)/, "typeName"],
  [words(BUILTINS.map(({ name }) => name).join("|")), "variableName.standard"],
  [/^\w+/, "variableName"],
  [/^[-+*/%<>=!&|]/, "operator"],
];

const UIR: Rules = [
  [/^#.*/, "comment"],
  [/^%\w+/, "variableName"],
  [/^(?:-?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|inf\b)|(?:nan|true|false)\b)/, "number"],
  [words("bool|i32|f32"), "typeName"],
  [/^\w+(?==)/, "variableName.standard"],
  [/^\w+/, "keyword"],
  [/^=/, "operator"],
];

function nextToken(stream: StringStream, rules: Rules): string | null {
  if (stream.eatSpace()) return null;
  const rule = rules.find(([pattern]) => stream.match(pattern));
  if (!rule) stream.next();
  return rule?.[1] ?? null;
}

const closeBrackets = { brackets: ["(", "[", '"'] };

export const grammars: Record<Language, StreamLanguage<unknown>> = {
  bagl: StreamLanguage.define({
    startState: () => ({ inComment: false }),
    token(stream, state) {
      if (!state.inComment && !stream.match("/*")) return nextToken(stream, BAGL);
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    },
    languageData: { commentTokens: { line: "//" }, closeBrackets },
  }),
  uir: StreamLanguage.define({
    token: (stream) => nextToken(stream, UIR),
    languageData: { commentTokens: { line: "#" }, closeBrackets },
  }),
};

export const highlighting = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.comment, color: "var(--muted)" },
    { tag: tags.string, color: "var(--string)" },
    { tag: tags.number, color: "var(--number)" },
    { tag: tags.keyword, color: "var(--keyword)" },
    { tag: tags.typeName, color: "var(--type)" },
    { tag: tags.standard(tags.variableName), color: "var(--builtin)" },
    { tag: tags.propertyName, color: "var(--field)" },
    { tag: tags.operator, color: "var(--muted)" },
  ]),
);
