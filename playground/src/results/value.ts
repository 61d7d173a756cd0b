// A value, drawn by its type.
import { button, element, fill, type Child } from "../dom";
import type { Choices } from "./choices";
import { csvButton, downloadsView, npyButton } from "./downloads";
import { FEW, tensorView } from "./figure";
import { clip, formatCount } from "./format";
import { columnsOf, isTensor, isVector, partsOf, scalarText, type Part } from "./parts";
import { sharedPlot } from "./shared-plot";
import { floatOf, tensorOf } from "./tensor";

/** Tuples can have any number of parts, so more than this many are drawn only on request. */
const PARTS_AT_ONCE = 48;
/** More vectors than this would make a tangle of one plot. */
const MAX_SHARING = 12;

/** How many more parts may be drawn, in this tuple and in those inside it. */
interface Budget {
  parts: number;
}

export function typeLabel(type: string): HTMLElement {
  return element("code", { class: "type" }, clip(type));
}

function headingView(...contents: Child[]): HTMLElement {
  return element("div", { class: "part-name" }, ...contents);
}

/** A scalar takes one line. A tuple needs no type, since each of its parts shows its own. */
function partView(part: Part, choices: Choices, budget: Budget): HTMLElement {
  const name = element("b", {}, clip(part.name));
  const view = valueView(part, choices.within(part.name), budget);
  if (typeof part.value !== "object" || !part.value)
    return element("li", { class: "part line" }, name, view, typeLabel(part.type));
  const heading = headingView(name, isTensor(part) && typeLabel(part.type));
  return element("li", { class: isTensor(part) ? "part" : "part tuple" }, heading, view);
}

/** Puts named vectors of one length into one group, at the place of the first of them. */
function groupsOf(parts: Part[]): Part[][] {
  const groups: Part[][] = [];
  const byLength = new Map<number, Part[]>();
  for (const part of parts) {
    const length = isVector(part) && !part.isNumbered ? part.value.length : 0;
    const group = length > 1 ? byLength.get(length) : undefined;
    if (group && group.length < MAX_SHARING && !group.some(({ name }) => name === part.name)) {
      group.push(part);
    } else {
      groups.push([part]);
      byLength.set(length, groups.at(-1)!);
    }
  }
  return groups;
}

function groupView(group: Part[], outer: Choices, budget: Budget): HTMLElement {
  if (group.length === 1) return partView(group[0]!, outer, budget);
  const names = group.map(({ name }) => name).join(", ");
  const choices = outer.within(names);
  const columns = group
    .filter(isVector)
    .map(({ name, value }) => ({ name, values: tensorOf(value).elements }));
  const body = element("div");
  const isShared = choices.checkbox("One plot", columns[0]!.values.length > FEW, draw);
  function draw(): void {
    if (isShared.value()) fill(body, sharedPlot(columns, choices));
    else
      fill(
        body,
        element("ol", { class: "parts" }, ...group.map((part) => partView(part, outer, budget))),
      );
  }
  draw();
  return element(
    "li",
    { class: "part" },
    headingView(element("b", {}, clip(names)), typeLabel(group[0]!.type), isShared.element),
    body,
  );
}

function groupViews(groups: Part[][], choices: Choices, budget: Budget): HTMLElement[] {
  const views = [];
  for (const group of groups) {
    if (budget.parts <= 0) break;
    budget.parts -= group.length;
    views.push(groupView(group, choices, budget));
  }
  const rest = groups.slice(views.length);
  if (rest.length === 0) return views;
  const offer = element("li");
  const showMore = (): void => {
    const more = groupViews(rest, choices, { parts: PARTS_AT_ONCE });
    offer.replaceWith(...more);
    // The button that had the focus is gone, so the first new part takes it.
    more[0]!.tabIndex = -1;
    more[0]!.focus();
  };
  const label = `Show more (${formatCount(rest.flat().length)} parts left)`;
  return [...views, fill(offer, button({}, showMore, label))];
}

export function valueView(
  part: Part,
  choices: Choices,
  budget: Budget = { parts: PARTS_AT_ONCE },
): HTMLElement {
  if (isTensor(part)) {
    const name = part.isNumbered ? `part ${part.name}` : part.name;
    return tensorView(name, tensorOf(part.value), choices);
  }
  const parts = partsOf(part);
  if (parts.length === 0) return element("pre", { class: "scalar" }, clip(scalarText(part)));
  return element("ol", { class: "parts" }, ...groupViews(groupsOf(parts), choices, budget));
}

/** Offers a whole result that is not a tensor as one table. A tensor has its own buttons. */
export function resultDownloads(result: Part): Child {
  if (isTensor(result) || result.value === null) return undefined;
  const rows = (): string[][] => {
    const columns = columnsOf(result);
    const length = columns.reduce((most, column) => Math.max(most, column.length), 0);
    return Array.from({ length }, (_, row) => columns.map((column) => column[row] ?? ""));
  };
  const npy =
    result.type === "float" &&
    npyButton(result.name, () => ({ shape: [], elements: Float64Array.of(floatOf(result.value)) }));
  const label = typeof result.value === "object" ? "All as CSV" : "CSV";
  return downloadsView(csvButton(result.name, rows, label), npy);
}
