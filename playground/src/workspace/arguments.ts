// The arguments of a program: a box for each of its parameters.
//
// What the boxes show is what is sent. An edit that takes a parameter away therefore leaves its
// box in sight for as long as that holds something.
import { refusal, type Answer, type Argument, type Backend } from "../api";
import type { DataFile, Parameter } from "../api";
import { isText } from "../backends/body";
import { toast } from "../notices";
import { Box, itemsOfParameter, takesData, type BoxEvents, type Verdict } from "./box";

/** A link could ask for any number. Arguments past this many share the last box. */
const MAX_BOXES = 100;

export class Arguments {
  private boxes: Box[] = [];
  /** From the last check that passed. */
  private parameters: Parameter[] = [];
  private verdict: Verdict = "unchecked";

  constructor(
    private readonly backend: Backend,
    private readonly host: HTMLElement,
    private readonly events: BoxEvents,
  ) {
    host.addEventListener("focusout", () => setTimeout(() => this.arrange()));
  }

  /** Empty boxes at the end are left out, which leaves the program a function of those. */
  get values(): Argument[] {
    const values = this.boxes.map((box) => box.value);
    return values.slice(0, values.findLastIndex((value) => value !== "") + 1);
  }

  get areComplete(): boolean {
    return this.boxes.length === this.parameters.length && !this.boxes.some(({ fault }) => fault);
  }

  load(args: Argument[]): void {
    const rest = args.slice(MAX_BOXES - 1);
    const shown =
      args.length > MAX_BOXES
        ? [...args.slice(0, MAX_BOXES - 1), rest.filter(isText).join(", ")]
        : args;
    this.parameters = [];
    this.verdict = "unchecked";
    this.boxes = [];
    this.host.replaceChildren();
    for (const value of shown) this.addBox().value = value;
    this.arrange();
  }

  /** Takes in a check's answer. A program that does not compile keeps the labels that it had. */
  label({ ok, parameters = [] }: Answer): void {
    if (ok) this.parameters = parameters.slice(0, MAX_BOXES);
    this.verdict = ok ? "compiles" : "broken";
    this.arrange();
  }

  refusal(): Answer | undefined {
    const fault = this.boxes.slice(0, this.values.length).find((box) => box.fault)?.fault;
    return fault === undefined ? undefined : refusal("bad_request", fault);
  }

  /** Gives each file a box: the one around `target`, or else the one that suits it best. */
  place(files: DataFile[], target?: Element): void {
    const free = new Set(this.boxes);
    for (const file of files) {
      const aimedAt = [...free].find(({ element }) => element.contains(target ?? null));
      const box = aimedAt ?? this.boxFor(file, [...free]) ?? this.addBox();
      free.delete(box);
      box.value = file;
      if (!box.parameter && this.verdict === "compiles")
        toast(`No parameter takes ${file.name} yet. ${this.adviceOnData}`);
    }
    this.arrange();
    this.events.onEdit();
  }

  private get adviceOnData(): string {
    return this.parameters.some((parameter) => itemsOfParameter(parameter).length > 0)
      ? "A file needs a “fn” of its own, as in “fn data -> fn rate ->”."
      : "Start the program with “fn data ->”.";
  }

  /** Prefers the parameter that is named like the file, then an empty box, then one with a file. */
  private boxFor({ name }: DataFile, boxes: Box[]): Box | undefined {
    const stem = name.replace(/\.\w+$/, "").toLowerCase();
    const suitable = boxes.filter(({ parameter }) => takesData(parameter));
    return (
      boxes.find(({ parameter }) => parameter?.name?.toLowerCase() === stem) ??
      suitable.find(({ value }) => value === "") ??
      suitable.find(({ value }) => !isText(value)) ??
      suitable[0]
    );
  }

  private addBox(): Box {
    const box = new Box(this.backend, this.boxes.length, this.events);
    this.boxes.push(box);
    this.host.append(box.element);
    return box;
  }

  /** Adds and removes boxes to fit the parameters, but never the box that has the focus. */
  private arrange(): void {
    const focused = this.boxes.findIndex(({ element }) => element.contains(document.activeElement));
    const count = Math.max(this.parameters.length, this.values.length, focused + 1);
    while (this.boxes.length < count) this.addBox();
    for (const box of this.boxes.splice(count)) box.element.remove();
    this.boxes.forEach((box, index) => box.label(this.parameters[index], this.verdict));
  }
}
