// What outlives a reload.
import type { Language, Program } from "./api";

/** A stored string. Where the browser refuses to store it, it lasts as long as the page. */
class Setting {
  private refused?: string;

  constructor(
    private readonly area: "localStorage" | "sessionStorage",
    private readonly key: string,
  ) {}

  read(): string | undefined {
    try {
      return this.refused ?? window[this.area].getItem(`bagl.${this.key}`) ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** False if it will not outlive the page. */
  write(value: string): boolean {
    try {
      window[this.area].setItem(`bagl.${this.key}`, value);
      this.refused = undefined;
    } catch {
      this.refused = value;
    }
    return this.refused === undefined;
  }
}

export const token = new Setting("sessionStorage", "token");
export const theme = new Setting("localStorage", "theme");

const lastLanguage = new Setting("localStorage", "language");
const args = new Setting("localStorage", "args");
const sources: Record<Language, Setting> = {
  bagl: new Setting("localStorage", "source.bagl"),
  uir: new Setting("localStorage", "source.uir"),
};

/** Each language has a draft of its own. Without one named, it is the last that was saved. */
export function loadDraft(named?: Language): Program | undefined {
  const language = named ?? (lastLanguage.read() === "uir" ? "uir" : "bagl");
  const source = sources[language].read();
  if (source === undefined) return undefined;
  return { language, source, args: language === "bagl" ? (args.read() ?? "") : "" };
}

export function saveDraft(program: Program): boolean {
  lastLanguage.write(program.language);
  const savedArgs = program.language !== "bagl" || args.write(program.args);
  return sources[program.language].write(program.source) && savedArgs;
}
