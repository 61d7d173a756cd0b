// Programs that come from outside the page, by a link or as a file, as new entries of the list.
import { toast, UserError } from "../notices";
import { newId } from "../storage";
import { librariesOf } from "./imports";
import { addEntry, fileName, liveEntries, sameProgram, type Entry } from "./list";
import type { Shared } from "./share";

/** The browser has room for about five million characters in all. */
const MAX_SOURCE_MB = 2;

export function isProgramFile({ name }: File): boolean {
  return /\.(?:bagl|uir)(?:\.txt)?$/i.test(name);
}

export async function addFile(file: File): Promise<Entry> {
  if (file.size > MAX_SOURCE_MB << 20)
    throw new UserError(
      `${file.name} is larger than the ${MAX_SOURCE_MB} MB that a program may be.`,
    );
  let source;
  try {
    source = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw new UserError(`${file.name} cannot be read as text. Save it as UTF-8.`);
  }
  const name = file.name.replace(/\.txt$/i, "");
  const language = /\.uir$/i.test(name) ? "uir" : "bagl";
  const entry = addEntry(name, { language, source, args: [] });
  const isOlder = (other: Entry): boolean => other.id !== entry.id && fileName(other) === name;
  if (language === "bagl" && fileName(entry) !== name && liveEntries().some(isOlder))
    toast(`Opened as ${fileName(entry)}. An import of ${name} still gets the one that you had.`);
  return entry;
}

/**
 * A link's libraries join the list in a bundle with its program. So the program imports those, and
 * not the user's own of the same names, and the user's programs go on importing theirs.
 */
export function addShared(shared: Shared): Entry {
  const { name, files = {} } = shared;
  if (Object.keys(files).length === 0) return addEntry(name, shared);
  const isSame = (entry: Entry): boolean =>
    sameProgram(entry, shared) &&
    JSON.stringify(librariesOf(entry.source, entry.bundle)) === JSON.stringify(files);
  const twin = liveEntries().find((entry) => entry.untouched && isSame(entry));
  if (twin) return twin;
  const bundle = newId();
  for (const [path, source] of Object.entries(files))
    addEntry(path, { language: "bagl", source, args: [] }, bundle);
  return addEntry(name, shared, bundle);
}
