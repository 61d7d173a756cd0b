// The requests and answers of docs/api.md, whether the service or the WebAssembly module serves them.
import { isInteger, parse } from "lossless-json";

export type Language = "bagl" | "uir";
export type Route = "run" | "check" | "simplify";

export const DUMPS = ["ast", "types", "ir", "bytecode"] as const;
export type Dump = (typeof DUMPS)[number];

export interface Program {
  language: Language;
  source: string;
  /** A JSON array, or blank. It stays text, since JavaScript would turn `2.0` into `2`. */
  args: string;
}

export interface Request extends Program {
  dump?: Dump[];
  optimize?: boolean;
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
}

export interface Diagnostic extends Note {
  code: string;
  notes: Note[];
}

export interface Binding {
  name: string;
  type: string;
  span: Span;
  scope?: Span;
}

/** An int is a bigint only if a number cannot hold it. */
export type Value = null | boolean | number | bigint | string | Value[];

export interface Answer {
  ok: boolean;
  /** One of the API's, or `unreachable`. */
  status: string;
  /** Why the request was not served. */
  message?: string;
  type?: string;
  value?: Value;
  display?: string;
  output?: string;
  diagnostics?: Diagnostic[];
  bindings?: Binding[];
  dump?: Partial<Record<Dump, string>>;
  hash?: string;
  cached?: boolean;
  usage?: { compile_ms: number; run_ms: number; memory_bytes: number };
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

/** The refusal of `args` that are neither blank nor a JSON array. */
export function refuseArgs(args: string): Answer | undefined {
  let cause = "";
  try {
    if (args.trim() === "" || Array.isArray(JSON.parse(args.trim()))) return undefined;
  } catch (error) {
    cause = ` (${(error as Error).message})`;
  }
  const advice = "Write args as a JSON array with one entry for each argument: [2.0, [1, 2, 3]]";
  return refusal("bad_request", advice + cause);
}

/** One line of JSON. The `args` must have passed refuseArgs. */
export function requestBody({ language, source, args, dump }: Request): string {
  const fields = JSON.stringify({
    source,
    language: language === "bagl" ? undefined : language,
    dump,
  });
  const array = args.trim().replace(/[\t\r\n]/g, " ");
  return array ? `${fields.slice(0, -1)},"args":${array}}` : fields;
}
