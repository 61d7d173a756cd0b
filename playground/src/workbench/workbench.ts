// The playground proper: one workspace, the tab's program in it, and the controls around them.
//
// Nothing here replaces a program's text. Whatever is to be shown, be it an example, a link, a file
// or a simplification, becomes an entry of the list, and the tab then opens that entry.
import type { Backend, Language, Program, Route, Span } from "../api";
import { byId, element, onClick } from "../dom";
import { chooseFiles } from "../files";
import { explain, toast } from "../notices";
import { addFile, addShared, isProgramFile } from "../programs/arrivals";
import { CurrentProgram, rememberedEntry } from "../programs/current";
import { findLibrary, librariesOf } from "../programs/imports";
import { addEntry, fileName, liveEntries, unsavedEntries, type Entry } from "../programs/list";
import { decodeFragment } from "../programs/share";
import { starter } from "../programs/starters";
import { Workspace } from "../workspace/workspace";
import { connectGallery } from "./gallery";
import { connectSharing, routeFor } from "./sharing";
import { Shelf } from "./shelf";
import { Status } from "./status";
import { Tabs } from "./tabs";

const IDLE_HINT = "Run the program to see its result here.";
const BLANK: Program = { language: "bagl", source: "", args: [] };

function latestEntry(language?: Language): Entry {
  const latest = liveEntries().find((entry) => !language || entry.language === language);
  return latest ?? addEntry("welcome", starter(language ?? "bagl"));
}

export class Workbench {
  private readonly name = byId<HTMLInputElement>("name");
  private readonly languages = byId<HTMLSelectElement>("language");
  private readonly current: CurrentProgram;
  private readonly workspace: Workspace;
  private readonly status: Status;
  private readonly tabs: Tabs;
  private readonly shelf: Shelf;

  constructor(private readonly backend: Backend) {
    const isFirstVisit = liveEntries().length === 0;
    this.current = new CurrentProgram(
      rememberedEntry() ?? latestEntry(backend.address ? undefined : "bagl"),
    );
    this.workspace = this.makeWorkspace();
    this.status = new Status(this.workspace);
    this.tabs = new Tabs(backend, this.workspace);
    this.shelf = new Shelf(this.current, {
      open: (entry) => this.open(entry),
      openBlank: () => this.openBlank(),
      takeFiles: (files) => this.takeFiles(files),
      listChanged: (deleted) => this.listChanged(deleted),
    });
    connectGallery(Boolean(backend.address), (name, program) => this.openNew(name, program));
    connectSharing(backend, this.workspace, this.current);
    this.connectControls();
    this.open(this.current.entry);
    if (isFirstVisit && !location.hash) this.run();
  }

  /** Adds a program to the list, opens it and runs it. */
  openNew(name: string, program: Program): void {
    this.open(addEntry(name, program));
    this.run(routeFor(program));
  }

  async openLink(fragment: string): Promise<void> {
    try {
      const shared = await decodeFragment(fragment);
      this.open(addShared(shared));
      this.run(routeFor(shared));
    } catch (error) {
      const message = `${explain(error)} The program in the editor is not the link's.`;
      this.tabs.select("result");
      this.workspace.runner.clear(element("p", { class: "failure", role: "alert" }, message));
      this.revealResult();
    }
  }

  /** Opens the files that are programs, and makes the others arguments. */
  async takeFiles(files: File[], target?: Element): Promise<void> {
    const added = [];
    for (const file of files.filter(isProgramFile))
      added.push(await addFile(file).catch((error) => toast(explain(error))));
    // Of a program that comes with its libraries, the program is the one that imports the most.
    const imports = ({ source }: Entry): number => Object.keys(librariesOf(source) ?? {}).length;
    const [main] = added
      .filter((entry) => entry !== undefined)
      .sort((a, b) => imports(b) - imports(a));
    if (main) this.open(main);
    const data = files.filter((file) => !isProgramFile(file));
    if (data.length === 0) return;
    if (this.current.entry.language === "uir") return toast("A .uir program takes no data.");
    await this.workspace.takeData(data, target);
  }

