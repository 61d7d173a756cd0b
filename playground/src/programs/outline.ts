// What can be read from a source without the compiler: what it imports, and what it defines.

/** A name that the editor can explain and complete. */
export interface Definition {
  name: string;
  /** How it is called, or its type. */
  signature: string;
  help?: string;
}

/** Comments and other strings are matched too, so that an `import` inside one is passed over. */
const IMPORT = /\/\/.*|\/\*[^]*?(?:\*\/|$)|\bimport\s*"([^"\n]*)"|"(?:[^"\\\n]|\\.)*"?/g;

export function importsOf(source: string): string[] {
  return Array.from(source.matchAll(IMPORT), (match) => match[1] ?? []).flat();
}

/** Returns a library's bindings that start a line, each with the comment above it as its help. */
export function definitionsIn(library: string): Definition[] {
  const definitions = [];
  const lines = library.split("\n");
  let comment: string[] = [];
  for (const [index, line] of lines.entries()) {
    const name = /^let(?:rec)? (\w+)/.exec(line)?.[1];
    if (name) {
      const head = `${line} ${lines[index + 1] ?? ""}`;
      const parameters = /^[^=]*=\s*((?:fn\b.*?->\s*)*)/.exec(head)?.[1] ?? "";
      const call = parameters.replace(/fn\s*(.*?)\s*->\s*/g, (_, one: string) =>
        one.startsWith("(") ? one : `(${one})`,
      );
      definitions.push({ name, signature: name + call, help: comment.join(" ") });
    }
    if (line.startsWith("//")) comment.push(line.slice(2).trim());
    else comment = [];
  }
  return definitions;
}
