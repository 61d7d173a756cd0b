// Takes a value apart by its type. JSON alone cannot tell a tuple from a tensor, or 2.0 from 2.
import { stringify } from "lossless-json";
import type { Value } from "../api";
import { partsOfType } from "../lists";
import { formatFloat } from "./format";
import { floatOf, tensorOf } from "./tensor";

export interface Part {
  name: string;
  value: Value;
  type: string;
  /** Its name is only its position in the tuple. */
  isNumbered?: boolean;
}

export interface TensorPart extends Part {
  value: Value[];
}

/** A part like `("loss", 0.5)` stands for its second item, with the first as its name. */
function positionalPart(value: Value, type: string, index: number): Part {
  const [first, second, ...others] = partsOfType(type);
  if (first?.type !== "string" || first.name || !second || others.length > 0)
    return { name: String(index + 1), value, type, isNumbered: true };
  const [name, item] = value as [string, Value];
  return { name, value: item, type: second.type };
}

/** Returns the parts of a tuple. Any other value has none. */
export function partsOf({ value, type }: Part): Part[] {
  if (typeof value !== "object" || !value) return [];
  const types = partsOfType(type);
  if (!Array.isArray(value))
    return types.map(({ name = "", type }) => ({ name, type, value: value[name] ?? null }));
  if (types.length !== value.length) return [];
  return types.map(({ type }, index) => positionalPart(value[index]!, type, index));
}

export function isTensor(part: Part): part is TensorPart {
  return Array.isArray(part.value) && part.type.startsWith("tensor");
}

export function isVector(part: Part): part is TensorPart {
  return isTensor(part) && !Array.isArray(part.value[0]);
}

export function scalarText({ value, type }: Part): string {
  if (type === "float") return formatFloat(floatOf(value));
  if (value === null) return type.includes("->") ? "<function>" : "()";
  return stringify(value) ?? "";
}

/** Returns the columns of a table that holds the whole value, each with its heading first. */
export function columnsOf(part: Part): string[][] {
  if (isTensor(part)) {
    const { shape, elements } = tensorOf(part.value);
    const [rows = 0] = shape;
    const count = rows > 0 ? elements.length / rows : 1;
    return Array.from({ length: count }, (_, column) => [
      shape.length > 1 ? `${part.name}[${column}]` : part.name,
      ...Array.from({ length: rows }, (_, row) => formatFloat(elements[row * count + column]!)),
    ]);
  }
  const parts = partsOf(part);
  if (parts.length === 0)
    return [[part.name, part.type === "string" ? (part.value as string) : scalarText(part)]];
  const prefix = part.name === "result" ? "" : `${part.name}.`;
  return parts.flatMap((inner) => columnsOf({ ...inner, name: prefix + inner.name }));
}
