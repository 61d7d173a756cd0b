// The dialog of examples.
import type { Program } from "../api";
import { button, byId, element, fill, onClick } from "../dom";

export function connectGallery(
  hasUir: boolean,
  open: (name: string, program: Program) => void,
): void {
  const dialog = byId<HTMLDialogElement>("gallery");
  const examples = GALLERY.filter(({ program }) => hasUir || program.language === "bagl");
  const cards = examples.map(({ name, title, summary, program }) => {
    const choose = (): void => {
      dialog.close();
      open(name, program);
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
