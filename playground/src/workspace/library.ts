// Checks or runs a source that may be a library.
//
// The service takes a library only as something to import, and finds a syntax error in one that is
// sent as the source. So a source that fails in that way, and looks like a row of bindings, is sent
// again as the import of a one-line program. The reading that gets further is the one that counts.
import type { Answer, Backend, Diagnostic, Note, Request, Route } from "../api";

const OWN_NAME = "this library";
/** A line that starts with anything else is taken for a program's result. */
const OTHER_LINE = /^(?!(?:let|letrec|in|import)\b|\/[/*]|\*|[\s)\]]|$)/m;

/** Returns how many bytes of the source were read before its first syntax error. */
function reachOf({ diagnostics = [] }: Answer, filename?: string): number {
  const first = diagnostics.find(
    (one) => one.filename === filename && one.code.startsWith("unexpected-"),
  );
  return first?.span?.start.offset ?? Infinity;
}

/** Makes a place in the library a place in the editor, and drops one in the one-line program. */
function relocated<N extends Note>(note: N): N {
  if (note.filename === OWN_NAME) return { ...note, filename: undefined };
  return note.filename ? note : { ...note, span: undefined };
}

function allRelocated(diagnostics: Diagnostic[] = []): Diagnostic[] {
  return diagnostics.map((one) => ({ ...relocated(one), notes: one.notes.map(relocated) }));
}

/** A library is only checked, whatever the route, since it has nothing to run. */
export async function askAbout(
  backend: Backend,
  route: Route,
  request: Request,
  signal: AbortSignal,
): Promise<Answer> {
  const direct = await backend.ask(route, request, signal);
  if (reachOf(direct) === Infinity || OTHER_LINE.test(request.source)) return direct;
  const files = { ...request.files, [OWN_NAME]: request.source };
  const importer: Request = {
    language: "bagl",
    source: `import "${OWN_NAME}"\n0`,
    args: [],
    files,
  };
  const imported = await backend.ask("check", importer, signal);
  if (imported.message || reachOf(imported, OWN_NAME) <= reachOf(direct)) return direct;
  return {
    ...imported,
    diagnostics: allRelocated(imported.diagnostics),
    warnings: allRelocated(imported.warnings),
    bindings: direct.bindings,
    isLibrary: true,
  };
}
