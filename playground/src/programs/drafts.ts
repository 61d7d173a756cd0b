// Moves into the list the drafts that the first release stored, one for each language.
import type { Language } from "../api";
import { splitArgs } from "../lists";
import { browserStore, newId } from "../storage";
import { named, saveEntry } from "./list";

function adopt(language: Language, changed: number): void {
  const keys = [`source.${language}`, ...(language === "bagl" ? ["args"] : [])];
  const values = keys.map((key) => browserStore.read(key));
  const [source, args = ""] = values;
  if (source === undefined) return;
  // The old keys go first, since the store may have no room for a large draft twice over.
  for (const key of keys) browserStore.remove(key);
  const entry = { id: newId(), name: "draft", language, source, args: splitArgs(args), changed };
  if (saveEntry(named(entry, entry.name))) return;
  keys.forEach((key, index) => browserStore.write(key, values[index] ?? ""));
}

/** The draft that was last on the screen becomes the latest program, so that it opens again. */
export function adoptDrafts(): void {
  const last = browserStore.read("language") ?? "bagl";
  const now = Date.now();
  for (const language of ["bagl", "uir"] as const) adopt(language, now - Number(language !== last));
  browserStore.remove("language");
}
