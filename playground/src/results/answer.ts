// An answer, for a person to read: its value, or what went wrong.
import { hasAssertion, type Answer, type Diagnostic, type Note, type Span } from "../api";
import { button, element, type Child } from "../dom";
import { token } from "../storage";
import { formatBytes, formatMilliseconds } from "./format";
import { clip, typeLabel, valueView } from "./value";

export interface Actions {
  select(span: Span): void;
  retry(): void;
}

const HEADLINES: Record<string, string> = {
  compile_error: "The program does not compile",
  argument_error: "The args do not fit the program",
  runtime_error: "The program failed while running",
  assert_failed: "An assertion failed",
  time_limit: "The program ran out of time",
  memory_limit: "The program ran out of memory",
  output_limit: "The result is too large to show",
  bad_request: "The request cannot be run",
  unauthorized: "This server needs an access token",
  too_large: "The program is too large for this server",
  rate_limited: "Too many requests: wait a moment",
  busy: "The server is busy",
  unreachable: "The server cannot be reached",
  internal_error: "Bagl itself failed; your program is not at fault",
};

export function headline({ ok, status }: Answer): string {
  return ok ? "Finished" : (HEADLINES[status] ?? "The request failed");
}

function noteView(
  { message, span }: Note,
  kind: string,
  actions: Pick<Actions, "select">,
): HTMLElement {
  if (!span) return element("div", { class: kind }, message);
  const place = element("span", { class: "place" }, `${span.start.line}:${span.start.column}`);
  return button({ class: kind }, () => actions.select(span), place, " ", message);
}

export function diagnosticsView(
  diagnostics: Diagnostic[],
  actions: Pick<Actions, "select">,
): HTMLElement {
  const items = diagnostics.map((diagnostic) =>
    element(
      "li",
      {},
      noteView(diagnostic, "diagnostic", actions),
      ...diagnostic.notes.map((note) => noteView(note, "note", actions)),
    ),
  );
  return element("ul", { class: "diagnostics" }, ...items);
}

function tokenForm(actions: Actions): HTMLElement {
  // A header can hold nothing but ASCII.
  const input = element("input", {
    type: "password",
    autocomplete: "off",
    required: "",
    pattern: "\\s*[ -~]+\\s*",
  });
  const advice = token.read() ? "That token was not accepted. " : "";
  const form = element(
    "form",
    { class: "token" },
    element(
      "p",
      {},
      `${advice}Whoever runs the server can give you one. It is kept until this tab closes.`,
    ),
    element("label", {}, "Token", input),
    element("button", { class: "primary" }, "Use token"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    token.write(input.value.trim());
    actions.retry();
  });
  return form;
}

export function failureView(answer: Answer, actions: Actions): HTMLElement {
  const explanation =
    answer.status === "unauthorized"
      ? tokenForm(actions)
      : answer.message && element("p", {}, answer.message);
  return element(
    "div",
    { class: "failure" },
    element("p", { class: "headline" }, headline(answer)),
    explanation,
    answer.diagnostics && diagnosticsView(answer.diagnostics, actions),
  );
}

function usageView({ usage, cached, status }: Answer): Child {
  if (!usage || status === "compile_error" || status === "argument_error") return undefined;
  const facts = [
    `ran in ${formatMilliseconds(usage.run_ms)}`,
    usage.memory_bytes > 0 && `${formatBytes(usage.memory_bytes)} of memory`,
    cached ? "cached" : `compiled in ${formatMilliseconds(usage.compile_ms)}`,
  ];
  return element("p", { class: "usage" }, facts.filter(Boolean).join(" · "));
}

function successView({ value = null, type = "", display }: Answer): Child[] {
  if (Array.isArray(value)) return [valueView(value, type)];
  const isFunction = value === null && type.includes("->");
  return [
    element("pre", { class: "scalar" }, clip(display ?? "")),
    isFunction &&
      element("p", { class: "hint" }, "The program is a function. Give it args to call it."),
  ];
}

export function answerView(answer: Answer, actions: Actions): Child[] {
  const output = answer.output && element("pre", { class: "listing" }, clip(answer.output));
  if (!answer.ok) return [failureView(answer, actions), output, usageView(answer)];
  const facts = element("div", { class: "facts" }, typeLabel(answer.type ?? ""), usageView(answer));
  return [facts, output, ...successView(answer)];
}

export function assertionsView(answer: Answer, source: string): Child[] {
  if (!hasAssertion(source))
    return [element("p", { class: "hint" }, "The program has no assert, so nothing was run.")];
  return [element("p", { class: "success" }, "Every assertion holds"), usageView(answer)];
}

export function simplifiedView({ source = "", operations }: Answer, use: () => void): Child[] {
  const counts = operations
    ? `Operations: ${operations.before} before, ${operations.after} after`
    : "Simplified";
  return [
    element(
      "div",
      { class: "facts" },
      element("p", { class: "success" }, counts),
      button({}, use, "Put in the editor"),
    ),
    element("pre", { class: "listing" }, clip(source)),
  ];
}
