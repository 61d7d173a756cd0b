// Finds what a program imports among the user's other programs.
import type { Libraries } from "../api";
import { fileName, liveEntries, type Entry } from "./list";
import { importsOf } from "./outline";

/** Returns the program that `path` names: the one of the same bundle, or else the user's own. */
export function findLibrary(path: string, bundle?: string): Entry | undefined {
  const matches = liveEntries().filter(
    (entry) => entry.language === "bagl" && (fileName(entry) === path || entry.name === path),
  );
  return (
    matches.find((entry) => entry.bundle === bundle) ??
    matches.find((entry) => !entry.bundle) ??
    matches[0]
  );
}

/** Returns what `source` imports, directly or not. The compiler reports the names that are missing. */
export function librariesOf(source: string, bundle?: string): Libraries | undefined {
  const found = new Map<string, string>();
  // A set's loop also visits what is added during it, and visits each path once.
  const paths = new Set(importsOf(source));
  for (const path of paths) {
    const library = !path.startsWith("std/") && findLibrary(path, bundle);
    if (!library) continue;
    found.set(path, library.source);
    for (const next of importsOf(library.source)) paths.add(next);
  }
  return found.size > 0 ? Object.fromEntries(found) : undefined;
}
