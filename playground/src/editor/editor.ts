// A CodeMirror editor for a program, which marks what a check found in it.
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { linter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import {
  EditorView,
  hoverTooltip,
  keymap,
  lineNumbers,
  tooltips,
  type Rect,
  type Tooltip,
} from "@codemirror/view";
import type { Answer, Language, Request, Span } from "../api";
import { toast } from "../notices";
import type { Definition } from "../programs/outline";
import { definitionView, Names } from "./names";
import { grammars, highlighting } from "./syntax";
import { editorTheme } from "./theme";
import { Version } from "./version";

export interface EditorOptions {
  label: string;
  numbered?: boolean;
  /** Settles once the present text is checked, or has changed. */
  check(): Promise<void>;
  onRun(): void;
  onChange(): void;
  onCursor?(): void;
}

/** A tooltip stays off the buttons above the editor. */
function tooltipSpace(view: EditorView): Rect {
  const top = Math.max(0, view.dom.getBoundingClientRect().top);
  return { top, left: 0, right: document.documentElement.clientWidth, bottom: innerHeight };
}

/** Returns where the cursor belongs in `after`, which differs from `before` only in white space. */
function cursorAfterFormatting(before: string, cursor: number, after: string): number {
  let marks = before.slice(0, cursor).replace(/\s/g, "").length;
  let position = 0;
  for (; marks > 0 && position < after.length; position++) if (/\S/.test(after[position]!)) marks--;
  return position;
}

export class Editor {
  language: Language = "bagl";
  version: Version;
  private readonly view: EditorView;
  private names = new Names();
  private readonly hover = hoverTooltip((_, position) => this.tooltipAt(position), {
    hideOnChange: true,
  });

  constructor(
    private readonly host: HTMLElement,
    private readonly options: EditorOptions,
  ) {
    // In a shadow root CodeMirror adopts its style sheet. Elsewhere it writes a <style> element,
    // which a strict Content-Security-Policy forbids.
    const root = host.attachShadow({ mode: "open" });
    this.view = new EditorView({ root, parent: root });
    this.version = new Version(this.view.state.doc);
    // A panel that opens below the editor takes room from it, and must not hide the cursor's line.
    new ResizeObserver(() => {
      const cursor = this.view.state.selection.main.head;
      if (this.view.hasFocus) this.view.dispatch({ effects: EditorView.scrollIntoView(cursor) });
    }).observe(host);
  }

  get source(): string {
    return this.view.state.doc.toString();
  }

  /** Shows another program. It gets a history of its own, so that undo cannot mix the two. */
  load(source: string, language: Language): void {
    this.language = language;
    this.names = new Names();
    this.view.setState(EditorState.create({ doc: source, extensions: this.extensions() }));
    this.view.scrollDOM.scrollTop = 0;
    this.version = new Version(this.view.state.doc);
  }

  /** Puts in the formatted text, as one step that undo takes back. */
  reformat(formatted: string): void {
    const { doc, selection } = this.view.state;
    this.view.dispatch({
      changes: { from: 0, to: doc.length, insert: formatted },
      selection: { anchor: cursorAfterFormatting(this.source, selection.main.head, formatted) },
      annotations: isolateHistory.of("full"),
      scrollIntoView: true,
    });
  }

  focus(): void {
    this.view.focus();
  }

  /** Selects the text that a span of `version` marked, wherever later edits have moved it. */
  select(span: Span, version = this.version): void {
    const range = version.find(span, this.view.state.doc);
    if (!range) return toast("That part of the program has changed since.");
    // On a phone the page scrolls, and CodeMirror does not know of the toolbar that stays on top.
    if (this.options.numbered) this.host.scrollIntoView({ block: "nearest" });
    this.view.dispatch({
      selection: { anchor: range.from, head: range.to },
      effects: EditorView.scrollIntoView(range.from, { yMargin: 64 }),
    });
    this.view.focus();
  }

  /** Takes in the answer of a check of the present text. */
  learn(answer: Answer, { source, files }: Request): void {
    this.names.learn(answer.bindings ?? [], this.version, source, files);
    this.underline(answer);
  }

  /** Marks the errors and warnings of an answer about the present text. */
  underline({ diagnostics = [], warnings = [] }: Answer): void {
    const marks = [...diagnostics, ...warnings].flatMap((diagnostic) => {
      const { severity, notes } = diagnostic;
      // An error inside a library is marked at the first of its notes that is in this program.
      const span = [diagnostic, ...notes].find((note) => note.span && !note.filename)?.span;
      const message = [diagnostic.message, ...notes.map((note) => `note: ${note.message}`)];
      return span ? { ...this.version.rangeOf(span), severity, message: message.join("\n") } : [];
    });
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  definitionAtCursor(): Definition | undefined {
    const { state } = this.view;
    return this.names.lookUp(state, this.version, state.selection.main.head)?.definition;
  }

  private async tooltipAt(position: number): Promise<Tooltip | null> {
    const { version } = this;
    await this.options.check();
    const found = version === this.version && this.names.lookUp(this.view.state, version, position);
    if (!found) return null;
    const dom = definitionView(found.definition);
    return { pos: found.word.from, end: found.word.to, above: true, create: () => ({ dom }) };
  }

  // Tab only accepts a completion, so that the keyboard can otherwise leave the editor.
  private keys(): Extension {
    const run = (): boolean => {
      this.options.onRun();
      return true;
    };
    return keymap.of([
      ...["Ctrl-Enter", "Meta-Enter"].map((key) => ({ key, run, stopPropagation: true })),
      { key: "Tab", run: acceptCompletion },
      ...closeBracketsKeymap,
      ...defaultKeymap,
      ...historyKeymap,
    ]);
  }

  // Every program gets the same kinds of state, since CodeMirror's timers outlive a change of program.
  private extensions(): Extension {
    return [
      this.options.numbered ? lineNumbers() : [],
      grammars[this.language],
      highlighting,
      editorTheme,
      history(),
      bracketMatching(),
      closeBrackets(),
      autocompletion({
        override: [(context) => (this.language === "bagl" ? this.names.complete(context) : null)],
        icons: false,
      }),
      this.keys(),
      this.hover,
      linter(null),
      tooltips({ tooltipSpace }),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": this.options.label }),
      EditorView.updateListener.of(({ docChanged, selectionSet, changes, state }) => {
        if (docChanged) {
          this.version = this.version.edit(changes.desc, state.doc);
          this.options.onChange();
        } else if (selectionSet) {
          this.options.onCursor?.();
        }
      }),
    ];
  }
}
