// What tools/build.ts supplies.

interface Example {
  /** Of its file, without the extension. */
  name: string;
  title: string;
  summary: string;
  program: import("./api").Program;
}

declare const GALLERY: Example[];
declare const BUILTINS: import("./programs/outline").Definition[];
/** What each file of the standard library defines, by the path that imports it. */
declare const STANDARD_LIBRARY: Record<string, import("./programs/outline").Definition[]>;

declare module "bagl.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