  private makeWorkspace(): Workspace {
    return new Workspace({
      backend: this.backend,
      label: "Program",
      numbered: true,
      elements: {
        editor: byId("editor"),
        args: byId("args"),
        output: byId("result"),
        stop: byId("stop"),
      },
      librariesOf: (source) => librariesOf(source, this.current.entry.bundle),
      onEdit: () => {
        this.current.edit(this.workspace.program);
        this.showName();
      },
      onArguments: () => this.tabs.argumentsChanged(),
      onRun: () => this.run(),
      onCheck: (answer) => {
        this.status.show(answer);
        if (answer) void this.tabs.refresh();
        else this.tabs.outdate();
      },
      onCursor: () => this.status.showLine(),
      openSimplified: (source) =>
        this.open(
          addEntry(`${this.current.entry.name} simplified`, { language: "uir", source, args: [] }),
        ),
      openLibrary: (path, span) => this.openLibrary(path, span),
    });
  }

  private connectControls(): void {
    onClick("run", () => this.run("run", true));
    onClick("simplify", () => this.run("simplify", true));
    onClick("format", () => this.workspace.format());
    onClick("add-data", () => chooseFiles(true, (files) => this.takeFiles(files)));
    this.languages.addEventListener("change", () =>
      this.open(latestEntry(this.languages.value as Language)),
    );
    this.name.addEventListener("change", () => {
      this.current.rename(this.name.value);
      this.name.value = this.current.entry.name;
      this.listChanged();
    });
    addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey) && !byId("workbench").hidden) this.run();
    });
    // The browser sends this when another tab has written to the list.
    addEventListener("storage", () => {
      this.listChanged();
      this.shelf.refresh();
    });
    addEventListener("beforeunload", (event) => {
      if (unsavedEntries().some(({ untouched }) => !untouched)) event.preventDefault();
    });
  }

  private open(entry: Entry): void {
    this.current.open(entry);
    const { language } = entry;
    this.languages.value = language;
    // The static copy cannot run .uir, but must offer the way back from a link to such a program.
    this.languages.hidden = !this.backend.address && language === "bagl";
    byId("simplify").hidden = language !== "uir";
    byId("format").hidden = byId("add-data").hidden = language !== "bagl";
    this.status.clear();
    this.workspace.load(this.current.entry, true, element("p", { class: "hint" }, IDLE_HINT));
    this.tabs.offer(language);
    this.name.value = this.current.entry.name;
    this.showName();
    // On a phone, the page may have been scrolled to the last program's result.
    scrollTo(0, 0);
  }

  private openBlank(): void {
    this.open(addEntry("untitled", BLANK));
    this.workspace.editor.focus();
  }

  private openLibrary(path: string, span: Span): void {
    if (path.startsWith("std/")) return toast(`That place is in ${path}, of the standard library.`);
    const library = findLibrary(path, this.current.entry.bundle);
    if (!library) return toast(`${path} is not one of your programs.`);
    this.open(library);
    this.workspace.editor.select(span);
    toast(`This is ${path}. Programs leads back to the one that imports it.`);
  }

  private listChanged(deleted?: Entry): void {
    if (deleted?.id === this.current.entry.id)
      return this.open(liveEntries()[0] ?? addEntry("untitled", BLANK));
    this.current.reconcile();
    this.workspace.refreshLibraries();
    this.showName();
  }

  private showName(): void {
    const { entry } = this.current;
    if (document.activeElement !== this.name) this.name.value = entry.name;
    document.title = `${entry.name} · Bagl playground`;
    // An example or a link that was never edited matters only while it is open.
    const unsaved = unsavedEntries().filter(({ id, untouched }) => !untouched || id === entry.id);
    byId("unsaved").hidden = unsaved.length === 0;
    byId("unsaved-names").textContent = unsaved.map(fileName).join(", ");
  }

  private run(route: Route = "run", reveal = false): void {
    this.tabs.select("result");
    void this.workspace.runner.run(route).then(() => reveal && this.revealResult());
  }

  /** On a phone the result is below the editor. */
  private revealResult(): void {
    byId("results").scrollIntoView({ block: "nearest" });
  }
}
