// The box for one argument. It holds JSON, with a slider if that is a number, or a file of data.
import type { Argument, Backend, DataFile, Parameter } from "../api";
import { isText } from "../backends/body";
import { button, element, fill } from "../dom";
import { chooseFiles } from "../files";
import { partsOfType } from "../lists";
import { newId } from "../storage";
import { Preview } from "./preview";
import { Slider } from "./slider";

export interface BoxEvents {
  onEdit(): void;
  onEnter(): void;
  /** After onEdit, when a slider made the change. */
  onSlide(): void;
  onFiles(files: File[], box: Element): void;
}

const SCALAR_SAMPLES: Record<string, string> = {
  int: "3",
  size: "3",
  float: "0.5",
  bool: "true",
  string: '"text"',
  unit: "null",
};

export function takesData(parameter: Parameter | undefined): boolean {
  return !parameter || !/^(?:int|size|float|bool|string|unit)\b/.test(parameter.type);
}

/** Returns JSON of the right form for a type, to show in an empty box. */
function sampleOf(type: string): string {
  const parts = partsOfType(type);
  if (parts[0]?.name)
    return `{${parts.map(({ name, type }) => `"${name}": ${sampleOf(type)}`).join(", ")}}`;
  if (parts.length > 0) return `[${parts.map(({ type }) => sampleOf(type)).join(", ")}]`;
  if (type.startsWith("tensor")) return type.includes(",") ? "[[1, 2], [3, 4]]" : "[1, 2, 3]";
  return SCALAR_SAMPLES[type] ?? "0.5";
}

export class Box {
  readonly element = element("div", { class: "argument" });
  parameter?: Parameter;
  private file?: DataFile;
  private readonly input = element("input", {
    id: `argument-${newId()}`,
    spellcheck: "false",
    autocomplete: "off",
    autocapitalize: "off",
  });
  private readonly caption = element("label", { for: this.input.id });
  private readonly fileName = element("b", { class: "file-name" });
  private readonly slider = new Slider((number) => this.slid(number));
  private readonly choose = button({ class: "quiet" }, () => this.chooseFile(), "File…");
  private readonly remove = button({ class: "quiet" }, () => this.empty(), "Remove");
  private readonly preview: Preview;

  constructor(
    backend: Backend,
    private readonly index: number,
    private readonly events: BoxEvents,
  ) {
    this.preview = new Preview(backend);
    const { caption, input, fileName, slider, choose, remove, preview } = this;
    fill(this.element, caption, input, fileName, slider.element, choose, remove, preview.element);
    input.addEventListener("input", () => {
      slider.follow(this.input.value, this.parameter);
      events.onEdit();
    });
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.stopPropagation();
      events.onEnter();
    });
  }

  get name(): string {
    return this.parameter?.name ?? `argument ${this.index + 1}`;
  }

  get value(): Argument {
    return this.file ?? this.input.value.trim();
  }

  set value(value: Argument) {
    this.file = isText(value) ? undefined : value;
    this.input.value = isText(value) ? value : "";
    this.fileName.textContent = this.file?.name ?? "";
  }

  /** `known` is false until the program's parameters have been learnt. */
  label(parameter: Parameter | undefined, known: boolean): void {
    this.parameter = parameter;
    const unwanted = known && !parameter;
    const type = unwanted ? "no such parameter" : parameter?.type;
    // A label that was made again on the way to a click would lose that click.
    if (this.caption.textContent !== (type ? `${this.name}: ${type}` : this.name))
      fill(this.caption, this.name, type && ": ", type && element("code", {}, type));
    this.element.classList.toggle("unwanted", unwanted);
    this.input.placeholder = parameter ? `such as ${sampleOf(parameter.type)}` : "";
    this.input.hidden = Boolean(this.file);
    this.fileName.hidden = !this.file;
    this.choose.hidden = Boolean(this.file) || unwanted || !takesData(parameter);
    this.choose.ariaLabel = `Choose a file for ${this.name}`;
    this.remove.hidden = !this.file && !unwanted;
    this.remove.ariaLabel = `Remove ${this.file?.name ?? this.name}`;
    this.slider.element.ariaLabel = `Slider for ${this.name}`;
    this.slider.follow(this.input.value, parameter);
    this.preview.show(this.file, known ? (parameter?.type ?? "") : undefined);
  }

  private slid(number: string): void {
    this.input.value = number;
    this.events.onEdit();
    this.events.onSlide();
  }

  private chooseFile(): void {
    chooseFiles(false, (files) => this.events.onFiles(files, this.element));
  }

  private empty(): void {
    this.value = "";
    this.label(this.parameter, true);
    this.input.focus();
    this.events.onEdit();
  }
}
