// A tensor: its picture, its numbers a click away, and the buttons that download it.
import { element, fill, type Child } from "../dom";
import { chart, type Plot } from "./chart";
import type { Choices } from "./choices";
import { csvButton, downloadsView, npyButton, pngButton } from "./downloads";
import { formatCount, formatFloat, formatRange } from "./format";
import { heatMap } from "./heat-map";
import { numbersView, type Table } from "./numbers";
import { extentOf, rowsOf, type Extent, type Tensor } from "./tensor";

/** A vector of up to this many elements is written out, as is a matrix of twice as many. */
export const FEW = 8;

/** A picture with its caption, which tells of the element under the pointer while there is one. */
export class Figure {
  readonly element = element("figure");
  /** Returns the picture for a PNG. It is missing while a message stands in the picture's place. */
  private sheet?: () => HTMLCanvasElement;
  private readonly caption = element("figcaption");
  private readonly png: HTMLElement;

  constructor(name: string) {
    this.png = pngButton(name, () => this.sheet!());
  }

  downloads(...others: Child[]): HTMLElement {
    return downloadsView(...others, this.png);
  }

  showMessage(message: string): void {
    this.sheet = undefined;
    this.png.hidden = true;
    fill(this.element, element("p", { class: "bad", role: "alert" }, message));
  }

  showPlot(plot: Plot, label: string, describe: (index: number) => string): void {
    const drawn = chart(plot, (index) => fill(this.caption, describe(index)));
    const vectors = plot.series.map(({ values }) => values);
    const isOff = (value: number): boolean => value <= 0 && value > -Infinity;
    const onLogScale = [
      ...(plot.logY ? vectors : []),
      ...(plot.logX && plot.x ? [plot.x.values] : []),
    ];
    const off = onLogScale.reduce((count, vector) => count + vector.filter(isOff).length, 0);
    const extent = extentOf(Float64Array.from(vectors.flatMap((vector) => [...vector])));
    const unplaced = plot.x ? extentOf(plot.x.values).notFinite : 0;
    this.show(drawn, () => drawn.canvas, label, [
      ...summaryOf(extent, vectors.length * vectors[0]!.length),
      off > 0 && `${formatCount(off)} not above 0, left out`,
      unplaced > 0 && `${formatCount(unplaced)} at no finite ${plot.x?.name}, left out`,
    ]);
  }

  showMatrix(elements: Float64Array, columns: number): void {
    const extent = extentOf(elements);
    const map = heatMap(elements, columns, extent, (index) => {
      const place = `${Math.floor(index / columns)}, ${index % columns}`;
      fill(this.caption, `[${place}] = ${formatFloat(elements[index]!)}`);
    });
    const label = `Heat map of ${formatCount(elements.length)} numbers`;
    this.show(map.element, map.sheet, label, summaryOf(extent, elements.length));
  }

  private show(
    picture: HTMLElement,
    sheet: () => HTMLCanvasElement,
    label: string,
    facts: (string | false)[],
  ): void {
    const summarize = (): unknown => fill(this.caption, facts.filter(Boolean).join("; "));
    this.sheet = sheet;
    this.png.hidden = false;
    picture.setAttribute("role", "img");
    picture.setAttribute("aria-label", label);
    picture.addEventListener("pointerleave", () => requestAnimationFrame(summarize));
    summarize();
    fill(this.element, picture, this.caption);
  }
}

function summaryOf({ low, high, notFinite }: Extent, count: number): (string | false)[] {
  const [least, most] = formatRange(low, high, 6);
  return [
    notFinite < count && `min ${least}, max ${most}`,
    notFinite > 0 && `${formatCount(notFinite)} not finite, marked in pink`,
  ];
}

function vectorView(name: string, tensor: Tensor, choices: Choices): Child[] {
  const { elements: values } = tensor;
  const figure = new Figure(name);
  const style = choices.menu("Draw as", ["line", "points"], "line", draw);
  const logY = choices.checkbox("Log scale", false, draw);
  function draw(): void {
    const series = [{ name, values, style: style.value() }];
    figure.showPlot(
      { series, logX: false, logY: logY.value(), hasLegend: false },
      `Plot of ${name}, ${formatCount(values.length)} numbers`,
      (index) => `[${index}] = ${formatFloat(values[index]!)}`,
    );
  }
  draw();
  const isFew = values.length <= FEW;
  const table = { rows: values.length, columns: 1, at: (row: number) => values[row]! };
  const files = [csvButton(name, () => rowsOf(values, 1)), npyButton(name, () => tensor)];
  return [
    isFew && element("p", { class: "few" }, `[${Array.from(values, formatFloat).join(", ")}]`),
    figure.element,
    element(
      "div",
      { class: "pickers" },
      !isFew && style.element,
      logY.element,
      figure.downloads(...files),
    ),
    numbersView(table, choices, false).element,
  ];
}

/** Beyond two axes, it shows the matrix at an index of each leading axis. */
function matrixView(name: string, tensor: Tensor, choices: Choices): Child[] {
  const { shape, elements } = tensor;
  const [rows, columns] = shape.slice(-2) as [number, number];
  const figure = new Figure(name);
  const table: Table = { rows, columns };
  const numbers = numbersView(table, choices, rows * columns <= 2 * FEW);
  const axes = shape.slice(0, -2).map((size, axis) => choices.index(`Axis ${axis} at`, size, draw));
  function draw(): void {
    const indices = axes.map((axis) => axis.value());
    const fault = indices.find((index) => typeof index === "string");
    if (fault) {
      figure.showMessage(fault);
      table.at = undefined;
    } else {
      const at = indices.reduce<number>(
        (sum, index, axis) => sum * shape[axis]! + Number(index),
        0,
      );
      const slice = elements.subarray(at * rows * columns, (at + 1) * rows * columns);
      figure.showMatrix(slice, columns);
      table.at = (row, column) => slice[row * columns + column]!;
    }
    numbers.redraw();
  }
  draw();
  const csv = shape.length === 2 && csvButton(name, () => rowsOf(elements, columns));
  return [
    element("div", { class: "pickers" }, ...axes.map((axis) => axis.element)),
    figure.element,
    element(
      "div",
      { class: "pickers" },
      figure.downloads(
        csv,
        npyButton(name, () => tensor),
      ),
    ),
    numbers.element,
  ];
}

export function tensorView(name: string, tensor: Tensor, choices: Choices): HTMLElement {
  if (tensor.elements.length === 0) return element("p", { class: "hint" }, "No elements");
  const view = tensor.shape.length === 1 ? vectorView : matrixView;
  return element("div", { class: "tensor" }, ...view(name, tensor, choices));
}
