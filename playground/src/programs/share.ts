// Share links. A link must open forever: docs/playground.md fixes its format.
import type { Argument, Libraries, Request } from "../api";
import { isText } from "../backends/body";
import { joinArgs, splitArgs } from "../lists";
import { UserError } from "../notices";
import { loadData, storeData } from "./data";

/** The most that a link's JSON may take, since a short link can inflate to gigabytes. */
const MAX_BYTES = 1 << 20;
/** The most libraries, and the most arguments, that a link may bring. */
const MAX_ITEMS = 100;
/** Mail and chat programs change the case of a link, escape its `=`, and cut it short. */
const LINK = /^#v(\d+)(?:=|%3D)?(.*)$/is;

export interface Shared extends Request {
  name: string;
}

/** An argument in a link of version 2. */
type Packed = string | { name: string; base64: string };

export class TooLarge extends UserError {
  constructor() {
    super(`A share link holds at most 1 MB, with ${MAX_ITEMS} libraries and as many arguments.`);
  }
}

async function transform(
  bytes: Uint8Array<ArrayBuffer>,
  stream: GenericTransformStream,
): Promise<Uint8Array> {
  const reader = new Blob([bytes])
    .stream()
    .pipeThrough<Uint8Array<ArrayBuffer>>(stream)
    .getReader();
  const chunks = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > MAX_BYTES) {
      await reader.cancel();
      throw new TooLarge();
    }
    chunks.push(next.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

async function pack(argument: Argument): Promise<Packed> {
  if (isText(argument)) return argument;
  const bytes = await loadData(argument);
  if (bytes.length > MAX_BYTES) throw new TooLarge();
  return { name: argument.name, base64: toBase64(bytes) };
}

async function unpack(packed: Packed): Promise<Argument> {
  if (typeof packed === "string") return packed;
  return storeData(new File([fromBase64(packed.base64)], packed.name));
}

function limitItems(args: unknown[], files: Libraries = {}): void {
  if (Math.max(args.length, Object.keys(files).length) > MAX_ITEMS) throw new TooLarge();
}

export function isShareFragment(fragment: string): boolean {
  return LINK.test(fragment);
}

/** Returns the args as version 1 writes them, if they read back the same from that. */
function argsOfVersion1(args: Argument[]): string | undefined {
  if (!args.every(isText)) return undefined;
  const array = joinArgs(args);
  return splitArgs(array).length === args.length ? array : undefined;
}

/** Writes version 1 wherever that can hold the program, so that older playgrounds open it too. */
export async function encodeFragment(shared: Shared): Promise<string> {
  const { name, language, source, files } = shared;
  const array = files ? undefined : argsOfVersion1(shared.args);
  if (array === undefined) limitItems(shared.args, files);
  const args = array ?? (await Promise.all(shared.args.map(pack)));
  const json = new TextEncoder().encode(JSON.stringify({ language, source, args, name, files }));
  if (json.length > MAX_BYTES) throw new TooLarge();
  const base64 = toBase64(await transform(json, new CompressionStream("deflate")));
  const payload = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `#v${array === undefined ? 2 : 1}=${payload}`;
}

function text(member: unknown): string {
  if (typeof member !== "string") throw new TypeError("not a string");
  return member;
}

async function decode(version: 1 | 2, payload: string): Promise<Shared> {
  const bytes = fromBase64(decodeURIComponent(payload).replaceAll("-", "+").replaceAll("_", "/"));
  const json = new TextDecoder().decode(await transform(bytes, new DecompressionStream("deflate")));
  const members = JSON.parse(json) as Record<string, unknown>;
  const { language = "bagl" } = members;
  if (language !== "bagl" && language !== "uir")
    throw new UserError("This link is in a language that this playground does not have.");
  const name = typeof members.name === "string" ? members.name : "shared";
  const program = { name, language, source: text(members.source) } as const;
  if (version === 1) return { ...program, args: splitArgs(text(members.args ?? "")) };
  const { args = [], files = {} } = members as { args?: Packed[]; files?: Libraries };
  limitItems(args, files);
  Object.values(files).forEach(text);
  return { ...program, files, args: await Promise.all(args.map(unpack)) };
}

/** Rejects with a UserError that says why the link cannot be opened. */
export async function decodeFragment(fragment: string): Promise<Shared> {
  const [, digits, payload = ""] = LINK.exec(fragment) ?? [];
  const version = Number(digits);
  if (version !== 1 && version !== 2)
    throw new UserError("This link was made by a newer playground than this one.");
  try {
    return await decode(version, payload);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError("This link is damaged. Was part of it lost when it was copied?");
  }
}
