// The shape and the first rows of a file of data.
//
// The page does not read numbers from files, since a second reader could disagree with the one
// that feeds the program. It sends the file to `fn x: TYPE -> x`, and shows what comes back. If no
// numbers do, it shows the first lines of a CSV file as they are written.
import type { Answer, Backend, DataFile } from "../api";
import { element, fill, type Child } from "../dom";
import { partsOfType } from "../lists";
import { loadData } from "../programs/data";
import { headline } from "../results/failure";
import { formatFloat } from "../results/format";
import { isTensor, isVector, partsOf, type Part } from "../results/parts";
import { floatOf, tensorOf } from "../results/tensor";
import { retryIfPassing } from "./checker";

const ROWS = 4;
const COLUMNS = 12;
const LINE_CHARACTERS = 200;
/** The first lines of a CSV file are looked for within this many bytes. */
const HEAD_BYTES = 1 << 16;

async function writtenRows(file: DataFile): Promise<string[][]> {
  if (!/\.[ct]sv$/i.test(file.name)) return [];
  const bytes = await loadData(file).catch(() => new Uint8Array());
  const lines = new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES)).split(/[\r\n]+/, ROWS + 1);
  return lines.map((line) => [line.slice(0, LINE_CHARACTERS)]);
}

/** Returns the first rows of a tensor, or of a named tuple of vectors under their names. */
function readRows(read: Part): string[][] {
  if (isTensor(read))
    return read.value
      .slice(0, ROWS)
      .map((row) => Array.from(tensorOf([row]).elements.subarray(0, COLUMNS + 1), formatFloat));
  const columns = partsOf(read).filter(isVector);
  if (columns.length === 0) return [];
  const rows = columns[0]!.value
    .slice(0, ROWS)
    .map((_, row) =>
      columns.map(({ value }) => (row < value.length ? formatFloat(floatOf(value[row]!)) : "")),
    );
  return [columns.map(({ name }) => name), ...rows];
}

/** Returns an expression for the corner of `value` that a preview shows, given its solved type. */
function cornerOf(value: string, type: string): string {
  const parts = partsOfType(type).map(
    ({ name, type }) => `${name} = ${cornerOf(`${value}.${name}`, type)}`,
  );
  if (parts.length > 0) return `(${parts.join(", ")})`;
  const slices = (type.match(/\d+/g) ?? []).map(
    (size, axis) => `:${Math.min(Number(size), axis === 0 ? ROWS : COLUMNS + 1)}`,
  );
  return `${value}[${slices.join(", ")}]`;
}

function rowsView(rows: string[][], kind: "read" | "written"): Child {
  const line = (cells: string[]): HTMLElement => {
    const shown = cells.length > COLUMNS ? [...cells.slice(0, COLUMNS), "…"] : cells;
    return element("tr", {}, ...shown.map((cell) => element("td", {}, cell)));
  };
  const attributes = {
    class: `numbers ${kind}`,
    tabindex: 0,
    role: "group",
    "aria-label": "First rows",
  };
  return rows.length > 0 && element("div", attributes, element("table", {}, ...rows.map(line)));
}

function shapeView(answer: Answer): HTMLElement {
  // A file that is too large to be sent back whole still has its type.
  if (answer.type && (answer.ok || answer.status === "output_limit"))
    return element("p", {}, "Read as ", element("code", { class: "type" }, answer.type));
  const cause = answer.diagnostics?.[0]?.message ?? answer.message;
  return element("p", { class: "bad" }, answer.message ? `${headline(answer)}. ${cause}` : cause);
}

export class Preview {
  readonly element = element("div", { class: "preview" });
  /** The file and the type that are on show, or on their way. */
  private key?: string;
  private cancel?: AbortController;

  constructor(private readonly backend: Backend) {}

  /** `type` is the parameter's. It is "" if there is no parameter, and undefined if not yet known. */
  show(file: DataFile | undefined, type: string | undefined): void {
    const key = `${file?.id} ${type}`;
    if (key === this.key) return;
    this.key = key;
    this.cancel?.abort();
    this.cancel = new AbortController();
    fill(this.element);
    if (file) void this.load(file, type, this.cancel.signal);
  }

  private async load(file: DataFile, type: string | undefined, signal: AbortSignal): Promise<void> {
    const written = rowsView(await writtenRows(file), "written");
    if (signal.aborted) return;
    fill(this.element, written);
    if (type === undefined) return;
    const ask = (source: string): Promise<Answer | undefined> =>
      this.backend
        .ask("run", { language: "bagl", source, args: [file] }, signal)
        .catch(() => undefined);
    let answer = await ask(type ? `fn x: ${type} -> x` : "fn x -> x");
    // Some types can be shown, but not written.
    if (answer?.status === "compile_error") answer = await ask("fn x -> x");
    // Of a file that is too large to be sent back whole, only the corner is asked for.
    const solved = answer?.status === "output_limit" && answer.type;
    const shown = solved ? await ask(`fn x: ${solved} -> ${cornerOf("x", solved)}`) : answer;
    if (!answer || !shown || signal.aborted) return;
    retryIfPassing(shown, signal, () => this.load(file, type, signal));
    // Once there is a token, the next check of the program asks again.
    if (answer.status === "unauthorized") this.key = undefined;
    const read = readRows({
      name: file.name,
      value: shown.value ?? null,
      type: shown.type ?? "",
    });
    fill(this.element, shapeView(answer), rowsView(read, "read") || written);
  }
}
