// The page as a whole: its theme, and the view that the address's fragment selects.
import type { Backend } from "./api";
import { isText } from "./backends/body";
import { byId, onClick } from "./dom";
import { acceptDrops } from "./files";
import { Examples } from "./manual/examples";
import { Places } from "./manual/places";
import { dropUnusedData } from "./programs/data";
import { adoptDrafts } from "./programs/drafts";
import { allEntries, DELETED_KEPT_DAYS, eraseDeleted } from "./programs/list";
import { isShareFragment } from "./programs/share";
import { redrawCharts } from "./results/chart";
import { browserStore } from "./storage";
import { Workbench } from "./workbench/workbench";

function connectTheme(): void {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  root.dataset.theme = browserStore.read("theme") ?? "";
  prefersDark.addEventListener("change", redrawCharts);
  onClick("theme", () => {
    const system = prefersDark.matches ? "dark" : "light";
    const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    // Back at the system's theme, the page follows the system again.
    root.dataset.theme = next === system ? "" : next;
    browserStore.write("theme", root.dataset.theme);
    redrawCharts();
  });
}

/** Shows one page of the manual, or else the workbench. */
function showView(page: HTMLElement | undefined): void {
  byId("workbench").hidden = Boolean(page);
  byId("manual").hidden = !page;
  for (const other of document.querySelectorAll<HTMLElement>(".page"))
    other.hidden = other !== page;
  const section = page?.id.startsWith("tutorial") ? "tutorial" : page ? "reference" : "workbench";
  for (const link of document.querySelectorAll("header a"))
    link.ariaCurrent = link.id === `to-${section}` ? "page" : null;
}

function navigate(workbench: Workbench, examples: Examples, places: Places): void {
  const { hash } = location;
  const target = document.getElementById(hash.slice(1));
  const page = target?.closest<HTMLElement>(".page") ?? undefined;
  showView(page);
  if (page) examples.enliven(page);
  places.arrive(page ? target : null);
  if (page || !hash) return;
  // What the fragment asks for is done once. A reload, or Back, then finds the tab's own program.
  history.replaceState(history.state, "", location.href.replace(/#.*/s, ""));
  if (isShareFragment(hash)) void workbench.openLink(hash);
  else if (hash === "#examples") byId("examples").click();
}

export function start(backend: Backend): void {
  if (location.protocol === "file:") return;
  byId("not-started").remove();
  connectTheme();
  if (/Mac|iPhone|iPad/.test(navigator.userAgent)) byId("shortcut").textContent = "⌘ Enter";
  adoptDrafts();
  eraseDeleted(DELETED_KEPT_DAYS);
  const workbench = new Workbench(backend);
  void dropUnusedData(
    allEntries().flatMap(({ args }) => args.flatMap((one) => (isText(one) ? [] : one))),
  );
  const examples = new Examples(backend, (name, program) => {
    location.hash = "";
    showView(undefined);
    workbench.openNew(name, program);
  });
  acceptDrops((files, target) => {
    const example = examples.around(target);
    if (example) return example.takeData(files, target);
    if (byId("workbench").hidden) location.hash = "";
    return workbench.takeFiles(files, target);
  });
  const places = new Places();
  addEventListener("hashchange", () => navigate(workbench, examples, places));
  navigate(workbench, examples, places);
}
