// What went wrong with a request, and what the user can do about it.
import type { Answer, Diagnostic, Note, Span } from "../api";
import { button, element } from "../dom";
import { tabStore } from "../storage";

export interface Actions {
  /** Shows a span of the program, or of the library `filename`. */
  select(span: Span, filename?: string): void;
  retry(): void;
}

const HEADLINES: Record<string, string> = {
  compile_error: "The program does not compile",
  argument_error: "The arguments do not fit the program",
  runtime_error: "The program failed while running",
  assert_failed: "An assertion failed",
  time_limit: "The program ran out of time",
  memory_limit: "The program ran out of memory",
  output_limit: "The result is too large to show",
  bad_request: "The request cannot be run",
  unauthorized: "This server needs an access token",
  too_large: "The program or its data is too large for this server",
  rate_limited: "Too many requests: wait a moment",
  busy: "The server is busy",
  unreachable: "The server cannot be reached",
  not_answering: "The server is not answering",
  internal_error: "Bagl itself failed; your program is not at fault",
};

const IMPORT_ADVICE =
  "here, a library is one of your programs, named as the list Programs shows it";

export function headline({ ok, status, diagnostics }: Answer): string {
  if (ok) return "Finished";
  if (diagnostics?.[0]?.code === "missing-out") return "There is nothing to simplify";
  return HEADLINES[status] ?? "The request failed";
}

function noteView(note: Note, kind: string, actions: Pick<Actions, "select">): HTMLElement {
  const { message, span, filename } = note;
  if (!span) return element("div", { class: kind }, message);
  const place = [filename ?? [], span.start.line, span.start.column].flat().join(":");
  const label = element("span", { class: "place" }, place);
  return button({ class: kind }, () => actions.select(span, filename), label, " ", message);
}

export function diagnosticsView(
  diagnostics: Diagnostic[],
  actions: Pick<Actions, "select">,
): HTMLElement {
  const items = diagnostics.map((diagnostic) =>
    element(
      "li",
      { class: diagnostic.severity },
      noteView(diagnostic, "diagnostic", actions),
      ...diagnostic.notes.map((note) => noteView(note, "note", actions)),
      diagnostic.code === "import-failed" && noteView({ message: IMPORT_ADVICE }, "note", actions),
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
  const advice = tabStore.read("token") ? "That token was not accepted. " : "";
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
    tabStore.write("token", input.value.trim());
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
