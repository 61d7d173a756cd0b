// How the user has chosen to look at a result: which slice, which scale, which tables are open.
//
// A result is drawn afresh after every run, and a slider makes many runs. The controls therefore
// keep their state here, under the path of the part that they belong to.
import { element } from "../dom";
import { formatCount } from "./format";

export interface Control<T> {
  element: HTMLElement;
  value(): T;
}

export class Choices {
  constructor(
    private readonly made = new Map<string, string>(),
    private readonly path = "",
  ) {}

  /** Returns the choices about one part of the value. */
  within(part: string): Choices {
    return new Choices(this.made, `${this.path}/${part}`);
  }

  get(name: string): string | undefined {
    return this.made.get(`${this.path}:${name}`);
  }

  set(name: string, value: string): void {
    this.made.set(`${this.path}:${name}`, value);
  }

  menu<T extends string>(label: string, options: T[], usual: T, changed: () => void): Control<T> {
    const items = options.map((option) => element("option", { value: option }, option));
    const menu = element("select", { "aria-label": label }, ...items);
    menu.value = options.find((option) => option === this.get(label)) ?? usual;
    menu.addEventListener("change", () => {
      this.set(label, menu.value);
      changed();
    });
    return { element: element("label", {}, label, menu), value: () => menu.value as T };
  }

  checkbox(label: string, usual: boolean, changed: () => void): Control<boolean> {
    const box = element("input", { type: "checkbox" });
    box.checked = (this.get(label) ?? String(usual)) === "true";
    box.addEventListener("change", () => {
      this.set(label, String(box.checked));
      changed();
    });
    return { element: element("label", {}, box, label), value: () => box.checked };
  }

  /** Its value is an index below `count`, or else a sentence that says what is wrong. */
  index(label: string, count: number, changed: () => void): Control<number | string> {
    const input = element("input", { type: "number", required: "", min: 0, max: count - 1 });
    input.value = this.get(label) ?? "0";
    if (!input.validity.valid) input.value = "0";
    input.addEventListener("input", () => {
      this.set(label, input.value);
      changed();
    });
    const range = `0 to ${formatCount(count - 1)}`;
    return {
      element: element("label", {}, label, input, `(${range})`),
      value: () => (input.validity.valid ? input.valueAsNumber : `Choose an index from ${range}.`),
    };
  }
}
