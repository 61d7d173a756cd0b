// Makes the manual's examples editable and runnable. Their text is already in the page.
import type { Argument, Backend, Program } from "../api";
import { button, element, fill } from "../dom";
import { librariesOf } from "../programs/imports";
import { Workspace } from "../workspace/workspace";

export class Examples {
  private readonly workspaces = new WeakMap<Element, Workspace>();

  constructor(
    private readonly backend: Backend,
    private readonly openInPlayground: (name: string, program: Program) => void,
  ) {}

  /** Does nothing to a page that it has seen before. */
  enliven(page: HTMLElement): void {
    page.querySelectorAll<HTMLElement>(".example:has(> pre)").forEach((example, index) => {
      this.workspaces.set(example, this.workspaceIn(example, `example ${index + 1}`));
    });
  }

  /** Returns the workspace of the example that `target` is in. */
  around(target: Element): Workspace | undefined {
    return this.workspaces.get(target.closest(".example") ?? target);
  }

  private workspaceIn(example: HTMLElement, label: string): Workspace {
    const source = example.textContent;
    const { name = "example", args = "[]" } = example.dataset;
    const elements = {
      editor: element("div"),
      args: element("div", { class: "arguments" }),
      output: element("div", { class: "output", tabindex: -1 }),
      stop: element(
        "button",
        { type: "button", class: "quiet stop", "aria-label": `Stop ${label}` },
        "Stop",
      ),
    };
    const run = (): void => void workspace.runner.run();
    const open = (): void => this.openInPlayground(name, workspace.program);
    const controls = element(
      "div",
      { class: "controls" },
      elements.stop,
      button(
        { class: "quiet", "aria-label": `Open in playground: ${label}` },
        open,
        "Open in playground",
      ),
      button({ "aria-label": `Run ${label}` }, run, "Run"),
    );
    fill(example, elements.editor, elements.args, controls, elements.output);
    const workspace = new Workspace({
      backend: this.backend,
      label,
      elements,
      librariesOf,
      onRun: run,
    });
    const values = JSON.parse(args) as Argument[];
    // Boxes need a check for their labels. Other examples are not checked until they are used.
    workspace.load({ language: "bagl", source, args: values }, values.length > 0);
    return workspace;
  }
}
