// Turns vectors into the points of a plot. Nothing here needs a page.
import { formatFloat, formatLabel } from "./format";
import { extentOf, fractionOf } from "./tensor";

export type Style = "line" | "points";

export interface Point {
  x: number;
  y: number;
  /** Of the element that the point stands for. */
  index: number;
}

/** No screen shows a plot finer than this many steps along a side. */
const STEPS = 1200;

/**
 * Where values go along one side of a plot. A value's place is the value itself, or its logarithm.
 * Round numbers cannot be found in a range that overflows or is a few bits wide, so there the
 * places run from 0 to 1, and only the ends are marked.
 */
export class Axis {
  readonly low: number;
  readonly high: number;
  readonly marksEndsOnly: boolean;

  constructor(
    vectors: Float64Array[],
    readonly isLogarithmic: boolean,
  ) {
    const ends = vectors.flatMap((vector) => {
      const { low, high, notFinite } = extentOf(isLogarithmic ? vector.map(Math.log10) : vector);
      return notFinite < vector.length ? [low, high] : [];
    });
    ({ low: this.low, high: this.high } = extentOf(Float64Array.from(ends)));
    const [width, size] = [this.high - this.low, Math.max(-this.low, this.high)];
    this.marksEndsOnly = size > 1e300 || width <= Math.max(1e-290, size * 1e-10);
  }

  /** The place is not finite if the value cannot be drawn. */
  place(value: number): number {
    const scaled = this.isLogarithmic ? Math.log10(value) : value;
    if (!Number.isFinite(scaled)) return NaN;
    return this.marksEndsOnly ? fractionOf(scaled, this.low, this.high) : scaled;
  }

  /** Returns the places of the two ends, which are one place if all values are the same. */
  get ends(): number[] {
    if (!this.marksEndsOnly) return [this.low, this.high];
    return this.low === this.high ? [0.5] : [0, 1];
  }

  step(place: number): number {
    if (this.marksEndsOnly) return Math.floor(STEPS * place);
    return Math.floor(STEPS * fractionOf(place, this.low, this.high));
  }

  label(place: number): string {
    const scaled = this.marksEndsOnly ? (place < 1 ? this.low : this.high) : place;
    if (this.isLogarithmic) return formatLabel(10 ** scaled, this.high - this.low < 0.1 ? 12 : 3);
    return this.marksEndsOnly ? formatFloat(scaled) : formatLabel(scaled, 13);
  }
}

function isDrawn({ x, y }: Point): boolean {
  return !Number.isNaN(x + y);
}

/** Of a run of points in one column of the plot, keeps those that give the line its outline. */
function outline(run: Point[]): Point[] {
  const lowest = run.reduce((best, point) => (point.y < best.y ? point : best));
  const highest = run.reduce((best, point) => (point.y > best.y ? point : best));
  return [...new Set([run[0]!, lowest, highest, run.at(-1)!])].sort((a, b) => a.index - b.index);
}

/** Leaves out the points that would not change the picture, so that no spike is lost. */
export function pointsOf(
  [xs, ys]: [Float64Array, Float64Array],
  [across, up]: [Axis, Axis],
  style: Style,
): Point[] {
  const all = Array.from(ys, (y, index) => ({
    x: across.place(xs[index]!),
    y: up.place(y),
    index,
  }));
  if (style === "points") {
    const cellOf = ({ x, y }: Point): number => across.step(x) * (STEPS + 1) + up.step(y);
    return [...new Map(all.filter(isDrawn).map((point) => [cellOf(point), point])).values()];
  }
  const runs: Point[][] = [];
  let column: number | undefined;
  for (const point of all) {
    const next = isDrawn(point) ? across.step(point.x) : -1;
    if (next === column) runs.at(-1)!.push(point);
    else runs.push([point]);
    column = next;
  }
  return runs.flatMap(outline);
}

export function isRising(values: Float64Array): boolean {
  return values.every((value, index) => index === 0 || value >= values[index - 1]!);
}

/** Measurements jump about, and are best shown as points. A model's curve bends slowly. */
export function isRough(values: Float64Array): boolean {
  let [travel, turning] = [0, 0];
  for (let index = 2; index < values.length; index++) {
    const step = values[index]! - values[index - 1]!;
    travel += Math.abs(step);
    turning += Math.abs(step - (values[index - 1]! - values[index - 2]!));
  }
  return turning > 0.6 * travel;
}
