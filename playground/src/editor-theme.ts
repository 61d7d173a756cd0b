// The editor's look. The page's style sheet cannot reach into its shadow root, but variables do.
import { EditorView } from "@codemirror/view";

export const editorTheme = EditorView.theme({
  "&": { height: "100%", color: "var(--text)", fontSize: "var(--code-size)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { padding: "12px 0", caretColor: "var(--text)" },
  // The rest of a wrapped line hangs in from its start.
  ".cm-line": { padding: "0 14px 0 calc(14px + 3ch)", textIndent: "-3ch" },
  ".cm-gutters": { border: "none", backgroundColor: "var(--surface)", color: "var(--muted)" },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 0 0 14px" },
  "&.cm-focused .cm-matchingBracket": { backgroundColor: "var(--selection)" },
  "::selection": { backgroundColor: "var(--selection)" },
  // CodeMirror draws these with data: URLs, which the Content-Security-Policy forbids.
  ".cm-lintRange-error": {
    backgroundImage: "none",
    backgroundColor: "var(--error-wash)",
    textDecoration: "underline wavy var(--error) 1px",
    textDecorationSkipInk: "none",
    textUnderlineOffset: "3px",
  },
  ".cm-tooltip": {
    maxWidth: "min(36rem, 90vw)",
    overflow: "hidden",
    border: "1px solid var(--border)",
    borderRadius: "8px",
    backgroundColor: "var(--surface)",
    boxShadow: "var(--shadow)",
  },
  ".cm-diagnostic": { padding: "6px 10px", fontFamily: "var(--sans)" },
  ".cm-diagnostic-error": { borderLeft: "3px solid var(--error)" },
  ".binding": { padding: "6px 10px", fontFamily: "var(--mono)" },
  ".binding span": { color: "var(--type)" },
});
