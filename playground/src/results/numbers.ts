// The exact numbers under a picture. It shows a window on them, so a million cost a screenful.
import { element, fill } from "../dom";
import type { Choices } from "./choices";
import { formatFloat } from "./format";

const TABLE_ROWS = 100;
const TABLE_COLUMNS = 20;

export interface Table {
  rows: number;
  columns: number;
  /** Columns without headings are numbered. */
  headings?: string[];
  /** It is missing while there are no numbers to show. */
  at?: (row: number, column: number) => number;
}

function indicesFrom(first: number, most: number, count: number): number[] {
  return Array.from({ length: Math.min(most, count - first) }, (_, step) => first + step);
}

function rowViews({ rows, columns, headings, at }: Table, top: number, left: number): Node[] {
  if (!at) return [];
  const shown = indicesFrom(left, TABLE_COLUMNS, columns);
  const heading = (text: string | number, scope: string): HTMLElement =>
    element("th", { scope }, String(text));
  const line = (row: number): HTMLElement => {
    const cells = shown.map((column) => element("td", {}, formatFloat(at(row, column))));
    return element("tr", {}, heading(row, "row"), ...cells);
  };
  const labels = shown.map((column) => heading(headings?.[column] ?? column, "col"));
  const lines = indicesFrom(top, TABLE_ROWS, rows).map(line);
  return columns > 1 ? [element("tr", {}, element("td"), ...labels), ...lines] : lines;
}

/** `redraw` is to be called after `table.at` has changed. */
export function numbersView(
  table: Table,
  choices: Choices,
  isOpenAtFirst: boolean,
): { element: HTMLElement; redraw: () => void } {
  const top = choices.index("From row", table.rows, redraw);
  const left = choices.index("From column", table.columns, redraw);
  const body = element("div", {
    class: "numbers",
    tabindex: 0,
    role: "group",
    "aria-label": "Numbers",
  });
  const pickers = element(
    "div",
    { class: "pickers" },
    table.rows > TABLE_ROWS && top.element,
    table.columns > TABLE_COLUMNS && left.element,
  );
  const details = element("details", {}, element("summary", {}, "Numbers"), pickers, body);
  function redraw(): void {
    if (!details.open) return;
    const row = table.rows > TABLE_ROWS ? top.value() : 0;
    const column = table.columns > TABLE_COLUMNS ? left.value() : 0;
    if (typeof row === "string" || typeof column === "string")
      fill(body, element("p", { class: "bad" }, String(typeof row === "string" ? row : column)));
    else fill(body, element("table", {}, ...rowViews(table, row, column)));
  }
  details.open = (choices.get("numbers") ?? String(isOpenAtFirst)) === "true";
  details.addEventListener("toggle", () => {
    choices.set("numbers", String(details.open));
    redraw();
  });
  redraw();
  return { element: details, redraw };
}
