// The requests and answers of docs/api.md, whether the service or the WebAssembly module serves them.
import { isInteger, parse } from "lossless-json";

export type Language = "bagl" | "uir";
export type Route = "run" | "check" | "simplify" | "format";

export type Dump = "ast" | "types" | "ir" | "bytecode";

/** The assembly is a listing too, but only the service has it. */
export type Listing = Dump | "native";

/** A file of the user's data. programs/data.ts keeps its bytes under `id`. */
export interface DataFile {
  name: string;
  id: string;
}

/** A file, or JSON. The JSON stays text, since JavaScript would turn `2.0` into `2`. */
export type Argument = string | DataFile;

export interface Program {
  language: Language;
  source: string;
  args: Argument[];
}

/** The sources of libraries, by the names that import them. */
export type Libraries = Record<string, string>;

export interface Request extends Program {
  files?: Libraries;
  dump?: Listing[];
}

export interface Position {
  line: number;
  column: number;
  /** In bytes of UTF-8. */
  offset: number;
}

export interface Span {
  start: Position;
  end: Position;
}

export interface Note {
  message: string;
  span?: Span;
  /** The library that the span is in, unless it is in the program. */
  filename?: string;
}

export interface Diagnostic extends Note {
  severity: "error" | "warning";
  code: string;
  notes: Note[];
}

export interface Binding {
  name: string;
  type: string;
  span: Span;
  scope?: Span;
}

export interface Parameter {
  name?: string;
  type: string;
}

/** An int is a bigint only if a number cannot hold it. */
export type Value = null | boolean | number | bigint | string | Value[] | { [name: string]: Value };

export interface Answer {
  ok: boolean;
  /** One of the API's, or the page's own `unreachable` or `not_answering`. */
  status: string;
  /** Why the request was not served. */
  message?: string;
  type?: string;
  value?: Value;
  display?: string;
  output?: string;
  diagnostics?: Diagnostic[];
  warnings?: Diagnostic[];
  bindings?: Binding[];
  parameters?: Parameter[];
  /** The page's own: the source that was checked is a library. */
  isLibrary?: boolean;
  dump?: Partial<Record<Listing, string>>;
  hash?: string;
  cached?: boolean;
  usage?: { compile_ms: number; run_ms: number; memory_bytes: number; tier?: string };
  source?: string;
  operations?: { before: number; after: number };
}

export interface Backend {
  /** Where a route is served, unless programs run in the browser. */
  address?: (route: Route) => URL;
  /** Rejects only if `signal` aborts: every other failure is an answer. */
  ask(route: Route, request: Request, signal: AbortSignal): Promise<Answer>;
}

/** Whether a .uir program has an assert outside its comments. */
export function hasAssertion(source: string): boolean {
  return /^[^#=\n]*=[ \t]*assert\s/m.test(source);
}

export function refusal(status: string, message: string): Answer {
  return { ok: false, status, message };
}

function readNumber(digits: string): number | bigint {
  const number = Number(digits);
  return isInteger(digits) && !Number.isSafeInteger(number) ? BigInt(digits) : number;
}

export function parseAnswer(json: string): Answer {
  return parse(json, null, readNumber) as Answer;
}
