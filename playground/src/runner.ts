// Runs an editor's program, one run at a time, and shows what came of it.
import { refuseArgs, type Answer, type Backend, type Program, type Route } from "./api";
import { element, fill, type Child } from "./dom";
import type { Editor } from "./editor";
import { answerView, assertionsView, headline, simplifiedView } from "./results/answer";
import { announce } from "./notices";
import { rangesIn } from "./spans";

export class Runner {
  private running?: AbortController;

  constructor(
    private readonly backend: Backend,
    private readonly editor: Editor,
    private readonly output: HTMLElement,
    private readonly stopButton: HTMLButtonElement,
  ) {
    this.setRunning(undefined);
  }

  async run(program: Program, route: Route = "run"): Promise<void> {
    this.running?.abort();
    const running = new AbortController();
    this.setRunning(running);
    // So that the check's underlines do not come later, and replace those of a run-time error.
    const checked = this.editor.check();
    const answer =
      refuseArgs(program.args) ??
      (await this.backend.ask(route, program, running.signal).catch(() => undefined));
    if (!answer || running.signal.aborted) return;
    this.setRunning(undefined);
    fill(this.output, ...this.view(program, route, answer));
    this.output.classList.toggle("stale", program.source !== this.editor.source);
    announce(
      [
        headline(answer),
        answer.diagnostics?.[0]?.message ?? answer.display?.slice(0, 200) ?? "",
      ].join(". "),
    );
    await checked;
    if (answer.diagnostics && program.source === this.editor.source)
      this.editor.underline(answer.diagnostics);
  }

  stop(): void {
    if (!this.running) return;
    this.clear("Stopped.");
    announce("Stopped");
  }

  clear(hint: string): void {
    this.running?.abort();
    this.setRunning(undefined);
    this.output.classList.remove("stale");
    fill(this.output, hint && element("p", { class: "hint" }, hint));
  }

  /** Marks the result as that of an earlier program. */
  outdate(): void {
    this.output.classList.add("stale");
  }

  // A button that is `disabled` would drop the keyboard's focus.
  private setRunning(running: AbortController | undefined): void {
    this.running = running;
    this.stopButton.ariaDisabled = String(!running);
    this.output.ariaBusy = String(Boolean(running));
  }

  private view(program: Program, route: Route, answer: Answer): Child[] {
    if (answer.ok && route === "simplify")
      return simplifiedView(answer, () => this.editor.replace(answer.source ?? ""));
    if (answer.ok && program.language === "uir") return assertionsView(answer, program.source);
    return answerView(answer, {
      select: (span) => this.editor.select(rangesIn(program.source)(span)),
      retry: () => void this.run(program, route),
    });
  }
}
