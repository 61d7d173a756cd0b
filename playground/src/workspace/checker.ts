// Has a program checked as it changes, and again after the server could not be asked.
import type { Answer, Backend, Request } from "../api";
import { askAbout } from "./library";

const TYPING_PAUSE_MS = 250;
/** The wait before another try starts at the first of these, and doubles up to the second. */
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 8000;
const FLAT_RETRY_MS = 3000;
const PASSING = ["unreachable", "not_answering", "rate_limited", "busy", "internal_error"];

/** Returns true for a refusal that may well not be repeated. */
export function isPassing({ status }: Answer): boolean {
  return PASSING.includes(status);
}

/** For requests that are made by the way, such as a listing's. Calls `again` unless `signal` aborts. */
export function retryIfPassing(answer: Answer, signal: AbortSignal, again: () => unknown): void {
  if (isPassing(answer)) setTimeout(() => signal.aborted || again(), FLAT_RETRY_MS);
}

export class Checker {
  /** About the present program, and so undefined from an edit until the next answer. */
  answer?: Answer;
  private request: Request = { language: "bagl", source: "", args: [] };
  private pending?: Promise<void>;
  private cancel = new AbortController();
  private timer?: number;
  private retryMs = FIRST_RETRY_MS;

  /** `onChange` is called whenever `answer` has changed. */
  constructor(
    private readonly backend: Backend,
    private readonly onChange: (answer: Answer | undefined, request: Request) => void,
  ) {}

  /** Forgets the answer. If `soon`, the new program is checked once the typing pauses. */
  reset(request: Request, soon: boolean): void {
    this.request = { ...request, args: [] };
    this.cancel.abort();
    this.cancel = new AbortController();
    this.pending = this.answer = undefined;
    clearTimeout(this.timer);
    if (soon) this.checkAfter(TYPING_PAUSE_MS);
    this.onChange(undefined, this.request);
  }

  /** Settles once the present program is checked or refused, or has changed. */
  check(): Promise<void> {
    return (this.pending ??= this.ask());
  }

  private checkAfter(milliseconds: number): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => void this.check(), milliseconds);
  }

  private async ask(): Promise<void> {
    const { signal } = this.cancel;
    const answer = await askAbout(this.backend, "check", this.request, signal).catch(
      () => undefined,
    );
    if (!answer || signal.aborted) return;
    // A refusal says nothing about the program, so the next call asks again.
    if (answer.message) this.pending = undefined;
    if (isPassing(answer)) this.checkAfter(this.retryMs);
    this.retryMs = isPassing(answer) ? Math.min(LAST_RETRY_MS, 2 * this.retryMs) : FIRST_RETRY_MS;
    this.answer = answer;
    this.onChange(answer, this.request);
  }
}
