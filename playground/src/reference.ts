// Makes the reference's examples editable and runnable. Its text is already in the page.
import type { Backend } from "./api";
import { button, element, fill } from "./dom";
import { Editor } from "./editor";
import { Runner } from "./runner";
import type { Workbench } from "./workbench";

function enliven(
  example: HTMLElement,
  label: string,
  backend: Backend,
  workbench: Workbench,
): void {
  const host = element("div");
  const output = element("div", { class: "output" });
  const args = element("input", { value: example.dataset.args ?? "", spellcheck: "false" });
  const source = example.textContent;
  const program = () =>
    ({ language: editor.language, source: editor.source, args: args.value }) as const;
  const run = (): void => void runner.run(program());
  const open = (): void => {
    location.hash = "";
    workbench.open(program());
  };
  const stop = button(
    { class: "quiet stop", "aria-label": `Stop ${label}` },
    () => runner.stop(),
    "Stop",
  );
  const controls = element(
    "div",
    { class: "controls" },
    args.value !== "" && element("label", { class: "args" }, "args", args),
    stop,
    button(
      { class: "quiet", "aria-label": `Open in playground: ${label}` },
      open,
      "Open in playground",
    ),
    button({ "aria-label": `Run ${label}` }, run, "Run"),
  );
  fill(example, host, controls, output);
  const editor: Editor = new Editor(host, {
    backend,
    label,
    source,
    onRun: run,
    onChange: () => runner.outdate(),
  });
  const runner = new Runner(backend, editor, output, stop);
}

export function enlivenExamples(
  reference: HTMLElement,
  backend: Backend,
  workbench: Workbench,
): void {
  reference.querySelectorAll<HTMLElement>(".example:has(> pre)").forEach((example, index) => {
    enliven(example, `example ${index + 1}`, backend, workbench);
  });
}
