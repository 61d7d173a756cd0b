// Share links and curl commands. A link must open forever: docs/playground.md fixes its format.
import { requestBody, type Program } from "./api";

/** The most that a link's JSON may take, since a short link can inflate to gigabytes. */
const MAX_BYTES = 1 << 20;
const LINK = /^#v(\d+)=(.*)$/s;

/** Its message is for the user. */
export class LinkError extends Error {}

const tooLarge = (): LinkError => new LinkError("A share link holds a program of at most 1 MB.");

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
      throw tooLarge();
    }
    chunks.push(next.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

export function isShareFragment(fragment: string): boolean {
  return LINK.test(fragment);
}

export async function encodeFragment({ language, source, args }: Program): Promise<string> {
  const json = new TextEncoder().encode(JSON.stringify({ language, source, args }));
  if (json.length > MAX_BYTES) throw tooLarge();
  const bytes = await transform(json, new CompressionStream("deflate"));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v1=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

async function decodeVersion1(payload: string): Promise<Program> {
  const binary = atob(decodeURIComponent(payload).replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
  const json = new TextDecoder().decode(await transform(bytes, new DecompressionStream("deflate")));
  const { language = "bagl", source, args = "" } = JSON.parse(json) as Record<string, unknown>;
  if (typeof source !== "string" || typeof args !== "string") throw new TypeError("not a program");
  if (language !== "bagl" && language !== "uir")
    throw new LinkError("This link is in a language that this playground does not have.");
  return { language, source, args };
}

export async function decodeFragment(fragment: string): Promise<Program> {
  const [, version, payload = ""] = LINK.exec(fragment) ?? [];
  if (version !== "1")
    throw new LinkError("This link was made by a newer playground than this one.");
  try {
    return await decodeVersion1(payload);
  } catch (error) {
    if (error instanceof LinkError) throw error;
    throw new LinkError("This link is damaged. Was part of it lost when it was copied?");
  }
}

function shellQuote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The shell leaves a quoted here-document alone, and does not limit its size as an argument's. */
export function curlCommand(address: URL, program: Program, token?: string): string {
  const authorization = token ? ` -H ${shellQuote(`Authorization: Bearer ${token}`)}` : "";
  const command = `curl -sS ${shellQuote(address.href)}${authorization} --data-binary @-`;
  return `${command} <<'JSON'\n${requestBody(program)}\nJSON\n`;
}
