// Runs a program, one run at a time, and shows what came of it.
//
// The runner remembers the request that its result answers. The result is marked as out of date
// exactly while the present request differs from that one, whichever part differs and whenever
// it changed.
import type { Answer, Backend, Request, Route } from "../api";
import { element, fill, type Child } from "../dom";
import type { Version } from "../editor/version";
import { announce } from "../notices";
import { answerView, assertionsView, simplifiedView } from "../results/answer";
import { Choices } from "../results/choices";
import { headline, type Actions } from "../results/failure";
import { askAbout } from "./library";

/** What a runner needs of the workspace around it. */
export interface Subject {
  readonly request: Request;
  readonly version: Version;
  /** Returns the refusal of arguments that cannot be sent. */
  refuseArguments(): Answer | undefined;
  actions(version: Version, retry: () => void): Actions;
  openSimplified(source: string): void;
  /** Is told of each answer that is about the present request. */
  answered(answer: Answer): void;
}

interface Run {
  /** The request as JSON, which is how two are compared. */
  key: string;
  route: Route;
  cancel: AbortController;
  done: Promise<void>;
}

export class Runner {
  private running?: Run;
  /** The key of the request whose answer is on show. */
  private shown?: string;
  private runAgain = false;
  private choices = new Choices();

  constructor(
    private readonly backend: Backend,
    private readonly subject: Subject,
    private readonly output: HTMLElement,
    private readonly stopButton: HTMLButtonElement,
  ) {
    stopButton.addEventListener("click", () => this.stop());
    this.setRunning(undefined);
  }

  /** A second click joins the run that is under way. A run of anything else is stopped. */
  run(route: Route = "run"): Promise<void> {
    const key = JSON.stringify(this.subject.request);
    if (this.running?.key === key && this.running.route === route) return this.running.done;
    this.running?.cancel.abort();
    const cancel = new AbortController();
    const done = this.ask(route, key, cancel.signal);
    this.setRunning({ key, route, cancel, done });
    return done;
  }

  /** Runs once the present run has ended. A slider that stopped each run would never see one end. */
  runNext(): void {
    if (this.running) this.runAgain = true;
    else void this.run();
  }

  /** Shows `content` in place of a result, and forgets how the last one was drawn. */
  clear(...content: Child[]): void {
    this.running?.cancel.abort();
    this.setRunning(undefined);
    this.choices = new Choices();
    this.show(undefined, content);
  }

  /** To be called whenever the request may have changed. */
  compare(): void {
    const stale = this.shown !== undefined && this.shown !== JSON.stringify(this.subject.request);
    this.output.classList.toggle("stale", stale);
  }

  private stop(): void {
    if (!this.running) return;
    this.running.cancel.abort();
    this.setRunning(undefined);
    this.show(undefined, [element("p", { class: "hint" }, "Stopped.")]);
    announce("Stopped");
  }

  private async ask(route: Route, key: string, signal: AbortSignal): Promise<void> {
    const { request, version } = this.subject;
    const answer = await (this.subject.refuseArguments() ??
      askAbout(this.backend, route, request, signal).catch(() => undefined));
    if (!answer || signal.aborted) return;
    const { runAgain } = this;
    this.setRunning(undefined);
    this.show(key, this.view(request, route, answer, version));
    const detail = answer.diagnostics?.[0]?.message ?? answer.display?.slice(0, 200) ?? "";
    announce(`${headline(answer)}. ${detail}`);
    if (key === JSON.stringify(this.subject.request)) this.subject.answered(answer);
    else if (runAgain) void this.run();
  }

  private show(key: string | undefined, content: Child[]): void {
    const hadFocus = this.output.contains(document.activeElement);
    const { scrollTop } = this.output;
    this.shown = key;
    fill(this.output, ...content);
    this.output.scrollTop = this.output.querySelector(".failure") ? 0 : scrollTop;
    if (hadFocus) (this.output.querySelector<HTMLElement>(".token input") ?? this.output).focus();
    this.compare();
  }

  // A button that is `disabled` would drop the keyboard's focus.
  private setRunning(running: Run | undefined): void {
    this.running = running;
    this.runAgain = false;
    this.stopButton.ariaDisabled = String(!running);
    this.output.ariaBusy = String(Boolean(running));
  }

  private view(request: Request, route: Route, answer: Answer, version: Version): Child[] {
    if (answer.ok && route === "simplify")
      return simplifiedView(answer, () => this.subject.openSimplified(answer.source ?? ""));
    if (answer.ok && request.language === "uir") return assertionsView(answer, request.source);
    const actions = this.subject.actions(version, () => void this.run(route));
    return answerView(answer, actions, this.choices);
  }
}
