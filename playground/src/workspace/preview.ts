// The shape and the first rows of a file of data.
//
// The page does not read numbers from files, since a second reader could disagree with the one
// that feeds the program. It sends the file to `fn x: TYPE -> x`, and shows the type that comes
// back. The rows of a CSV file are shown as they are written, since its headings help the most
// when it cannot be read yet. Those of any other file come from running that program.
import Papa from "papaparse";
import type { Answer, Backend, DataFile } from "../api";
import { element, fill, type Child } from "../dom";
import { loadData } from "../programs/data";
import { headline } from "../results/failure";
import { formatFloat } from "../results/format";
import { tensorOf } from "../results/tensor";

const ROWS = 5;
const COLUMNS = 12;
const CELL_CHARACTERS = 40;
/** The first rows of a CSV file are looked for within this many bytes. */
const HEAD_BYTES = 1 << 16;

async function writtenRows(file: DataFile): Promise<string[][]> {
  const bytes = await loadData(file).catch(() => new Uint8Array());
  const head = new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES));
  return Papa.parse<string[]>(head, { preview: ROWS, skipEmptyLines: "greedy" }).data;
}

function readRows({ value, type }: Answer): string[][] {
  if (!Array.isArray(value) || !type?.startsWith("tensor")) return [];
  return value
    .slice(0, ROWS)
    .map((row) => Array.from(tensorOf([row]).elements.subarray(0, COLUMNS + 1), formatFloat));
}

function rowsView(rows: string[][]): Child {
  const line = (cells: string[]): HTMLElement => {
    const shown = cells.length > COLUMNS ? [...cells.slice(0, COLUMNS), "…"] : cells;
    return element(
      "tr",
      {},
      ...shown.map((cell) => element("td", {}, cell.slice(0, CELL_CHARACTERS))),
    );
  };
  const attributes = { class: "numbers", tabindex: 0, role: "group", "aria-label": "First rows" };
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
    const isTable = /\.[ct]sv$/i.test(file.name);
    const written = isTable && rowsView(await writtenRows(file));
    if (signal.aborted) return;
    fill(this.element, written);
    if (type === undefined) return;
    const ask = (source: string): Promise<Answer | undefined> =>
      this.backend
        .ask(isTable ? "check" : "run", { language: "bagl", source, args: [file] }, signal)
        .catch(() => undefined);
    let answer = await ask(type ? `fn x: ${type} -> x` : "fn x -> x");
    // The type of a generic parameter can be shown, but not written.
    if (answer?.status === "compile_error") answer = await ask("fn x -> x");
    if (!answer || signal.aborted) return;
    // After a refusal, the next check of the program asks again.
    if (answer.message) this.key = undefined;
    fill(this.element, shapeView(answer), written || rowsView(readRows(answer)));
  }
}
