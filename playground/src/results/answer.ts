// An answer, for a person to read: what the program printed, its value, and what the run took.
import { hasAssertion, type Answer } from "../api";
import { button, element, type Child } from "../dom";
import type { Choices } from "./choices";
import { failureView, type Actions } from "./failure";
import { clip, formatBytes, formatMilliseconds } from "./format";
import { resultDownloads, typeLabel, valueView } from "./value";

function usageView({ usage, cached, status }: Answer): Child {
  if (!usage || status === "compile_error" || status === "argument_error") return undefined;
  const facts = [
    `ran in ${formatMilliseconds(usage.run_ms)}${usage.tier === "native" ? " as machine code" : ""}`,
    usage.memory_bytes > 0 && `${formatBytes(usage.memory_bytes)} of memory`,
    cached ? "cached" : `compiled in ${formatMilliseconds(usage.compile_ms)}`,
  ];
  return element("p", { class: "usage" }, facts.filter(Boolean).join(" · "));
}

function printedView({ output }: Answer): Child {
  if (!output) return undefined;
  const text = element("pre", { class: "listing", tabindex: 0 }, clip(output));
  return element("section", { class: "printed" }, element("b", {}, "Printed"), text);
}

function successView({ value = null, type = "", display }: Answer, choices: Choices): Child[] {
  const part = { name: "result", value, type };
  if (typeof value === "object" && value) return [valueView(part, choices), resultDownloads(part)];
  const isFunction = value === null && type.includes("->");
  const hint = "The program is a function. Fill the boxes under it to call it.";
  return [
    element("pre", { class: "scalar" }, clip(display ?? "")),
    isFunction ? element("p", { class: "hint" }, hint) : resultDownloads(part),
  ];
}

export function libraryView(): HTMLElement {
  const advice =
    "Import it from another program, or put “in” after each definition and end with an expression.";
  return element("p", {}, `This is a library, so there is nothing to run. ${advice}`);
}

export function answerView(answer: Answer, actions: Actions, choices: Choices): Child[] {
  if (!answer.ok) return [failureView(answer, actions), printedView(answer), usageView(answer)];
  if (answer.isLibrary) return [libraryView()];
  const type = typeLabel(answer.type ?? "");
  type.title = type.textContent;
  const facts = element("div", { class: "facts" }, type, usageView(answer));
  return [facts, printedView(answer), ...successView(answer, choices)];
}

export function assertionsView(answer: Answer, source: string): Child[] {
  if (!hasAssertion(source))
    return [element("p", { class: "hint" }, "The program has no assert, so nothing was run.")];
  return [element("p", { class: "success" }, "Every assertion holds"), usageView(answer)];
}

export function simplifiedView({ source = "", operations }: Answer, open: () => void): Child[] {
  const counts = operations
    ? `Operations: ${operations.before} before, ${operations.after} after`
    : "Simplified";
  return [
    element(
      "div",
      { class: "facts" },
      element("p", { class: "success" }, counts),
      button({}, open, "Open as a new program"),
    ),
    element("pre", { class: "listing" }, clip(source)),
  ];
}
