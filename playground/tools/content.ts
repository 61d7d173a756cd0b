// Reads the gallery, the reference and the builtins' names from their one source in the project.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Marked, Renderer, type Tokens } from "marked";
import type { Program } from "../src/api";

export function projectPath(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(projectPath(path))).replaceAll("\r\n", "\n");
}

/** The programs of a file or a code block, as tests/lang/README.md parts them. */
export function splitPrograms(text: string): string[] {
  return text.split(/^\/\/ ---[ \t]*\n/m);
}

/** Turns an `// args:` line, whose arguments must be literals, into JSON. */
function programOf(text: string): Program {
  const line = /^\/\/ args: (.*)\n?/m.exec(text);
  if (!line) return { language: "bagl", source: text, args: "" };
  const punctuation: Record<string, string> = { ";": ",", "(": "[", ")": "]" };
  const args = `[${line[1]!.replace(/"(?:[^"\\]|\\.)*"|[;()]/g, (token) => punctuation[token] ?? token)}]`;
  try {
    JSON.parse(args);
  } catch {
    throw new Error(`The playground can only show args that are literals: ${line[0]}`);
  }
  return { language: "bagl", source: text.replace(line[0], ""), args };
}

/** An example opens with a comment: its title on one line, then a sentence about it. */
function exampleOf(file: string): Example {
  const text = readText(`examples/${file}`);
  const comment = /^(?:\/\/.*\n)*/
    .exec(text)![0]
    .replace(/^\/\/ ?/gm, "")
    .replaceAll("`", "");
  const [title, ...summary] = comment.trim().split("\n");
  const withoutTests = text.replace(/^\/\/ (?:expect|expect about|type): .*\n?/gm, "");
  const program = programOf(withoutTests);
  return {
    title: title?.replace(/\.$/, "") || file,
    summary: summary.join(" ").replace(/(?:(?<=[.?!])|:) (?=[A-Z ]).*/, ""),
    program: { ...program, source: `${program.source.trimEnd()}\n` },
  };
}

/** A .uir example has no title, but opens with one line of comment. */
function uirExampleOf(file: string): Example {
  const source = readText(`uir/examples/${file}`);
  const summary = /^# (.*)/.exec(source)?.[1] ?? "";
  return { title: file, summary, program: { language: "uir", source, args: "" } };
}

export function filesIn(folder: string, extension: string): string[] {
  const entries = readdirSync(projectPath(folder), { recursive: true, encoding: "utf8" });
  return entries.filter((entry) => entry.endsWith(extension)).sort();
}

export function gallery(): Example[] {
  return [
    ...filesIn("examples", ".bagl").map(exampleOf),
    ...filesIn("uir/examples", ".uir").map(uirExampleOf),
  ];
}

export function builtins(): string[] {
  const rows = readText("compiler/types/builtins.def").matchAll(/^BUILTIN\(\w+,\s*"(\w+)"/gm);
  return Array.from(rows, (row) => row[1]!);
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function exampleHtml(text: string): string {
  const { source, args } = programOf(text);
  return `<div class="example" data-args="${escapeHtml(args)}"><pre>${escapeHtml(source.trim())}</pre></div>`;
}

/** A heading's id is the anchor that GitHub gives it, under a prefix that the page does not use. */
export function referenceHtml(): string {
  const renderer = {
    heading(this: Renderer, { tokens, depth, text }: Tokens.Heading) {
      const anchor = text
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-");
      return `<h${depth} id="reference-${anchor}">${this.parser.parseInline(tokens)}</h${depth}>`;
    },
    // The other pages of docs/ are not here to link to.
    link(this: Renderer, { href, tokens }: Tokens.Link) {
      const label = this.parser.parseInline(tokens);
      return href.startsWith("#")
        ? `<a href="#reference-${escapeHtml(href.slice(1))}">${label}</a>`
        : label;
    },
    table(this: Renderer, table: Tokens.Table) {
      return `<div class="table">${Renderer.prototype.table.call(this, table)}</div>`;
    },
    code: ({ lang, text }: Tokens.Code) =>
      lang === "bagl" && splitPrograms(text).map(exampleHtml).join(""),
    html: ({ text }: Tokens.HTML | Tokens.Tag) => escapeHtml(text),
  };
  return new Marked({ renderer }).parse(readText("docs/language.md"), { async: false });
}
