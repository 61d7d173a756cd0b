// Bagl in a browser or in Node: the host of the module that module.c defines.
import { WASI } from "@bjorn3/browser_wasi_shim";
import { isInteger, isLosslessNumber, parse } from "lossless-json";
import { DUMPS, parseAnswer, refusal, refuseArgs } from "../src/api";
import type { Answer, Diagnostic, Dump } from "../src/api";
import { fixedDigits, scientificDigits } from "../src/results/format";

export interface Options {
  /** The text of a JSON array, read as the service reads `args`. */
  args?: string;
  dump?: Dump[];
  optimize?: boolean;
}

/** The service's answer, with its first diagnostic repeated as `error`. */
export type Result = Answer & { error?: Diagnostic };

export interface Bagl {
  run(source: string, options?: Options): Result;
  check(source: string, options?: Options): Result;
}

type Pointer = number;

interface Exports {
  memory: WebAssembly.Memory;
  allocate(size: number): Pointer;
  node(type: JsonType, integer: bigint, real: number, contents: Pointer, size: number): Pointer;
  answer(
    source: Pointer,
    size: number,
    args: Pointer,
    run: number,
    optimize: number,
    dumps: number,
  ): Pointer;
}

/** jansson's json_type. */
enum JsonType {
  Object,
  Array,
  String,
  Integer,
  Real,
  True,
  False,
  Null,
}

/** An argument that the service's JSON parser would refuse. */
class BadArgument extends Error {}

/** One instance of the module, for one request. */
class Instance {
  private readonly exports: Exports;
  private readonly encoder = new TextEncoder();

  constructor(module: WebAssembly.Module) {
    // Only the C library's failed assertions need WASI, so it is given no files.
    const wasi = new WASI([], [], [], { debug: false });
    const host = {
      now_ms: () => performance.now(),
      shortest_digits: (out: Pointer, value: number, scientific: number) =>
        this.encoder.encodeInto(
          (scientific ? scientificDigits : fixedDigits)(value),
          this.bytesAt(out),
        ).written,
    };
    const imports = { host, wasi_snapshot_preview1: wasi.wasiImport };
    this.exports = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
    wasi.initialize({ exports: this.exports });
  }

  answer(run: boolean, source: string, { args = "", dump = [], optimize = true }: Options): string {
    const tree = args.trim() ? this.tree(parse(args.trim())) : 0;
    const dumps = dump.reduce((bits, name) => bits | (1 << DUMPS.indexOf(name)), 0);
    const json = this.bytesAt(
      this.exports.answer(...this.text(source), tree, Number(run), Number(optimize), dumps),
    );
    return new TextDecoder().decode(json.subarray(0, json.indexOf(0)));
  }

  /** Valid until the next call into the module, which may move its memory. */
  private bytesAt(pointer: Pointer): Uint8Array {
    return new Uint8Array(this.exports.memory.buffer, pointer >>> 0);
  }

  private copy(bytes: Uint8Array): Pointer {
    const pointer = this.exports.allocate(bytes.length);
    this.bytesAt(pointer).set(bytes);
    return pointer;
  }

  private text(text: string): [Pointer, number] {
    const bytes = this.encoder.encode(text);
    return [this.copy(bytes), bytes.length];
  }

  private number(digits: string): Pointer {
    const integer = isInteger(digits) ? BigInt(digits) : undefined;
    const real = Number(integer ?? digits);
    if (!Number.isFinite(real) || (integer && integer !== BigInt.asIntN(64, integer)))
      throw new BadArgument(`${digits} is too large: write it as a float, such as 1e20 or "inf"`);
    const type = integer === undefined ? JsonType.Real : JsonType.Integer;
    return this.exports.node(type, integer ?? 0n, real, 0, 0);
  }

  private tree(json: unknown): Pointer {
    const node = (type: JsonType, contents = 0, size = 0): Pointer =>
      this.exports.node(type, 0n, 0, contents, size);
    if (json === null) return node(JsonType.Null);
    if (typeof json === "boolean") return node(json ? JsonType.True : JsonType.False);
    if (typeof json === "string") return node(JsonType.String, ...this.text(json));
    if (isLosslessNumber(json)) return this.number(json.value);
    if (!Array.isArray(json)) return node(JsonType.Object);
    const items = Uint32Array.from(json, (item) => this.tree(item));
    return node(JsonType.Array, this.copy(new Uint8Array(items.buffer)), items.length);
  }
}

function serve(module: WebAssembly.Module, run: boolean, source: string, options: Options): Result {
  const refused = refuseArgs(options.args ?? "");
  if (refused) return refused;
  try {
    const answer = parseAnswer(new Instance(module).answer(run, source, options));
    delete answer.hash; // it names a program in the service's cache, and there is none here
    return answer.ok ? answer : { ...answer, error: answer.diagnostics?.[0] };
  } catch (error) {
    if (error instanceof BadArgument) return refusal("bad_request", error.message);
    if (/call stack|recursion/.test(String(error)))
      return refusal(
        "bad_request",
        "The program or its args nest too deeply for this JavaScript engine's stack",
      );
    return refusal("internal_error", `WebAssembly stopped: ${String(error)}`);
  }
}

/** Takes the bytes of bagl.wasm. */
export async function load(bytes: BufferSource): Promise<Bagl> {
  const module = await WebAssembly.compile(bytes);
  return {
    run: (source, options = {}) => serve(module, true, source, options),
    check: (source, options = {}) => serve(module, false, source, options),
  };
}
