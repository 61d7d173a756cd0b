// What the editor knows of the names in its text: it explains the one that is pointed at, and
// completes the one that is being typed.
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import type { Binding, Libraries } from "../api";
import { element } from "../dom";
import { partsOfType } from "../lists";
import { fileName, liveEntries } from "../programs/list";
import { definitionsIn, importsOf, type Definition } from "../programs/outline";
import { bindingAt, type Range } from "./spans";
import { KEYWORDS } from "./syntax";
import type { Version } from "./version";

function definitionOf({ name, type }: Pick<Binding, "name" | "type">): Definition {
  return { name, signature: `${name}: ${type}` };
}

export function definitionView({ signature, help }: Definition): HTMLElement {
  const text = help ? element("p", {}, help) : undefined;
  return element("div", { class: "definition" }, element("code", {}, signature), text);
}

/** The list cuts a long signature short, so the panel beside it has the whole. */
function completionOf(definition: Definition): Completion {
  const { name, signature, help } = definition;
  const detail = signature.startsWith(name) ? signature.slice(name.length) : signature;
  const info = help ? () => definitionView(definition) : undefined;
  return { label: name, detail: detail.replace(/^: /, ""), info };
}

function tokenAt(state: EditorState, position: number, side: 1 | -1): string {
  return syntaxTree(state).resolveInner(position, side).name;
}

function importCompletions(from: number): CompletionResult {
  const own = liveEntries().filter(({ language }) => language === "bagl");
  const paths = [...Object.keys(STANDARD_LIBRARY), ...own.map(fileName)];
  return { from, options: paths.map((label) => ({ label })) };
}

export class Names {
  /** From the latest check that found any. Completion uses them while a line is half written. */
  private known?: { bindings: Binding[]; version: Version };
  private imported: Definition[] = [];

  learn(bindings: Binding[], version: Version, source: string, files: Libraries = {}): void {
    if (bindings.length > 0) this.known = { bindings, version };
    const libraries = new Map(Object.entries(files));
    this.imported = importsOf(source).flatMap((path) =>
      Object.hasOwn(STANDARD_LIBRARY, path)
        ? STANDARD_LIBRARY[path]!
        : definitionsIn(libraries.get(path) ?? ""),
    );
  }

  /** Explains the name at a position. The program's own names need a check of this `version`. */
  lookUp(
    state: EditorState,
    version: Version,
    position: number,
  ): { word: Range; definition: Definition } | undefined {
    const word = state.wordAt(position);
    if (!word || !/^(?:variable|property)Name/.test(tokenAt(state, word.from, 1))) return undefined;
    const name = state.sliceDoc(word.from, word.to);
    const bindings = this.known?.version === version ? this.known.bindings : [];
    const before = state.sliceDoc(state.doc.lineAt(word.from).from, word.from);
    const binding = !before.endsWith(".") && bindingAt(state.doc.toString(), bindings, word);
    const definition = binding
      ? definitionOf(binding)
      : this.candidates(state, word.from, bindings).find((candidate) => candidate.name === name);
    return definition && { word, definition };
  }

  complete(context: CompletionContext): CompletionResult | null {
    const { state, pos, explicit } = context;
    const path = context.matchBefore(/\bimport\s*"[^"]*/);
    if (path) return importCompletions(path.from + path.text.indexOf('"') + 1);
    if (/comment|string|number/.test(tokenAt(state, pos, -1))) return null;
    // The name after `let` or `fn` is a new one.
    if (context.matchBefore(/(?:\b(?:let|letrec|fn)\s+(?:\([\w\s,]*)?|')\w*/)) return null;
    const { from, text } = context.matchBefore(/\w*/)!;
    const candidates = this.candidates(state, from, this.known?.bindings ?? []);
    // A list that stayed open on a finished word would take the Enter that ends the line.
    const finished = [...KEYWORDS, "true", "false", ...candidates.map(({ name }) => name)];
    const begun = text !== "" || context.matchBefore(/\w\./);
    if (!explicit && (!begun || finished.includes(text))) return null;
    const matches = candidates.filter(({ name }) => name.startsWith(text));
    return { from, options: matches.map(completionOf) };
  }

  /** Returns the names that may stand at a position: after `p.` the fields of `p`. */
  private candidates(state: EditorState, position: number, bindings: Binding[]): Definition[] {
    const line = state.doc.lineAt(position);
    const visible = bindings.filter((binding) => this.reaches(binding, state, position));
    const words = state.sliceDoc(Math.max(line.from, position - 200), position).split(/[^\w.]/);
    const [owner, ...fields] = words.at(-1)!.split(".").slice(0, -1);
    if (owner === undefined) {
      // Of two definitions of one name, the later hides the earlier.
      const all = [...BUILTINS, ...this.imported, ...visible.map(definitionOf)];
      return [...new Map(all.map((definition) => [definition.name, definition])).values()];
    }
    const type = fields.reduce(
      (outer, field) => partsOfType(outer).find(({ name }) => name === field)?.type ?? "",
      visible.findLast(({ name }) => name === owner)?.type ?? "",
    );
    return partsOfType(type).flatMap(({ name, type }) =>
      name ? definitionOf({ name, type }) : [],
    );
  }

  /** A scope ends at its last token, so one that ended on the line above still counts. */
  private reaches({ scope }: Binding, state: EditorState, position: number): boolean {
    if (!scope || !this.known) return false;
    const { version } = this.known;
    const { from, to } = version.rangeOf(scope);
    const lineOf = (at: number): number => state.doc.lineAt(Math.min(at, state.doc.length)).number;
    return (
      version.follow(from, -1) <= position && lineOf(version.follow(to, 1)) + 1 >= lineOf(position)
    );
  }
}
