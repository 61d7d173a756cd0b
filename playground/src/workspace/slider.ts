// A slider for a number. Its range comes from the number that was typed, and stays while it slides.
import { nice } from "d3-array";
import type { Parameter } from "../api";
import { element } from "../dom";
import { formatFloat } from "../results/format";

const FLOAT_STEPS = 200;
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;

export class Slider {
  readonly element = element("input", { type: "range" });
  private whole = false;
  /** The text that the slider stands for, and whether that is an int. */
  private followed?: string;

  constructor(onSlide: (number: string) => void) {
    this.element.addEventListener("input", () => {
      const value = this.element.valueAsNumber;
      const text = this.whole ? String(value) : formatFloat(value);
      this.followed = `${text} ${this.whole}`;
      onSlide(text);
    });
  }

  /** Runs from 0 to about twice the number, or as far to both sides if that is not positive. */
  follow(typed: string, parameter: Parameter | undefined): void {
    const text = typed.trim();
    const type = parameter?.type ?? "none";
    // A type variable takes an int or a float, by how the number is written.
    const open = /^'\w+$/.test(type) && NUMBER.test(text);
    this.whole = type === "int" || type === "size" || (open && !/[.e]/i.test(text));
    const value = text === "" ? 0 : Number(text);
    const slides = this.whole ? Number.isSafeInteger(2 * value) : Math.abs(value) < 1e300;
    this.element.hidden = !(this.whole || open || type === "float") || !slides;
    if (this.element.hidden || this.followed === `${text} ${this.whole}`) return;
    this.followed = `${text} ${this.whole}`;
    const reach = nice(0, Math.max(2 * Math.abs(value) || 1, this.whole ? 10 : 1e-300), 2)[1];
    const signed = value < 0 || (value === 0 && !this.whole);
    this.element.min = String(signed ? -reach : 0);
    this.element.max = String(reach);
    this.element.step = this.whole ? "1" : (reach / FLOAT_STEPS).toPrecision(3);
    this.element.valueAsNumber = value;
  }
}
