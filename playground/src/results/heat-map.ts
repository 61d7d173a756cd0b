// A matrix as a grid of colours, with row 0 at the top.
import { interpolateRdBu, interpolateViridis } from "d3-scale-chromatic";
import { element } from "../dom";
import { formatCount, formatRange } from "./format";
import { fractionOf, NOT_FINITE_COLOUR, type Extent } from "./tensor";

/** Along each side. A larger matrix is drawn in blocks. */
const MAX_CELLS = 320;
const LEGEND_STEPS = 64;
/** In a PNG: the cells' longer side, the border around them, and the room for the legend. */
const SHEET = { side: 2 * MAX_CELLS, border: 16, legend: 150 };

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
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
  colourAt: (cell: number) => string,
): HTMLCanvasElement {
  const context = Object.assign(canvas, { width, height }).getContext("2d")!;
  for (let cell = 0; cell < width * height; cell++) {
    context.fillStyle = colourAt(cell);
    context.fillRect(cell % width, Math.floor(cell / width), 1, 1);
  }
  return canvas;
}

interface Matrix {
  elements: Float64Array;
  rows: number;
  columns: number;
  scale: Scale;
}

/**
 * Draws at most one block to a pixel of the room that there is, since a browser that shrinks a
 * canvas leaves rows out. A block has the colour of its mean, or pink if an element is not finite.
 */
function drawCells(canvas: HTMLCanvasElement, matrix: Matrix, room: [number, number]): void {
  const { elements, rows, columns, scale } = matrix;
  const width = Math.min(columns, MAX_CELLS, Math.floor(room[0]));
  const height = Math.min(rows, MAX_CELLS, Math.floor(room[1]));
  if (width * height === 0) return;
  const sums = new Float64Array(width * height);
  const counts = new Uint32Array(width * height);
  elements.forEach((value, index) => {
    const row = Math.floor((Math.floor(index / columns) * height) / rows);
    const cell = row * width + Math.floor(((index % columns) * width) / columns);
    sums[cell]! += Number.isFinite(value) ? fractionOf(value, scale.low, scale.high) : NaN;
    counts[cell]!++;
  });
  paint(canvas, width, height, (cell) => {
    const mean = sums[cell]! / counts[cell]!;
    return Number.isNaN(mean) ? NOT_FINITE_COLOUR : scale.colour(mean);
  });
}

/** Cells are square, unless that would leave a sliver. */
function aspectOf({ rows, columns }: Matrix): number {
  return Math.min(5, Math.max(1 / 3, columns / rows));
}

/** Returns the cells, the legend and its two labels on one canvas, for a PNG. */
function sheetOf(matrix: Matrix, legend: HTMLCanvasElement, range: string[]): HTMLCanvasElement {
  const { side, border } = SHEET;
  const aspect = aspectOf(matrix);
  const [width, height] = aspect < 1 ? [side * aspect, side] : [side, side / aspect];
  const cells = element("canvas");
  drawCells(cells, matrix, [width, height]);
  const sheet = element("canvas", {
    width: Math.ceil(width) + SHEET.legend + 2 * border,
    height: Math.ceil(height) + 2 * border,
  });
  const context = sheet.getContext("2d")!;
  context.imageSmoothingEnabled = false;
  context.translate(border, border);
  context.drawImage(cells, 0, 0, width, height);
  if (range.length > 0) context.drawImage(legend, width + border, 0, border, height);
  context.font = "14px monospace";
  context.fillStyle = getComputedStyle(document.body).color;
  range.forEach((text, end) => context.fillText(text, width + 2.5 * border, end ? height : 11));
  return sheet;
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
): { element: HTMLElement; sheet: () => HTMLCanvasElement } {
  const rows = elements.length / columns;
  const scale = scaleOf(extent);
  const matrix = { elements, rows, columns, scale };
  const cells = element("canvas", { class: "cells" });
  new ResizeObserver(() => {
    const { width, height } = cells.getBoundingClientRect();
    drawCells(cells, matrix, [width, height]);
  }).observe(cells);
  cells.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const along = (part: number, count: number): number =>
      Math.min(count - 1, Math.max(0, Math.floor(part * count)));
    point(
      along(offsetY / cells.clientHeight, rows) * columns +
        along(offsetX / cells.clientWidth, columns),
    );
  });
  const legend = paint(element("canvas", { class: "legend" }), 1, LEGEND_STEPS, (step) =>
    scale.colour(scale.low === scale.high ? 0.5 : 1 - step / (LEGEND_STEPS - 1)),
  );
  const hasScale = extent.notFinite < elements.length;
  const range = hasScale ? formatRange(scale.low, scale.high, 4).reverse() : [];
  const ends = (count: number): string[] => [...new Set([0, count - 1])].map(formatCount);
  const map = element(
    "div",
    { class: "heat-map" },
    labels("rows", ...ends(rows)),
    cells,
    hasScale && legend,
    labels("range", ...range),
    labels("columns", ...ends(columns)),
  );
  map.style.setProperty("--aspect", String(aspectOf(matrix)));
  map.style.setProperty("--rows", String(rows));
  return { element: map, sheet: () => sheetOf(matrix, legend, range) };
}
