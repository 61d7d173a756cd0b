// A value, drawn by its type. JSON alone cannot tell a tuple from a tensor, or 2.0 from 2.
import { stringify } from "lossless-json";
import type { Value } from "../api";
import { button, element, fill } from "../dom";
import { tensorView } from "./figure";
import { formatCount, formatFloat } from "./format";
import { floatOf, tensorOf } from "./tensor";

/** Tuples can have any number of parts, so more than this many are drawn only on request. */
const PARTS_AT_ONCE = 48;
const MAX_TEXT = 100_000;

/** The types of a tuple type's parts; none for another type. */
export function partTypes(type: string): string[] {
  if (!type.startsWith("(")) return [];
  const parts = [];
  let [depth, start] = [0, 1];
  for (const { 0: mark, index } of type.matchAll(/[()[\],]/g)) {
    if (mark === "(" || mark === "[") depth++;
    else if (mark !== ",") depth--;
    if (depth === 0 || (depth === 1 && mark === ",")) {
      parts.push(type.slice(start, index).trim());
      start = index + 1;
    }
    if (depth === 0) break;
  }
  return start === type.length ? parts : [];
}

export function clip(text: string): string {
  if (text.length <= MAX_TEXT) return text;
  return `${text.slice(0, MAX_TEXT)}\n… and ${formatCount(text.length - MAX_TEXT)} more characters`;
}

function scalarText(value: Value, type: string): string {
  if (type === "float") return formatFloat(floatOf(value));
  if (value === null) return type.includes("->") ? "<function>" : "()";
  return clip(stringify(value) ?? "");
}

export function typeLabel(type: string): HTMLElement {
  return element("code", { class: "type" }, clip(type));
}

interface Budget {
  parts: number;
}

/** A part like `("loss", 0.5)` is shown as its second item, with the first as its name. */
function partView(value: Value, type: string, index: number, budget: Budget): HTMLElement {
  const [first, second, ...others] = partTypes(type);
  const named = first === "string" && second !== undefined && others.length === 0;
  const [name, shown] = named ? (value as [string, Value]) : [String(index + 1), value];
  const shownType = named ? second : type;
  const heading = element(
    "div",
    { class: "part-name" },
    element("b", {}, clip(name)),
    typeLabel(shownType),
  );
  const width = Array.isArray(shown) ? "part wide" : "part";
  return element("li", { class: width }, heading, valueView(shown, shownType, budget));
}

function partViews(values: Value[], types: string[], first: number, budget: Budget): HTMLElement[] {
  const views = [];
  let next = first;
  for (; next < values.length && budget.parts-- > 0; next++)
    views.push(partView(values[next]!, types[next]!, next, budget));
  if (next === values.length) return views;
  const rest = element("li", { class: "wide" });
  const more = (): void =>
    rest.replaceWith(...partViews(values, types, next, { parts: PARTS_AT_ONCE }));
  return [
    ...views,
    fill(rest, button({}, more, `Show more of the ${formatCount(values.length)} parts`)),
  ];
}

export function valueView(
  value: Value,
  type: string,
  budget: Budget = { parts: PARTS_AT_ONCE },
): HTMLElement {
  if (Array.isArray(value)) {
    const types = partTypes(type);
    if (type.startsWith("tensor")) return tensorView(tensorOf(value));
    if (types.length === value.length)
      return element("ol", { class: "parts" }, ...partViews(value, types, 0, budget));
  }
  return element("pre", { class: "scalar" }, scalarText(value, type));
}
