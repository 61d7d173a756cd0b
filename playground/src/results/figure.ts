// A tensor: its picture, and its numbers a click away.
import { element, fill } from "../dom";
import { formatCount, formatFloat, formatRange } from "./format";
import { heatMap } from "./heat-map";
import { linePlot } from "./line-plot";
import { extentOf, type Tensor } from "./tensor";

const TABLE_ROWS = 100;
const TABLE_COLUMNS = 20;
/** A vector of up to this many elements is written out at once, as is a matrix of twice as many. */
const FEW = 8;

interface Picker {
  label: HTMLElement | false;
  index(): number;
}

/** Chooses an index below `count`. It has no control if `shown` of them are all there are. */
function picker(text: string, count: number, shown: number, changed: () => void): Picker {
  const input = element("input", { type: "number", min: 0, max: count - 1, value: 0 });
  input.addEventListener("input", changed);
  return {
    label: count > shown && element("label", {}, text, input, `of ${formatCount(count)}`),
    index: () => Math.min(count - 1, Math.max(0, Math.trunc(input.valueAsNumber) || 0)),
  };
}

function indicesFrom(first: number, most: number, count: number): number[] {
  return Array.from({ length: Math.min(most, count - first) }, (_, step) => first + step);
}

/** A window on the numbers, so that a million of them cost no more than a screenful. */
function numbers(elements: Float64Array, columns: number): HTMLElement {
  const rows = elements.length / columns;
  const table = element("table");
  const top = picker("From row", rows, TABLE_ROWS, draw);
  const left = picker("From column", columns, TABLE_COLUMNS, draw);
  function draw(): void {
    const shown = indicesFrom(left.index(), TABLE_COLUMNS, columns);
    const heading = (index: number, scope: string): HTMLElement =>
      element("th", { scope }, String(index));
    const line = (row: number): HTMLElement =>
      element(
        "tr",
        {},
        heading(row, "row"),
        ...shown.map((column) => element("td", {}, formatFloat(elements[row * columns + column]!))),
      );
    fill(
      table,
      columns > 1 &&
        element("tr", {}, element("td"), ...shown.map((column) => heading(column, "col"))),
      ...indicesFrom(top.index(), TABLE_ROWS, rows).map(line),
    );
  }
  const details = element(
    "details",
    {},
    element("summary", {}, "Numbers"),
    element("div", { class: "pickers" }, top.label, left.label),
    element(
      "div",
      { class: "numbers", tabindex: 0, role: "group", "aria-label": "Numbers" },
      table,
    ),
  );
  details.addEventListener("toggle", draw, { once: true });
  details.open = columns > 1 && elements.length <= 2 * FEW;
  return details;
}

/** Of a vector, if there are no `columns`, or else a matrix. */
function figure(elements: Float64Array, columns?: number): HTMLElement {
  const extent = extentOf(elements);
  const [low, high] = formatRange(extent.low, extent.high, 6);
  const summary = [
    extent.notFinite < elements.length && `min ${low}, max ${high}`,
    extent.notFinite > 0 && `${formatCount(extent.notFinite)} not finite, marked in pink`,
  ]
    .filter(Boolean)
    .join("; ");
  const caption = element("figcaption", {}, summary);
  const point = (index: number): void => {
    const place = columns ? `${Math.floor(index / columns)}, ${index % columns}` : index;
    caption.textContent = `[${place}] = ${formatFloat(elements[index]!)}`;
  };
  const picture = columns
    ? heatMap(elements, columns, extent, point)
    : linePlot(elements, extent, point);
  picture.setAttribute("role", "img");
  picture.setAttribute(
    "aria-label",
    `${columns ? "Heat map" : "Line plot"} of ${formatCount(elements.length)} numbers`,
  );
  picture.addEventListener("pointerleave", () => (caption.textContent = summary));
  const written =
    !columns &&
    elements.length <= FEW &&
    element("p", { class: "few" }, `[${Array.from(elements, formatFloat).join(", ")}]`);
  return element(
    "div",
    {},
    written,
    element("figure", {}, picture, caption),
    numbers(elements, columns ?? 1),
  );
}

/** Beyond two axes, it shows the matrix at an index of each leading axis. */
export function tensorView({ shape, elements }: Tensor): HTMLElement {
  if (elements.length === 0) return element("p", { class: "hint" }, "No elements");
  if (shape.length <= 2) return figure(elements, shape[1]);
  const [rows, columns] = shape.slice(-2) as [number, number];
  const slice = element("div");
  const axes = shape.slice(0, -2).map((size, axis) => picker(`Axis ${axis} at`, size, 1, draw));
  function draw(): void {
    const matrix = axes.reduce((index, axis, at) => index * shape[at]! + axis.index(), 0);
    const start = matrix * rows * columns;
    fill(slice, figure(elements.subarray(start, start + rows * columns), columns));
  }
  draw();
  return element(
    "div",
    {},
    element("div", { class: "pickers" }, ...axes.map((axis) => axis.label)),
    slice,
  );
}
