// The tabs beside the editor: the result, and the compiler's listings.
import type { Backend, Language, Listing } from "../api";
import { byId, element, fill, onClick } from "../dom";
import { libraryView } from "../results/answer";
import { failureView } from "../results/failure";
import { clip } from "../results/format";
import { retryIfPassing } from "../workspace/checker";
import { askAbout } from "../workspace/library";
import type { Workspace } from "../workspace/workspace";

type Tab = "result" | Listing;
const TABS: Tab[] = ["result", "ast", "types", "ir", "bytecode", "native"];

export class Tabs {
  private readonly panel = byId("listing");
  private selected: Tab = "result";
  private loading?: AbortController;

  constructor(
    private readonly backend: Backend,
    private readonly workspace: Workspace,
  ) {
    for (const tab of TABS) onClick(`tab-${tab}`, () => this.select(tab));
    byId("tabs").addEventListener("keydown", (event) => this.move(event));
    this.select("result");
  }

  select(selected: Tab): void {
    this.selected = selected;
    for (const tab of TABS) {
      byId(`tab-${tab}`).ariaSelected = String(tab === selected);
      byId(`tab-${tab}`).tabIndex = tab === selected ? 0 : -1;
    }
    byId("result").hidden = selected !== "result";
    this.panel.hidden = selected === "result";
    this.panel.setAttribute("aria-labelledby", `tab-${selected}`);
    fill(this.panel);
    void this.refresh();
  }

  /** Only Bagl has listings, and only the service has machine code. */
  offer(language: Language): void {
    for (const tab of TABS.slice(1))
      byId(`tab-${tab}`).hidden =
        language !== "bagl" || (tab === "native" && !this.backend.address);
    this.select("result");
  }

  /** Marks the listing as that of an earlier text. */
  outdate(): void {
    this.loading?.abort();
    this.panel.classList.toggle("stale", this.panel.hasChildNodes());
  }

  /** Machine code is made for the shapes of the arguments, so its listing follows them too. */
  argumentsChanged(): void {
    if (this.selected === "native") void this.refresh();
  }

  /** A listing is asked for apart from the run, which could not use the cache otherwise. */
  async refresh(): Promise<void> {
    this.outdate();
    const listing = this.selected;
    if (listing === "result") return;
    const { signal } = (this.loading = new AbortController());
    const { request, version } = this.workspace;
    const args = listing === "native" ? request.args : [];
    const answer = await ((args.length > 0 && this.workspace.refuseArguments()) ||
      askAbout(this.backend, "check", { ...request, args, dump: [listing] }, signal).catch(
        () => undefined,
      ));
    if (!answer || signal.aborted) return;
    retryIfPassing(answer, signal, () => this.refresh());
    const text = answer.dump?.[listing];
    const actions = this.workspace.actions(version, () => void this.refresh());
    // A listing that a half-written line cuts short keeps its height, and so the reader's place.
    const kept = !answer.ok && !text && this.panel.querySelector(".listing");
    if (kept) kept.classList.add("earlier");
    const { scrollTop, scrollLeft } = this.panel;
    fill(
      this.panel,
      answer.ok ? answer.isLibrary && libraryView() : failureView(answer, actions),
      text ? element("pre", { class: "listing" }, clip(text)) : (kept ?? undefined),
    );
    this.panel.classList.remove("stale");
    this.panel.scrollTo(scrollLeft, scrollTop);
  }

  private move(event: KeyboardEvent): void {
    const tabs = TABS.filter((tab) => !byId(`tab-${tab}`).hidden);
    const at = tabs.indexOf(this.selected);
    const targets: Record<string, number> = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      Home: 0,
      End: -1,
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    this.select(tabs.at(target % tabs.length)!);
    byId(`tab-${this.selected}`).focus();
  }
}
