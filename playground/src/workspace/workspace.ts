// One program at work: its editor, the boxes for its arguments, its checks and its result. The
// playground has one workspace, and so has each example in the manual.
import type { Answer, Backend, Libraries, Program, Request, Span } from "../api";
import type { Child } from "../dom";
import { Editor } from "../editor/editor";
import type { Version } from "../editor/version";
import { explain, toast } from "../notices";
import { storeData } from "../programs/data";
import { headline, type Actions } from "../results/failure";
import { Arguments } from "./arguments";
import { Checker } from "./checker";
import { Runner, type Subject } from "./runner";

export interface WorkspaceOptions {
  backend: Backend;
  label: string;
  numbered?: boolean;
  elements: {
    editor: HTMLElement;
    args: HTMLElement;
    output: HTMLElement;
    stop: HTMLButtonElement;
  };
  librariesOf(source: string): Libraries | undefined;
  /** The user has changed the source or an argument. */
  onEdit?(): void;
  onArguments?(): void;
  onRun(): void;
  /** With undefined from an edit until the check of it ends. */
  onCheck?(answer: Answer | undefined): void;
  onCursor?(): void;
  openSimplified?(source: string): void;
  openLibrary?(path: string, span: Span): void;
}

export class Workspace implements Subject {
  readonly editor: Editor;
  readonly runner: Runner;
  private readonly args: Arguments;
  private readonly checker: Checker;
  private files?: Libraries;

  constructor(private readonly options: WorkspaceOptions) {
    const { backend, label, numbered, elements } = options;
    this.checker = new Checker(backend, (answer, request) => this.checked(answer, request));
    this.editor = new Editor(elements.editor, {
      label,
      numbered,
      check: () => this.check(),
      onRun: () => options.onRun(),
      onChange: () => {
        options.onEdit?.();
        this.sourceChanged(true);
      },
      onCursor: () => options.onCursor?.(),
    });
    this.args = new Arguments(backend, elements.args, {
      onEdit: () => {
        options.onEdit?.();
        options.onArguments?.();
        this.runner.compare();
      },
      onEnter: () => options.onRun(),
      onSlide: () => this.runner.runNext(),
      onFiles: (files, box) => void this.takeData(files, box),
    });
    this.runner = new Runner(backend, this, elements.output, elements.stop);
  }

  get program(): Program {
    return { language: this.editor.language, source: this.editor.source, args: this.args.values };
  }

  get request(): Request {
    return { ...this.program, files: this.files };
  }

  get version(): Version {
    return this.editor.version;
  }

  /** Shows a program, with `hint` in place of its result. Without `checkNow` it is checked when used. */
  load({ language, source, args }: Program, checkNow: boolean, hint?: Child): void {
    this.editor.load(source, language);
    this.args.load(args);
    this.runner.clear(hint);
    this.sourceChanged(checkNow);
  }

  check(): Promise<void> {
    return this.checker.check();
  }

  async format(): Promise<void> {
    const { version, program } = this;
    const { signal } = new AbortController();
    const answer = await this.options.backend.ask("format", { ...program, args: [] }, signal);
    const cause = answer.diagnostics?.[0]?.message;
    if (version !== this.version) toast("Not formatted, since the program has changed meanwhile.");
    else if (answer.source === undefined) toast(`Not formatted. ${cause ?? headline(answer)}`);
    else if (answer.source === program.source) toast("The program is already formatted.");
    else this.editor.reformat(answer.source);
  }

  /** To be called when the user's list has changed, since the program may import from it. */
  refreshLibraries(): void {
    const files = this.options.librariesOf(this.editor.source);
    if (JSON.stringify(files) !== JSON.stringify(this.files)) this.sourceChanged(true);
  }

  /** Makes each file an argument, the first in the box around `target` if there is one. */
  async takeData(files: File[], target?: Element): Promise<void> {
    try {
      const stored = await Promise.all(files.map(storeData));
      await this.check();
      this.args.place(stored, target);
      if (this.args.areComplete) this.options.onRun();
    } catch (error) {
      toast(explain(error));
    }
  }

  refuseArguments(): Answer | undefined {
    return this.args.refusal();
  }

  actions(version: Version, retry: () => void): Actions {
    const select = (span: Span, filename?: string): void =>
      filename ? this.options.openLibrary?.(filename, span) : this.editor.select(span, version);
    return { select, retry };
  }

  openSimplified(source: string): void {
    this.options.openSimplified?.(source);
  }

  answered(answer: Answer): void {
    if (answer.message) return;
    const { version } = this;
    // The check comes first, so that its underlines do not replace those of a run-time error.
    void this.check().then(() => {
      if (version === this.version) this.editor.underline(answer);
    });
  }

  private sourceChanged(checkSoon: boolean): void {
    const { language, source } = this.editor;
    this.files = language === "bagl" ? this.options.librariesOf(source) : undefined;
    this.checker.reset(this.request, checkSoon);
    this.runner.compare();
  }

  private checked(answer: Answer | undefined, request: Request): void {
    if (answer) this.editor.learn(answer, request);
    if (answer && !answer.message) this.args.label(answer);
    this.options.onCheck?.(answer);
  }
}
