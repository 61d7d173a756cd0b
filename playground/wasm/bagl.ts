// Bagl in a browser or in Node: the host of the module that module.c defines.
import { WASI } from "@bjorn3/browser_wasi_shim";
import { parseAnswer, refusal } from "../src/api";
import type { Answer, Diagnostic, Dump } from "../src/api";
import { fixedDigits, scientificDigits } from "../src/results/format";

/** One argument as a file: `.npy` by its bytes, CSV by its name, and otherwise JSON. */
export interface Part {
  name?: string;
  bytes: Uint8Array;
}

export interface Options {
  /** The text of a JSON array, read as the service reads `args`. */
  args?: string;
  /** The arguments one by one, instead of `args`. */
  parts?: Part[];
  /** The text of a JSON array of `args` arrays, instead of `args`. */
  cases?: string;
  /** The source of each library, by its name. */
  files?: Record<string, string>;
  dump?: Dump[];
  optimize?: boolean;
  expect_type?: string;
  tensors?: "json" | "binary";
}

/** The service's answer, with its first diagnostic repeated as `error`. */
export type Result = Answer & { error?: Diagnostic };

export interface Bagl {
  run(source: string, options?: Options): Result;
  check(source: string, options?: Options): Result;
  format(source: string): Result;
}

type Pointer = number;
type Bytes = [Pointer, size: number];

/** As in api/request.h. */
enum Action {
  Run = 0,
  Check = 1,
  Format = 4,
}

interface Exports {
  memory: WebAssembly.Memory;
  allocate(size: number): Pointer;
  add_part(...nameFilenameAndContents: [...Bytes, ...Bytes, ...Bytes]): void;
  answer(action: Action): Pointer;
}

/** One instance of the module, for one request. */
class Instance {
  private readonly exports: Exports;
  private readonly encoder = new TextEncoder();
  private readonly decoder = new TextDecoder();

  constructor(module: WebAssembly.Module) {
    // The module needs WASI only for its clock and for failed assertions, so it is given no files.
    const wasi = new WASI([], [], [], { debug: false });
    const host = {
      shortest_digits: (out: Pointer, value: number, scientific: number) =>
        this.write(out, (scientific ? scientificDigits : fixedDigits)(value)),
      base64_encode: (out: Pointer, from: Pointer, size: number) => {
        const characters = Array.from(this.bytesAt(from, size), (c) => String.fromCharCode(c));
        return this.write(out, btoa(characters.join("")));
      },
      base64_decode: (out: Pointer, from: Pointer, size: number) => {
        try {
          const characters = atob(this.decoder.decode(this.bytesAt(from, size)));
          this.bytesAt(out).set(Uint8Array.from(characters, (c) => c.charCodeAt(0)));
          return characters.length;
        } catch {
          return -1;
        }
      },
    };
    const imports = { host, wasi_snapshot_preview1: wasi.wasiImport };
    this.exports = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
    wasi.initialize({ exports: this.exports });
  }

  /** Hands the request over as the form that the service would get. */
  answer(action: Action, source: string, options: Options): string {
    const fields = {
      args: options.args?.trim(),
      cases: options.cases?.trim(),
      dump: options.dump?.join(","),
      optimize: options.optimize?.toString(),
      expect_type: options.expect_type,
      tensors: options.tensors,
    };
    this.addPart("source", "", source);
    for (const [name, text] of Object.entries(fields)) if (text) this.addPart(name, "", text);
    for (const [name, text] of Object.entries(options.files ?? {}))
      this.addPart("file", name, text);
    for (const { name = "", bytes } of options.parts ?? []) this.addPart("arg", name, bytes);
    const json = this.bytesAt(this.exports.answer(action));
    return this.decoder.decode(json.subarray(0, json.indexOf(0)));
  }

  /** Valid until the next call into the module, which may move its memory. */
  private bytesAt(pointer: Pointer, size?: number): Uint8Array {
    return new Uint8Array(this.exports.memory.buffer, pointer >>> 0, size);
  }

  private write(out: Pointer, text: string): number {
    const bytes = this.encoder.encode(text);
    this.bytesAt(out).set(bytes);
    return bytes.length;
  }

  private copy(contents: string | Uint8Array): Bytes {
    const bytes = typeof contents === "string" ? this.encoder.encode(contents) : contents;
    const pointer = this.exports.allocate(bytes.length);
    this.bytesAt(pointer).set(bytes);
    return [pointer, bytes.length];
  }

  private addPart(name: string, filename: string, contents: string | Uint8Array): void {
    this.exports.add_part(...this.copy(name), ...this.copy(filename), ...this.copy(contents));
  }
}

function serve(
  module: WebAssembly.Module,
  action: Action,
  source: string,
  options: Options,
): Result {
  try {
    const answer = parseAnswer(new Instance(module).answer(action, source, options));
    delete answer.hash; // it names a program in the service's cache, and there is none here
    return answer.ok ? answer : { ...answer, error: answer.diagnostics?.[0] };
  } catch (error) {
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
    run: (source, options = {}) => serve(module, Action.Run, source, options),
    check: (source, options = {}) => serve(module, Action.Check, source, options),
    format: (source) => serve(module, Action.Format, source, {}),
  };
}
