// A tensor's numbers, and their range.
import type { Value } from "../api";
import { formatFloat } from "./format";

export interface Tensor {
  shape: number[];
  /** In row order. */
  elements: Float64Array;
}

export interface Extent {
  /** Of the finite elements; 0 if there are none. */
  low: number;
  high: number;
  notFinite: number;
}

export function floatOf(value: Value): number {
  if (value === "inf") return Infinity;
  return value === "-inf" ? -Infinity : Number(value);
}

export function tensorOf(value: Value[]): Tensor {
  const shape = [];
  for (let axis: Value | undefined = value; Array.isArray(axis); axis = axis[0])
    shape.push(axis.length);
  const elements = new Float64Array(shape.reduce((count, size) => count * size));
  let next = 0;
  const add = (item: Value): void => {
    if (Array.isArray(item)) item.forEach(add);
    else elements[next++] = floatOf(item);
  };
  add(value);
  return { shape, elements };
}

export function extentOf(elements: Float64Array): Extent {
  let [low, high, notFinite] = [Infinity, -Infinity, 0];
  for (const value of elements) {
    if (!Number.isFinite(value)) {
      notFinite++;
    } else {
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  return low <= high ? { low, high, notFinite } : { low: 0, high: 0, notFinite };
}

/** Where a value lies, from 0 at `low` to 1 at `high`, even if their difference overflows. */
export function fractionOf(value: number, low: number, high: number): number {
  if (low === high) return 0.5;
  const scale = Number.isFinite(high - low) ? 1 : 0.5;
  return (value * scale - low * scale) / (high * scale - low * scale);
}

/** It is in none of the pictures' colour scales. */
export const NOT_FINITE_COLOUR = "#ff00c8";

/** Returns a matrix's rows as text, given its elements in row order. */
export function rowsOf(elements: Float64Array, columns: number): string[][] {
  return Array.from({ length: elements.length / columns }, (_, row) =>
    Array.from(elements.subarray(row * columns, (row + 1) * columns), formatFloat),
  );
}
