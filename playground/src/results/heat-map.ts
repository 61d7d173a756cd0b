// A matrix as a grid of colours, with row 0 at the top.
import { interpolateRdBu, interpolateViridis } from "d3-scale-chromatic";
import { element } from "../dom";
import { formatCount, formatRange } from "./format";
import { fractionOf, type Extent } from "./tensor";

/** Along each side. A larger matrix is drawn in blocks. */
const MAX_CELLS = 320;
const LEGEND_STEPS = 64;
/** In neither scale. */
const NOT_FINITE_COLOUR = "#ff00c8";

interface Scale {
  low: number;
  high: number;
  colour(fraction: number): string;
}

/** If both signs occur, zero is white. */
function scaleOf({ low, high }: Extent): Scale {
  if (low >= 0 || high <= 0) return { low, high, colour: interpolateViridis };
  const reach = Math.max(-low, high);
  return { low: -reach, high: reach, colour: (fraction) => interpolateRdBu(1 - fraction) };
}

function paint(
  width: number,
  height: number,
  colourAt: (cell: number) => string,
): HTMLCanvasElement {
  const canvas = element("canvas", { width, height });
  const context = canvas.getContext("2d");
  for (let cell = 0; context && cell < width * height; cell++) {
    context.fillStyle = colourAt(cell);
    context.fillRect(cell % width, Math.floor(cell / width), 1, 1);
  }
  return canvas;
}

/** A block has the colour of its mean, which is not finite if any of its elements is not. */
function drawCells(
  elements: Float64Array,
  rows: number,
  columns: number,
  scale: Scale,
): HTMLCanvasElement {
  const [width, height] = [Math.min(columns, MAX_CELLS), Math.min(rows, MAX_CELLS)];
  const sums = new Float64Array(width * height);
  const counts = new Uint32Array(width * height);
  elements.forEach((value, index) => {
    const row = Math.floor((Math.floor(index / columns) * height) / rows);
    const cell = row * width + Math.floor(((index % columns) * width) / columns);
    sums[cell]! += Number.isFinite(value) ? fractionOf(value, scale.low, scale.high) : NaN;
    counts[cell]!++;
  });
  return paint(width, height, (cell) => {
    const mean = sums[cell]! / counts[cell]!;
    return Number.isNaN(mean) ? NOT_FINITE_COLOUR : scale.colour(mean);
  });
}

function labels(name: string, ...texts: string[]): HTMLElement {
  return element("div", { class: name }, ...texts.map((text) => element("span", {}, text)));
}

/** `point` is told the index, in row order, under the pointer. */
export function heatMap(
  elements: Float64Array,
  columns: number,
  extent: Extent,
  point: (index: number) => void,
): HTMLElement {
  const rows = elements.length / columns;
  const scale = scaleOf(extent);
  const cells = drawCells(elements, rows, columns, scale);
  cells.className = "cells";
  cells.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const along = (part: number, count: number): number =>
      Math.min(count - 1, Math.max(0, Math.floor(part * count)));
    point(
      along(offsetY / cells.clientHeight, rows) * columns +
        along(offsetX / cells.clientWidth, columns),
    );
  });
  const legend = paint(1, LEGEND_STEPS, (step) =>
    scale.colour(scale.low === scale.high ? 0.5 : 1 - step / (LEGEND_STEPS - 1)),
  );
  legend.className = "legend";
  const hasScale = extent.notFinite < elements.length;
  const ends = (count: number): string[] => [...new Set([0, count - 1])].map(formatCount);
  const map = element(
    "div",
    { class: "heat-map" },
    labels("rows", ...ends(rows)),
    cells,
    hasScale && legend,
    hasScale && labels("range", ...formatRange(scale.low, scale.high, 4).reverse()),
    labels("columns", ...ends(columns)),
  );
  // Cells are square, unless that would leave a sliver.
  map.style.setProperty("--aspect", String(Math.min(5, Math.max(1 / 3, columns / rows))));
  map.style.setProperty("--rows", String(rows));
  return map;
}
