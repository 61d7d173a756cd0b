// The entry of bagl.mjs, which holds the module's bytes, so that one import works anywhere.
import bytes from "bagl.wasm";
import { load } from "./bagl";

export const bagl = await load(bytes);
