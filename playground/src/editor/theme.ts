// The editor's look. The page's style sheet cannot reach into its shadow root, but variables do.
import { EditorView } from "@codemirror/view";

// CodeMirror draws its underlines with data: URLs, which the Content-Security-Policy forbids.
const underline = (severity: string): Record<string, string> => ({
  backgroundImage: "none",
  backgroundColor: `var(--${severity}-wash)`,
  textDecoration: `underline wavy var(--${severity}) 1px`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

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
  ".cm-lintRange-error": underline("error"),
  ".cm-lintRange-warning": underline("warning"),
  ".cm-tooltip": {
    maxWidth: "min(36rem, 90vw)",
    border: "1px solid var(--border)",
    borderRadius: "8px",
    backgroundColor: "var(--surface)",
    boxShadow: "var(--shadow)",
  },
  ".cm-diagnostic": { padding: "6px 10px", fontFamily: "var(--sans)" },
  ".cm-diagnostic-error": { borderLeft: "3px solid var(--error)" },
  ".cm-diagnostic-warning": { borderLeft: "3px solid var(--warning)" },
  ".definition": { padding: "6px 10px", fontFamily: "var(--sans)" },
  ".definition code": { color: "var(--type)", fontFamily: "var(--mono)" },
  ".definition p": { margin: "2px 0 0" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    maxWidth: "min(28rem, 88vw)",
    borderRadius: "8px",
    fontFamily: "var(--mono)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 10px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    backgroundColor: "var(--selection)",
    color: "var(--text)",
  },
  ".cm-completionDetail": { marginLeft: "1em", color: "var(--type)", fontStyle: "normal" },
  ".cm-completionMatchedText": { fontWeight: "bold", textDecoration: "none" },
  ".cm-tooltip.cm-completionInfo": { padding: "0", whiteSpace: "normal" },
  // With no room beside the list, CodeMirror would lay the panel over the other suggestions.
  ".cm-completionInfo[class*=-narrow]": {
    inset: "100% 0 auto !important",
    width: "auto",
    maxWidth: "none !important",
  },
});
