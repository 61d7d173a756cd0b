// The dialog that lists the user's programs, and those that were deleted lately.
import { button, byId, element, fill, onClick } from "../dom";
import { chooseFiles, download } from "../files";
import { announce } from "../notices";
import type { CurrentProgram } from "../programs/current";
import { allEntries, DELETED_KEPT_DAYS, deleteEntry, eraseDeleted } from "../programs/list";
import {
  fileName,
  findEntry,
  restoreEntry,
  saveEntry,
  unsavedEntries,
  type Entry,
} from "../programs/list";

export interface ShelfActions {
  open(entry: Entry): void;
  openBlank(): void;
  takeFiles(files: File[]): unknown;
  /** A program has been deleted, restored or erased. */
  listChanged(deleted?: Entry): void;
}

function timeView(milliseconds: number): HTMLElement {
  const date = new Date(milliseconds);
  const text = date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return element("time", { datetime: date.toISOString() }, text);
}

function makeRoom(): void {
  eraseDeleted(0);
  for (const entry of unsavedEntries()) saveEntry(entry);
}

export class Shelf {
  private readonly dialog = byId<HTMLDialogElement>("shelf");

  constructor(
    private readonly current: CurrentProgram,
    private readonly actions: ShelfActions,
  ) {
    onClick("programs", () => {
      this.dialog.showModal();
      this.refresh();
    });
    onClick("new", () => {
      this.dialog.close();
      actions.openBlank();
    });
    onClick("open-file", () =>
      chooseFiles(true, (files) => {
        this.dialog.close();
        actions.takeFiles(files);
      }),
    );
    onClick("erase", () => this.change(makeRoom));
    byId("kept-days").textContent = String(DELETED_KEPT_DAYS);
  }

  /** The focus stays with the program that had it, in whichever of the two lists that now is. */
  refresh(): void {
    if (!this.dialog.open) return;
    const focused = document.activeElement?.closest<HTMLElement>("[data-id]")?.dataset.id;
    const entries = allEntries();
    const deleted = entries
      .filter((entry) => entry.deleted)
      .sort((a, b) => b.deleted! - a.deleted!);
    fill(
      byId("kept"),
      ...entries.filter((entry) => !entry.deleted).map((entry) => this.row(entry)),
    );
    fill(byId("deleted"), ...deleted.map((entry) => this.deletedRow(entry)));
    byId("bin").hidden = deleted.length === 0;
    byId("erase").hidden = unsavedEntries().length === 0;
    if (focused)
      this.dialog.querySelector<HTMLElement>(`[data-id="${CSS.escape(focused)}"] button`)?.focus();
  }

  private change(act: () => void, deleted?: Entry): void {
    act();
    this.actions.listChanged(deleted);
    this.refresh();
  }

  private row(entry: Entry): HTMLElement {
    const file = fileName(entry);
    // Another tab may have changed the program since this row was made.
    const latest = (): Entry => findEntry(entry.id) ?? entry;
    const open = (): void => {
      this.dialog.close();
      this.actions.open(latest());
    };
    const remove = (): void => {
      this.change(() => deleteEntry(latest()), entry);
      announce(`Deleted ${file}. Restore brings it back.`);
    };
    const opener = button(
      { class: "open" },
      open,
      element("b", {}, file),
      entry.bundle && element("span", {}, "from a link"),
      timeView(entry.changed),
    );
    if (entry.id === this.current.entry.id) opener.ariaCurrent = "true";
    const save = (): void => download(file, latest().source);
    return element(
      "li",
      { "data-id": entry.id },
      opener,
      button({ class: "quiet", "aria-label": `Download ${file}` }, save, "Download"),
      button({ class: "quiet", "aria-label": `Delete ${file}` }, remove, "Delete"),
    );
  }

  private deletedRow(entry: Entry): HTMLElement {
    const file = fileName(entry);
    const restore = (): void => this.change(() => restoreEntry(findEntry(entry.id) ?? entry));
    return element(
      "li",
      { "data-id": entry.id },
      element("span", { class: "open" }, element("b", {}, file), timeView(entry.deleted!)),
      button({ "aria-label": `Restore ${file}` }, restore, "Restore"),
    );
  }
}
