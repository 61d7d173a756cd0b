// Named vectors of one length in one plot, as for a fit: the data as points, the model as a line.
import { element, fill } from "../dom";
import type { Choices } from "./choices";
import { csvButton, npyButton } from "./downloads";
import { Figure } from "./figure";
import { formatFloat, formatLabel } from "./format";
import { numbersView } from "./numbers";
import { isRising, isRough, type Style } from "./series";
import { rowsOf, type Tensor } from "./tensor";

export interface Column {
  name: string;
  values: Float64Array;
}

const INDEX = "(index)";

/** Guesses which vector the others depend on: by its name, or because it is first and rises. */
function usualX(columns: Column[]): string {
  const named = columns.find(({ name }) => /^(?:xs?|ts?|times?)$/i.test(name));
  return named?.name ?? (isRising(columns[0]!.values) ? columns[0]!.name : INDEX);
}

/** Guesses whether one of `count` vectors in a plot holds measurements, and not a model's curve. */
function isMeasured({ name, values }: Column, count: number): boolean {
  return (
    isRough(values) || (count > 1 && /^(?:data|measured|observed|points|samples)$/i.test(name))
  );
}

function matrixOf(columns: Column[]): Tensor {
  const [rows, count] = [columns[0]!.values.length, columns.length];
  const elements = new Float64Array(rows * count).map(
    (_, index) => columns[index % count]!.values[Math.floor(index / count)]!,
  );
  return { shape: [rows, count], elements };
}

export function sharedPlot(columns: Column[], choices: Choices): HTMLElement {
  const names = columns.map(({ name }) => name);
  const title = names.join("-");
  const figure = new Figure(title);
  const against = choices.menu("Against", [INDEX, ...names], usualX(columns), offerStyles);
  const logX = choices.checkbox("Log x", false, draw);
  const logY = choices.checkbox("Log y", false, draw);
  const styleMenus = element("div", { class: "pickers" });
  let x: Column | undefined;
  let drawn: (Column & { style: () => Style | "hidden" })[] = [];

  function offerStyles(): void {
    x = columns.find(({ name }) => name === against.value());
    const isInOrder = !x || isRising(x.values);
    const menus = columns
      .filter((column) => column !== x)
      .map((column) => {
        const usual =
          isInOrder && !isMeasured(column, columns.length - Number(Boolean(x))) ? "line" : "points";
        const styles = ["line", "points", "hidden"] as (Style | "hidden")[];
        return { column, menu: choices.within("style").menu(column.name, styles, usual, draw) };
      });
    drawn = menus.map(({ column, menu }) => ({ ...column, style: () => menu.value() }));
    fill(styleMenus, ...menus.map(({ menu }) => menu.element));
    logX.element.hidden = !x;
    draw();
  }

  function draw(): void {
    const series = drawn.flatMap((column) => {
      const style = column.style();
      return style === "hidden" ? [] : { ...column, style };
    });
    if (series.length === 0) return figure.showMessage("Every vector is hidden.");
    const shown = series.map(({ name, style }) => `${name} as ${style}`).join(", ");
    const format = (value: number): string =>
      Number.isFinite(value) ? formatLabel(value, 6) : formatFloat(value);
    figure.showPlot(
      { x, series, logX: Boolean(x) && logX.value(), logY: logY.value(), hasLegend: true },
      `Plot of ${shown}, against ${x?.name ?? "the index"}`,
      (at) =>
        `[${at}] ${columns.map(({ name, values }) => `${name} = ${format(values[at]!)}`).join(", ")}`,
    );
  }

  offerStyles();
  const table = {
    rows: columns[0]!.values.length,
    columns: columns.length,
    headings: names,
    at: (row: number, column: number) => columns[column]!.values[row]!,
  };
  const downloads = figure.downloads(
    csvButton(title, () => [names, ...rowsOf(matrixOf(columns).elements, columns.length)]),
    npyButton(title, () => matrixOf(columns)),
  );
  return element(
    "div",
    { class: "tensor shared-plot" },
    figure.element,
    styleMenus,
    element("div", { class: "pickers" }, against.element, logX.element, logY.element, downloads),
    numbersView(table, choices, false).element,
  );
}
