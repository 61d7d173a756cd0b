// A CodeMirror editor that has its text checked as it changes.
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import {
  defaultKeymap,
  history,
  historyKeymap,
  invertedEffects,
  isolateHistory,
} from "@codemirror/commands";
import { bracketMatching, syntaxTree } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, StateEffect, type Extension } from "@codemirror/state";
import {
  EditorView,
  hoverTooltip,
  keymap,
  lineNumbers,
  tooltips,
  type Rect,
  type Tooltip,
} from "@codemirror/view";
import type { Answer, Backend, Binding, Diagnostic, Language } from "./api";
import { element } from "./dom";
import { editorTheme } from "./editor-theme";
import { bindingAt, rangesIn, type Range } from "./spans";
import { grammars, highlighting } from "./syntax";

const CHECK_DELAY_MS = 250;

interface ArgsChange {
  before: string;
  after: string;
}

/** The args that came with a whole program are in the history, so that undo restores both. */
const changeArgs = StateEffect.define<ArgsChange>();
const undoableArgs = invertedEffects.of(({ effects }) =>
  effects
    .filter((effect) => effect.is(changeArgs))
    .map(({ value }) => changeArgs.of({ before: value.after, after: value.before })),
);

export interface EditorOptions {
  backend: Backend;
  label: string;
  source: string;
  numbered?: boolean;
  onRun(): void;
  /** Before onChange, when a replacement, or its undoing, brings other args. */
  onArgs?(args: string): void;
  onChange?(): void;
  /** Only ever with an answer about the present text. */
  onCheck?(answer: Answer): void;
  onCursor?(): void;
}

/** A tooltip stays off the buttons above the editor. */
function tooltipSpace(view: EditorView): Rect {
  const top = Math.max(0, view.dom.getBoundingClientRect().top);
  return { top, left: 0, right: innerWidth, bottom: innerHeight };
}

export class Editor {
  language: Language = "bagl";
  private readonly view: EditorView;
  private timer?: number;
  /** Of the present text, once it has been asked for. */
  private checked?: Promise<Answer | undefined>;
  private checking = new AbortController();
  private bindings: Binding[] = [];

  constructor(
    host: HTMLElement,
    private readonly options: EditorOptions,
  ) {
    // In a shadow root CodeMirror adopts its style sheet. Elsewhere it writes a <style> element,
    // which a strict Content-Security-Policy forbids.
    const root = host.attachShadow({ mode: "open" });
    this.view = new EditorView({ root, parent: root, state: this.stateOf(options.source) });
  }

  get source(): string {
    return this.view.state.doc.toString();
  }

  /** Starts a new history, since undo must not lead to text in another language. */
  restart(source: string, language: Language): void {
    this.language = language;
    this.view.setState(this.stateOf(source));
    this.changed();
  }

  /** Undo brings the old text and args back. */
  replace(source: string, args?: ArgsChange): void {
    this.view.dispatch({
      effects: args && changeArgs.of(args),
      changes: { from: 0, to: this.view.state.doc.length, insert: source },
      selection: { anchor: 0 },
      annotations: isolateHistory.of("full"),
      scrollIntoView: true,
    });
  }

  select({ from, to }: Range): void {
    const end = this.view.state.doc.length;
    const selection = { anchor: Math.min(from, end), head: Math.min(to, end) };
    this.view.dispatch({ selection, scrollIntoView: true });
    this.view.focus();
  }

  underline(diagnostics: Diagnostic[]): void {
    const rangeOf = rangesIn(this.source);
    const marks = diagnostics.flatMap(({ span, message, notes }) => {
      const text = [message, ...notes.map((note) => `note: ${note.message}`)].join("\n");
      return span ? [{ ...rangeOf(span), severity: "error" as const, message: text }] : [];
    });
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  /** Settles once the present text is checked, or has changed. */
  async check(): Promise<void> {
    this.checked ??= this.ask();
    const answer = await this.checked;
    if (answer?.message) this.checked = undefined; // a refusal says nothing about the text
  }

  bindingAtCursor(): Binding | undefined {
    return this.lookUp(this.view.state.selection.main.head)?.binding;
  }

  private async ask(): Promise<Answer | undefined> {
    const { signal } = this.checking;
    const request = { language: this.language, source: this.source, args: "" };
    const answer = await this.options.backend.ask("check", request, signal).catch(() => undefined);
    if (!answer || signal.aborted) return undefined;
    this.bindings = answer.bindings ?? [];
    this.underline(answer.diagnostics ?? []);
    this.options.onCheck?.(answer);
    return answer;
  }

  private changed(): void {
    this.checking.abort();
    this.checking = new AbortController();
    this.checked = undefined;
    this.bindings = [];
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => void this.check(), CHECK_DELAY_MS);
    this.options.onChange?.();
  }

  private lookUp(position: number): { word: Range; binding: Binding } | undefined {
    const word = this.bindings.length > 0 && this.view.state.wordAt(position);
    if (!word) return undefined;
    const token = syntaxTree(this.view.state).resolveInner(word.from, 1).name;
    if (!token.startsWith("variableName")) return undefined;
    const binding = bindingAt(this.source, this.bindings, word);
    return binding && { word, binding };
  }

  private async tooltipAt(position: number): Promise<Tooltip | null> {
    await this.check();
    const found = position <= this.view.state.doc.length && this.lookUp(position);
    if (!found) return null;
    const { word, binding } = found;
    const dom = element(
      "div",
      { class: "binding" },
      `${binding.name}: `,
      element("span", {}, binding.type),
    );
    return { pos: word.from, end: word.to, above: true, create: () => ({ dom }) };
  }

  // Tab is left unbound, so that the keyboard can leave the editor.
  private keys(): Extension {
    const run = (): boolean => {
      this.options.onRun();
      return true;
    };
    const running = ["Ctrl-Enter", "Meta-Enter"].map((key) => ({
      key,
      run,
      stopPropagation: true,
    }));
    return keymap.of([...running, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]);
  }

  private stateOf(doc: string): EditorState {
    const extensions = [
      this.options.numbered ? lineNumbers() : [],
      grammars[this.language],
      highlighting,
      editorTheme,
      history(),
      undoableArgs,
      bracketMatching(),
      closeBrackets(),
      this.keys(),
      hoverTooltip((_, position) => this.tooltipAt(position), { hideOnChange: true }),
      tooltips({ tooltipSpace }),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": this.options.label }),
      EditorView.updateListener.of((update) => {
        for (const effect of update.transactions.flatMap(({ effects }) => effects))
          if (effect.is(changeArgs)) this.options.onArgs?.(effect.value.after);
        if (update.docChanged) this.changed();
        else if (update.selectionSet) this.options.onCursor?.();
      }),
    ];
    return EditorState.create({ doc, extensions });
  }
}
