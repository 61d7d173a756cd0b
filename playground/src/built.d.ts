// What tools/build.ts supplies.

interface Example {
  title: string;
  summary: string;
  program: import("./api").Program;
}

declare const GALLERY: Example[];
declare const BUILTINS: string[];

declare module "bagl.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
