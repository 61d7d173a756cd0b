// Files that come from the user's disk, and files that go to it.
import { element } from "./dom";

/** The browser reads the blob after the click, at a moment that it does not report. */
const DOWNLOAD_KEPT_MS = 60_000;

export function download(name: string, contents: BlobPart): void {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_KEPT_MS);
}

/** Opens the browser's file chooser. `take` is not called if the user cancels. */
export function chooseFiles(multiple: boolean, take: (files: File[]) => unknown): void {
  const input = element("input", { type: "file" });
  input.multiple = multiple;
  input.addEventListener("change", () => void take([...(input.files ?? [])]));
  input.click();
}

/** Takes every file that is dropped on the page, before an editor could paste it in as text. */
export function acceptDrops(take: (files: File[], target: Element) => unknown): void {
  const listener = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") void take([...event.dataTransfer.files], event.target as Element);
  };
  for (const type of ["dragover", "dragleave", "drop"] as const)
    addEventListener(type, listener, { capture: true });
}
