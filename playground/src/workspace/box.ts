// The box for one argument. It holds JSON, or a file of data.
//
// `fn (rate, steps) ->` takes one argument, such as `[0.5, 3]`, but its writer thinks of two
// parameters. Its box therefore has a field for each item, and joins their texts into the array.
import type { Argument, Backend, DataFile, Parameter } from "../api";
import { isText } from "../backends/body";
import { button, element, fill } from "../dom";
import { chooseFiles } from "../files";
import { itemsOf, joinArgs, partsOfType, splitArgs } from "../lists";
import { Field, type FieldEvents } from "./field";
import { Preview } from "./preview";

export interface BoxEvents extends FieldEvents {
  onFiles(files: File[], box: Element): void;
}

/** What the latest check found. While the program is broken, its parameters are the earlier ones. */
export type Verdict = "unchecked" | "broken" | "compiles";

/** Returns the parameters that are written together in parentheses. A lone name has none. */
export function itemsOfParameter(parameter: Parameter | undefined): Required<Parameter>[] {
  const names = itemsOf(parameter?.name ?? "", "(") ?? [];
  const parts = partsOfType(parameter?.type ?? "");
  if (parts.length !== names.length || parts[0]?.name) return [];
  return parts.map(({ type }, index) => ({ name: names[index]!, type }));
}

export function takesData(parameter: Parameter | undefined): boolean {
  const isScalar = /^(?:int|size|float|bool|string|unit)\b/.test(parameter?.type ?? "");
  return !isScalar && itemsOfParameter(parameter).length === 0;
}

export class Box {
  readonly element = element("div");
  parameter?: Parameter;
  private verdict: Verdict = "unchecked";
  private file?: DataFile;
  /** It always has the argument's text, but is out of the page while there are `items`. */
  private readonly whole: Field;
  private items: Field[] = [];
  private readonly fileName = element("b", { class: "file-name" });
  private readonly choose = button({ class: "quiet" }, () => this.chooseFile(), "File…");
  private readonly remove = button({ class: "quiet" }, () => this.empty(), "Remove");
  private readonly preview: Preview;

  constructor(
    backend: Backend,
    private readonly index: number,
    private readonly events: BoxEvents,
  ) {
    this.preview = new Preview(backend);
    this.whole = new Field(events);
    this.whole.element.append(this.fileName, this.choose, this.remove, this.preview.element);
    this.showItems([]);
  }

  get value(): Argument {
    return this.file ?? this.whole.text;
  }

  set value(value: Argument) {
    this.file = isText(value) ? undefined : value;
    this.whole.input.value = isText(value) ? value : "";
    this.fileName.textContent = this.file?.name ?? "";
    if (this.items.length > 0) this.showItems([]);
  }

  /** Says why the argument cannot be sent, if it cannot. */
  get fault(): string | undefined {
    if (this.file) return undefined;
    return [...this.items, this.whole].find((field) => field.fault)?.fault;
  }

  label(parameter: Parameter | undefined, verdict: Verdict): void {
    this.parameter = parameter;
    this.verdict = verdict;
    const name = parameter?.name ?? `argument ${this.index + 1}`;
    const unwanted = verdict === "compiles" && !parameter;
    this.whole.input.hidden = Boolean(this.file);
    this.whole.label(name, parameter, unwanted ? "no such parameter" : undefined);
    this.whole.element.classList.toggle("unwanted", unwanted);
    this.fileName.hidden = !this.file;
    this.choose.hidden = Boolean(this.file) || !parameter || !takesData(parameter);
    this.choose.ariaLabel = `Choose a file for ${name}`;
    this.remove.hidden = !this.file && !unwanted;
    this.remove.ariaLabel = `Remove ${this.file?.name ?? name}`;
    this.preview.show(this.file, verdict === "unchecked" ? undefined : (parameter?.type ?? ""));
    this.labelItems(this.file ? [] : itemsOfParameter(parameter));
  }

  /** Text that has too many items stays whole, as does the field that is being typed in. */
  private labelItems(items: Required<Parameter>[]): void {
    if (items.length !== this.items.length && document.activeElement !== this.whole.input) {
      const texts = splitArgs(this.whole.text);
      if (texts.length <= items.length) this.showItems(items.map((_, index) => texts[index] ?? ""));
      else if (this.items.length > 0) this.showItems([]);
    }
    this.items.forEach((field, index) => field.label(items[index]!.name, items[index]));
  }

  private showItems(texts: string[]): void {
    const onEdit = (): void => {
      const edited = this.items.map(({ text }) => text);
      this.whole.input.value = edited.some(Boolean) ? joinArgs(edited) : "";
      this.events.onEdit();
    };
    this.items = texts.map((text) => {
      const field = new Field({ ...this.events, onEdit });
      field.input.value = text;
      return field;
    });
    const shown = this.items.length > 0 ? this.items : [this.whole];
    fill(this.element, ...shown.map((field) => field.element));
  }

  private chooseFile(): void {
    chooseFiles(false, (files) => this.events.onFiles(files, this.element));
  }

  private empty(): void {
    this.value = "";
    this.whole.input.hidden = false;
    this.whole.input.focus();
    this.label(this.parameter, this.verdict);
    this.events.onEdit();
  }
}
