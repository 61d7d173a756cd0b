// What the latest check found: the list of problems under the editor, and the line below that.
import type { Answer } from "../api";
import { byId, element, fill } from "../dom";
import { announce } from "../notices";
import { diagnosticsView, headline } from "../results/failure";
import { isPassing } from "../workspace/checker";
import type { Workspace } from "../workspace/workspace";

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function verdictOf(answer: Answer | undefined): [text: string, kind: string] {
  if (!answer) return ["Checking…", "hint"];
  const { ok, diagnostics = [], warnings = [] } = answer;
  if (diagnostics.length > 0) return [counted(diagnostics.length, "error"), "bad"];
  if (!ok)
    return [`Not checked. ${headline(answer)}${isPassing(answer) ? ". Trying again…" : ""}`, "bad"];
  return warnings.length > 0
    ? [counted(warnings.length, "warning"), "warned"]
    : ["No errors", "good"];
}

export class Status {
  private answer?: Answer;
  private announced?: string;

  constructor(private readonly workspace: Workspace) {}

  /** Until the next answer, the old problems stay in place, dimmed, so that the page holds still. */
  show(answer: Answer | undefined): void {
    this.answer = answer;
    byId("problems").classList.toggle("stale", !answer);
    this.showLine();
    if (!answer) return;
    const problems = [...(answer.diagnostics ?? []), ...(answer.warnings ?? [])];
    const actions = this.workspace.actions(this.workspace.version, () => {});
    fill(byId("problems"), problems.length > 0 && diagnosticsView(problems, actions));
    // A screen reader is told only of a change, or it would speak after every pause in the typing.
    const [verdict] = verdictOf(answer);
    if (verdict !== this.announced) announce(verdict);
    this.announced = verdict;
  }

  /** Forgets the problems of a program that is no longer in the editor. */
  clear(): void {
    fill(byId("problems"));
  }

  /** The name at the cursor is explained here too, for those who cannot point. */
  showLine(): void {
    const { answer } = this;
    const [verdict, kind] = verdictOf(answer);
    const definition = answer && this.workspace.editor.definitionAtCursor();
    const whole = answer?.isLibrary
      ? "a library, to import"
      : answer?.ok && `program: ${answer.type}`;
    const detail = definition?.signature ?? whole;
    fill(
      byId("status"),
      element("span", { class: kind }, verdict),
      detail && element("code", { class: "type" }, detail),
    );
  }
}
