// The user's programs, which all tabs share.
//
// Each program has a key of its own in local storage, so two tabs that save different programs
// never write the same key. Local storage is used because it writes at once: a tab that closes
// right after a keystroke has already saved it. current.ts deals with two tabs on one program.
import type { Program } from "../api";
import { browserStore, newId } from "../storage";

const KEY = "program.";
export const DELETED_KEPT_DAYS = 30;
export const MAX_NAME_LENGTH = 120;

/** This is a stored format: later releases must read what this one wrote. */
export interface Entry extends Program {
  id: string;
  /** Without an extension. No two programs of one language and bundle have the same name. */
  name: string;
  /** When it was added or last edited, in milliseconds since 1970. */
  changed: number;
  /** It is still exactly the example, link or file that it came from. */
  untouched?: boolean;
  /** Shared by a linked program and the libraries that came with it, which it imports first. */
  bundle?: string;
  /** When it was deleted. It can be restored for DELETED_KEPT_DAYS. */
  deleted?: number;
}

export function fileName({ name, language }: Entry): string {
  return `${name}.${language}`;
}

export function sameProgram(one: Program, other: Program): boolean {
  return (
    one.language === other.language &&
    one.source === other.source &&
    JSON.stringify(one.args) === JSON.stringify(other.args)
  );
}

export function parseEntry(json: string | undefined): Entry | undefined {
  try {
    const entry = JSON.parse(json ?? "") as Entry;
    return typeof entry.source === "string" && Array.isArray(entry.args) ? entry : undefined;
  } catch {
    return undefined;
  }
}

export function findEntry(id: string): Entry | undefined {
  return parseEntry(browserStore.read(KEY + id));
}

function entriesAt(keys: string[]): Entry[] {
  return keys.flatMap((key) => (key.startsWith(KEY) && parseEntry(browserStore.read(key))) || []);
}

/** Returns every program, deleted ones too, the most recently changed first. */
export function allEntries(): Entry[] {
  return entriesAt(browserStore.keys()).sort((one, other) => other.changed - one.changed);
}

export function liveEntries(): Entry[] {
  return allEntries().filter(({ deleted }) => !deleted);
}

/** Returns false if the browser would not store it, so that it lasts only as long as the page. */
export function saveEntry(entry: Entry): boolean {
  return browserStore.write(KEY + entry.id, JSON.stringify(entry));
}

/** Returns the programs whose latest text the browser would not store. */
export function unsavedEntries(): Entry[] {
  return entriesAt(browserStore.refusedKeys()).filter(({ deleted }) => !deleted);
}

/** Returns the entry under the name `wanted`, with a number after it if that name is taken. */
export function named(entry: Entry, wanted: string): Entry {
  const rivals = liveEntries().filter(
    ({ id, language, bundle }) =>
      id !== entry.id && language === entry.language && bundle === entry.bundle,
  );
  const taken = new Set(rivals.map(({ name }) => name));
  const stem =
    wanted
      .trim()
      .replace(/\.(?:bagl|uir)$/i, "")
      .slice(0, MAX_NAME_LENGTH) || "untitled";
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem} ${number}`;
  return { ...entry, name };
}

/** Adds a program to the list. Opening one example twice gives one entry, until that is edited. */
export function addEntry(name: string, program: Program, bundle?: string): Entry {
  const { language, args } = program;
  // The editor would change the line ends, which must not count as the user's edit.
  const source = program.source.replace(/\r\n?/g, "\n");
  const fresh = { id: newId(), name, language, source, args, bundle, changed: Date.now() };
  const twin = liveEntries().find(
    (other) =>
      other.untouched &&
      other.bundle === bundle &&
      sameProgram(other, fresh) &&
      other.name === named(other, name).name,
  );
  const entry = twin ? { ...twin, changed: fresh.changed } : named(fresh, name);
  entry.untouched = true;
  saveEntry(entry);
  return entry;
}

export function deleteEntry(entry: Entry): void {
  saveEntry({ ...entry, deleted: Date.now() });
}

export function restoreEntry(entry: Entry): void {
  saveEntry(named({ ...entry, deleted: undefined }, entry.name));
}

/** Frees the room of the programs that were deleted more than `days` ago. */
export function eraseDeleted(days: number): void {
  const limit = Date.now() - days * 24 * 60 * 60 * 1000;
  for (const { id, deleted } of allEntries())
    if (deleted && deleted <= limit) browserStore.remove(KEY + id);
}
