// The tabs beside the editor: the result, and the compiler's listings.
import { DUMPS, type Backend, type Dump, type Language } from "./api";
import { byId, element, fill } from "./dom";
import type { Editor } from "./editor";
import { failureView } from "./results/answer";
import { clip } from "./results/value";
import { rangesIn } from "./spans";

type Tab = "result" | Dump;
const TABS: Tab[] = ["result", ...DUMPS];

export class Tabs {
  private selected: Tab = "result";
  private loading?: AbortController;

  constructor(
    private readonly backend: Backend,
    private readonly editor: Editor,
  ) {
    for (const tab of TABS) byId(`tab-${tab}`).addEventListener("click", () => this.select(tab));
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
    byId("listing").hidden = selected === "result";
    byId("listing").setAttribute("aria-labelledby", `tab-${selected}`);
    fill(byId("listing"));
    void this.refresh();
  }

  /** Only Bagl has listings. */
  offer(language: Language): void {
    for (const dump of DUMPS) byId(`tab-${dump}`).hidden = language !== "bagl";
    if (language !== "bagl") this.select("result");
  }

  /** A listing is asked for apart from the run, which could not use the cache otherwise. */
  async refresh(): Promise<void> {
    this.loading?.abort();
    const dump = this.selected;
    if (dump === "result") return;
    const { signal } = (this.loading = new AbortController());
    const { language, source } = this.editor;
    const request = { language, source, args: "", dump: [dump] };
    const answer = await this.backend.ask("check", request, signal).catch(() => undefined);
    if (!answer || signal.aborted) return;
    const listing = answer.dump?.[dump];
    const failure =
      !answer.ok &&
      failureView(answer, {
        select: (span) => this.editor.select(rangesIn(source)(span)),
        retry: () => void this.refresh(),
      });
    fill(byId("listing"), failure, listing && element("pre", { class: "listing" }, clip(listing)));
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
