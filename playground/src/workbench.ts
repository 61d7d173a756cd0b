// The playground proper: the editor with its controls, and the results beside it.
import {
  hasAssertion,
  refuseArgs,
  type Answer,
  type Backend,
  type Language,
  type Program,
  type Route,
} from "./api";
import { button, byId, element, fill, onClick } from "./dom";
import { Editor } from "./editor";
import { copy, toast } from "./notices";
import { diagnosticsView, headline } from "./results/answer";
import { typeLabel } from "./results/value";
import { Runner } from "./runner";
import { curlCommand, decodeFragment, encodeFragment, isShareFragment, LinkError } from "./share";
import { rangesIn } from "./spans";
import { starter } from "./starters";
import { loadDraft, saveDraft, token } from "./storage";
import { Tabs } from "./tabs";

const IDLE_HINT = "Run the program to see its result here.";

function explain(error: unknown): string {
  if (error instanceof LinkError) return error.message;
  throw error;
}

/** To run a .uir program that asserts nothing would show nothing. */
function routeFor({ language, source }: Program): Route {
  return language === "uir" && !hasAssertion(source) ? "simplify" : "run";
}

export class Workbench {
  private readonly args = byId<HTMLInputElement>("args");
  private readonly languages = byId<HTMLSelectElement>("language");
  private readonly editor: Editor;
  private readonly runner: Runner;
  private readonly tabs: Tabs;
  private lastCheck?: Answer;
  /** While a program is being put in place, which is not the user's edit. */
  private showing = false;
  private warnedOfStorage = false;

  constructor(private readonly backend: Backend) {
    this.editor = new Editor(byId("editor"), {
      backend,
      label: "Program",
      source: (loadDraft("bagl") ?? starter("bagl")).source,
      numbered: true,
      onRun: () => this.run(),
      onArgs: (args) => (this.args.value = args),
      onChange: () => this.edited(),
      onCheck: (answer) => this.checked(answer),
      onCursor: () => this.showStatus(),
    });
    this.runner = new Runner(backend, this.editor, byId("result"), byId("stop"));
    this.tabs = new Tabs(backend, this.editor);
    this.connectControls();
    this.fillGallery();
    const draft = loadDraft(backend.address ? undefined : "bagl");
    this.show(draft ?? starter("bagl"));
    if (!draft && !location.hash) void this.runner.run(this.program);
  }

  /** Replaces the draft, and runs it. */
  open(program: Program): void {
    this.show(program);
    this.edited();
    this.run(routeFor(program));
  }

  /** The draft is left as it is until the linked program is edited. */
  async openLink(fragment: string): Promise<void> {
    try {
      const program = await decodeFragment(fragment);
      this.show(program);
      this.run(routeFor(program));
    } catch (error) {
      this.runner.clear("");
      fill(byId("result"), element("p", { class: "failure", role: "alert" }, explain(error)));
    }
  }

  private get program(): Program {
    return { language: this.editor.language, source: this.editor.source, args: this.args.value };
  }

  private connectControls(): void {
    onClick("run", () => this.run("run", true));
    onClick("simplify", () => this.run("simplify", true));
    onClick("stop", () => this.runner.stop());
    onClick("share", () => this.share());
    onClick("curl", () => this.copyCurl());
    byId("curl").hidden = this.languages.hidden = !this.backend.address;
    this.args.addEventListener("input", () => this.edited());
    this.languages.addEventListener("change", () => {
      const language = this.languages.value as Language;
      this.show(loadDraft(language) ?? starter(language));
      this.edited();
    });
    addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
      const asks = key === "Enter" && (ctrlKey || metaKey || target === this.args);
      if (asks && !byId("workbench").hidden) this.run();
    });
  }

  private fillGallery(): void {
    const dialog = byId<HTMLDialogElement>("gallery");
    const examples = GALLERY.filter(
      ({ program }) => this.backend.address || program.language === "bagl",
    );
    const cards = examples.map(({ title, summary, program }) => {
      const choose = (): void => {
        dialog.close();
        this.open(program);
      };
      return element(
        "li",
        {},
        button({}, choose, element("b", {}, title), element("span", {}, summary)),
      );
    });
    fill(byId("cards"), ...cards);
    onClick("examples", () => dialog.showModal());
  }

  private show({ language, source, args }: Program): void {
    this.showing = true;
    // By way of that language's draft, so that undo leads back to it.
    if (language !== this.editor.language) {
      const draft = loadDraft(language) ?? { source, args };
      this.editor.restart(draft.source, language);
      this.args.value = draft.args;
    }
    this.editor.replace(source, { before: this.args.value, after: args });
    this.showing = false;
    this.languages.value = language;
    byId("simplify").hidden = language !== "uir";
    byId("args-row").hidden = language !== "bagl";
    this.tabs.offer(language);
    this.runner.clear(IDLE_HINT);
  }

  private edited(): void {
    if (this.showing) return;
    this.runner.outdate();
    // The address must not go on naming another program, which a reload would bring back.
    if (isShareFragment(location.hash))
      history.replaceState(null, "", location.href.replace(/#.*/, ""));
    if (saveDraft(this.program) || this.warnedOfStorage) return;
    this.warnedOfStorage = true;
    toast("This browser will not store the program, so a reload will lose it.");
  }

  /** On a phone the result is below the editor, and `reveal` scrolls to it. */
  private run(route: Route = "run", reveal = false): void {
    this.tabs.select("result");
    void this.runner.run(this.program, route).then(() => {
      if (reveal) byId("results").scrollIntoView({ block: "nearest" });
    });
  }

  private checked(answer: Answer): void {
    const rangeOf = rangesIn(this.editor.source);
    const problems = answer.diagnostics ?? [];
    fill(
      byId("problems"),
      problems.length > 0 &&
        diagnosticsView(problems, { select: (span) => this.editor.select(rangeOf(span)) }),
    );
    this.lastCheck = answer;
    this.showStatus();
    void this.tabs.refresh();
  }

  /** The type of the name at the cursor is here too, for those who cannot point. */
  private showStatus(): void {
    if (!this.lastCheck) return;
    const { ok, type, diagnostics } = this.lastCheck;
    const binding = this.editor.bindingAtCursor();
    const count = diagnostics?.length;
    const problems = count
      ? `${count} ${count === 1 ? "error" : "errors"}`
      : `Not checked. ${headline(this.lastCheck)}`;
    const typed = binding ?? (ok && type ? { name: "program", type } : undefined);
    const status = element(
      "p",
      {},
      element("span", { class: ok ? "good" : "bad" }, ok ? "No errors" : problems),
      typed && element("span", { class: "typed" }, `${typed.name}: `, typeLabel(typed.type)),
    );
    // A screen reader reads out every change, so the cursor must not make needless ones.
    if (status.textContent !== byId("status").textContent)
      fill(byId("status"), ...status.childNodes);
  }

  private async share(): Promise<void> {
    try {
      history.replaceState(null, "", await encodeFragment(this.program));
      await copy(location.href, "Link copied. The whole program is in it.");
    } catch (error) {
      toast(explain(error));
    }
  }

  private async copyCurl(): Promise<void> {
    const address = this.backend.address?.(routeFor(this.program));
    const refused = refuseArgs(this.program.args);
    if (!address || refused) return toast(refused?.message ?? "");
    const done = token.read() ? "Command copied. It holds your access token." : "Command copied.";
    await copy(curlCommand(address, this.program, token.read()), done);
  }
}
