// The page as a whole: its theme, and the view that the address's fragment selects.
import type { Backend } from "./api";
import { byId, onClick } from "./dom";
import { enlivenExamples } from "./reference";
import { isShareFragment } from "./share";
import { theme } from "./storage";
import { Workbench } from "./workbench";

function connectTheme(): void {
  const root = document.documentElement;
  root.dataset.theme = theme.read() ?? "";
  onClick("theme", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    // Back at the system's theme, the page follows the system again.
    root.dataset.theme = next === system ? "" : next;
    theme.write(root.dataset.theme);
  });
}

function navigate(backend: Backend, workbench: Workbench): void {
  const reference = byId("reference");
  const target = document.getElementById(location.hash.slice(1));
  const reading = reference.contains(target);
  reference.hidden = !reading;
  byId("workbench").hidden = reading;
  byId("to-reference").ariaCurrent = reading ? "page" : null;
  byId("to-workbench").ariaCurrent = reading ? null : "page";
  if (reading) {
    enlivenExamples(reference, backend, workbench);
    target?.scrollIntoView();
  } else if (isShareFragment(location.hash)) {
    void workbench.openLink(location.hash);
  }
}

export function start(backend: Backend): void {
  connectTheme();
  if (/Mac|iPhone|iPad/.test(navigator.userAgent)) byId("shortcut").textContent = "⌘ Enter";
  const workbench = new Workbench(backend);
  addEventListener("hashchange", () => navigate(backend, workbench));
  navigate(backend, workbench);
}
