// The program that this tab has open.
//
// One rule keeps work from being lost: a tab's text changes only through that tab, and a tab only
// overwrites a stored text that is the same as its own. Say that tabs A and B both show "fit", and
// the user types in B. B saves "fit". A then finds that the stored "fit" is no longer what it
// shows, and saves its own text as "fit 2". The tab's store holds a copy of its program, so A can
// also find this out after a reload, or after a phone has put it to sleep.
import type { Program } from "../api";
import { toast } from "../notices";
import { newId, tabStore } from "../storage";
import { findEntry, named, parseEntry, sameProgram, saveEntry, type Entry } from "./list";

const KEY = "program";

/** Returns the program that this tab had open before it was reloaded. */
export function rememberedEntry(): Entry | undefined {
  return parseEntry(tabStore.read(KEY));
}

export class CurrentProgram {
  constructor(public entry: Entry) {
    this.open(entry);
  }

  open(entry: Entry): void {
    this.entry = entry;
    this.reconcile();
    this.save(this.entry);
  }

  edit(program: Program): void {
    if (sameProgram(program, this.entry)) return;
    this.reconcile();
    const edited = { ...this.entry, ...program, changed: Date.now(), untouched: undefined };
    // To edit a program that another tab has deleted brings it back.
    this.save(edited.deleted ? named({ ...edited, deleted: undefined }, edited.name) : edited);
  }

  rename(name: string): void {
    this.reconcile();
    this.save(named({ ...this.entry, untouched: undefined }, name));
  }

  /** Takes note of what other tabs have done to this program. */
  reconcile(): void {
    const stored = findEntry(this.entry.id);
    if (!stored) return;
    if (sameProgram(stored, this.entry)) {
      this.entry = stored;
      return;
    }
    this.save(named({ ...this.entry, id: newId(), deleted: undefined }, this.entry.name));
    toast(`Another tab changed “${stored.name}”. This tab keeps its own as “${this.entry.name}”.`);
  }

  private save(entry: Entry): void {
    this.entry = entry;
    saveEntry(entry);
    // A copy that is out of date would be taken for this tab's text after a reload.
    if (!tabStore.write(KEY, JSON.stringify(entry))) tabStore.remove(KEY);
  }
}
