// Reads the gallery, the builtins and the standard library from their one source in the project.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Program } from "../src/api";
import { itemsOf } from "../src/lists";
import { definitionsIn, type Definition } from "../src/programs/outline";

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

/** Returns a Bagl literal as JSON. Any other expression gives text that is not JSON. */
function jsonOf(literal: string): string {
  const items = itemsOf(literal.trim(), "(");
  if (!items) return literal.trim();
  const named = items.map((item) => /^(\w+) = (.*)/.exec(item));
  if (!named.every((match) => match !== null)) return `[${items.map(jsonOf).join(", ")}]`;
  return `{${named.map(([, name, value]) => `"${name}": ${jsonOf(value!)}`).join(", ")}}`;
}

/** Moves an `// args:` line into the boxes. One that holds more than literals stays a comment. */
export function programOf(text: string): Program {
  const line = /^\/\/ args: (.*)\n?/m.exec(text);
  try {
    const args = line?.[1]!.match(/(?:"(?:[^"\\]|\\.)*"|[^;])+/g)!.map(jsonOf) ?? [];
    args.forEach((argument) => void JSON.parse(argument));
    return { language: "bagl", source: text.replace(line?.[0] ?? "", ""), args };
  } catch {
    return { language: "bagl", source: text, args: [] };
  }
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
    name: file.replace(/\.bagl$/, ""),
    title: title?.replace(/\.$/, "") || file,
    summary: summary.join(" ").replace(/(?:(?<=[.?!])|:) (?=[A-Z ]).*/, ""),
    program: { ...program, source: `${program.source.trimEnd()}\n` },
  };
}

/** A .uir example has no title, but opens with one line of comment. */
function uirExampleOf(file: string): Example {
  const source = readText(`uir/examples/${file}`);
  const summary = /^# (.*)/.exec(source)?.[1] ?? "";
  return {
    name: file.replace(/\.uir$/, ""),
    title: file,
    summary,
    program: { language: "uir", source, args: [] },
  };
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

/** A row's strings are its name, its operands, its type and its help. */
export function builtins(): Definition[] {
  const rows = readText("compiler/types/builtins.def")
    .split(/^BUILTIN\(/m)
    .slice(1);
  return rows.map((row) => {
    const literals = row.replace(/^\/\/.*/gm, "").match(/(?:"(?:[^"\\]|\\.)*"\s*)+/g)!;
    const [name, operands, type, help] = literals.map(
      (literal) => JSON.parse(literal.replace(/(?<!\\)"\s+"/g, "")) as string,
    );
    if (help === undefined) throw new Error(`builtins.def has a row of another form: ${row}`);
    return {
      name: name!,
      signature: `${name}${operands}: ${type}`,
      help: help.replaceAll("`", ""),
    };
  });
}

/** A name that starts with `_` is a library's own business. */
export function standardLibrary(): Record<string, Definition[]> {
  const files = existsSync(projectPath("std")) ? filesIn("std", ".bagl") : [];
  return Object.fromEntries(
    files.map((file) => [
      `std/${file.replace(/\.bagl$/, "")}`,
      definitionsIn(readText(`std/${file}`)).filter(({ name }) => !name.startsWith("_")),
    ]),
  );
}
