// A labelled line for one JSON value, with a slider if that is a number.
import type { Parameter } from "../api";
import { element, fill } from "../dom";
import { partsOfType } from "../lists";
import { newId } from "../storage";
import { Slider } from "./slider";

export interface FieldEvents {
  onEdit(): void;
  onEnter(): void;
  /** After onEdit, when a slider made the change. */
  onSlide(): void;
}

const SCALAR_SAMPLES: Record<string, string> = {
  int: "3",
  size: "3",
  float: "0.5",
  bool: "true",
  string: '"text"',
  unit: "null",
};

/** Returns JSON of the right form for a type. */
function sampleOf(type: string): string {
  const parts = partsOfType(type);
  if (parts[0]?.name)
    return `{${parts.map(({ name, type }) => `"${name}": ${sampleOf(type)}`).join(", ")}}`;
  if (parts.length > 0) return `[${parts.map(({ type }) => sampleOf(type)).join(", ")}]`;
  if (type.startsWith("tensor")) return type.includes(",") ? "[[1, 2], [3, 4]]" : "[1, 2, 3]";
  return SCALAR_SAMPLES[type] ?? "0.5";
}

export class Field {
  readonly element = element("div", { class: "argument" });
  readonly input = element("input", {
    id: `argument-${newId()}`,
    spellcheck: "false",
    autocomplete: "off",
    autocapitalize: "off",
  });
  private name = "";
  private parameter?: Parameter;
  private readonly caption = element("label", { for: this.input.id });
  private readonly slider: Slider;

  constructor(events: FieldEvents) {
    this.slider = new Slider((number) => {
      this.input.value = number;
      events.onEdit();
      events.onSlide();
    });
    fill(this.element, this.caption, this.input, this.slider.element);
    this.input.addEventListener("input", () => {
      this.slider.follow(this.text, this.parameter);
      events.onEdit();
    });
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.stopPropagation();
      events.onEnter();
    });
  }

  get text(): string {
    return this.input.value.trim();
  }

  /** `remark` follows the name, and is the parameter's type unless it is given. */
  label(name: string, parameter: Parameter | undefined, remark = parameter?.type): void {
    this.name = name;
    this.parameter = parameter;
    // A label that was made again on the way to a click would lose that click.
    if (this.caption.textContent !== (remark ? `${name}: ${remark}` : name))
      fill(this.caption, name, remark && ": ", remark && element("code", {}, remark));
    this.input.placeholder = parameter ? `such as ${sampleOf(parameter.type)}` : "";
    this.slider.element.ariaLabel = `Slider for ${name}`;
    this.slider.follow(this.text, this.input.hidden ? undefined : parameter);
  }

  /** Says why the text cannot be sent, if it cannot. */
  get fault(): string | undefined {
    if (this.text === "") return `The box for ${this.name} is empty.`;
    try {
      // The service also reads the names that Python gives to floats that are not finite.
      JSON.parse(this.text.replace(/\b(?:NaN|Infinity)\b/g, "0"));
      return undefined;
    } catch {
      const sample = sampleOf(this.parameter?.type ?? "float");
      return `The box for ${this.name} is not one JSON value, such as ${sample}.`;
    }
  }
}
