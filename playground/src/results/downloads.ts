// Buttons that save numbers as CSV or .npy, and a picture as PNG.
import Papa from "papaparse";
import { button, element, type Child } from "../dom";
import { download } from "../files";
import type { Tensor } from "./tensor";

/** A spreadsheet would run a cell that starts so as a formula, unless it is a negative number. */
const FORMULA = /^(?!-(?:inf|\d+(?:\.\d+)?(?:e[+-]\d+)?)$)[=+\-@\t\r]/;
const NPY_PREFIX = "\x93NUMPY\x01\x00";
const NPY_ALIGNMENT = 64;

function saveButton(
  label: string,
  file: string,
  make: () => BlobPart | Promise<Blob>,
): HTMLElement {
  const save = async (): Promise<void> => download(file, await make());
  return button({ class: "quiet", "aria-label": `Download ${file}` }, save, label);
}

export function csvButton(name: string, rows: () => string[][], label = "CSV"): HTMLElement {
  const write = (): string => `${Papa.unparse(rows(), { escapeFormulae: FORMULA })}\r\n`;
  return saveButton(label, `${name}.csv`, write);
}

/** Version 1.0 of NumPy's format: a prefix, the header's length, the padded header, the floats. */
function npyOf({ shape, elements }: Tensor): Blob {
  const sizes = shape.map((size) => `${size},`).join(" ");
  const fields = `{'descr': '<f8', 'fortran_order': False, 'shape': (${sizes})}`;
  const before = NPY_PREFIX.length + 2;
  const length = Math.ceil((before + fields.length + 1) / NPY_ALIGNMENT) * NPY_ALIGNMENT - before;
  const head = `${NPY_PREFIX}${String.fromCharCode(length & 0xff, length >> 8)}${fields.padEnd(length - 1)}\n`;
  return new Blob([
    Uint8Array.from(head, (character) => character.charCodeAt(0)),
    elements.slice(),
  ]);
}

export function npyButton(name: string, tensor: () => Tensor): HTMLElement {
  return saveButton(".npy", `${name}.npy`, () => npyOf(tensor()));
}

/** The picture goes on the page's background, without which its labels could be unreadable. */
export function pngButton(name: string, picture: () => HTMLCanvasElement): HTMLElement {
  return saveButton("PNG", `${name}.png`, () => {
    const drawn = picture();
    const sheet = element("canvas", { width: drawn.width, height: drawn.height });
    const context = sheet.getContext("2d")!;
    context.fillStyle = getComputedStyle(document.querySelector("header")!).backgroundColor;
    context.fillRect(0, 0, sheet.width, sheet.height);
    context.drawImage(drawn, 0, 0);
    return new Promise((resolve) => sheet.toBlob((blob) => resolve(blob!)));
  });
}

export function downloadsView(...buttons: Child[]): HTMLElement {
  return element("div", { class: "downloads" }, ...buttons);
}
