// Strings that outlive a reload.

const PREFIX = "bagl.";

/** One of the browser's stores. What the browser refuses to keep lasts as long as the page. */
class Store {
  private readonly refused = new Map<string, string>();

  constructor(private readonly area: "localStorage" | "sessionStorage") {}

  read(key: string): string | undefined {
    return this.refused.get(key) ?? this.attempt((area) => area.getItem(PREFIX + key)) ?? undefined;
  }

  /** Returns false if the value will not outlive the page. */
  write(key: string, value: string): boolean {
    this.refused.set(key, value);
    this.attempt((area) => {
      area.setItem(PREFIX + key, value);
      this.refused.delete(key);
    });
    return !this.refused.has(key);
  }

  refusedKeys(): string[] {
    return [...this.refused.keys()];
  }

  remove(key: string): void {
    this.refused.delete(key);
    this.attempt((area) => area.removeItem(PREFIX + key));
  }

  keys(): string[] {
    const stored = (this.attempt((area) => Object.keys(area)) ?? [])
      .filter((key) => key.startsWith(PREFIX))
      .map((key) => key.slice(PREFIX.length));
    return [...new Set([...stored, ...this.refused.keys()])];
  }

  // A store throws when it is full, and at any use when the user has blocked it.
  private attempt<T>(use: (area: Storage) => T): T | undefined {
    try {
      return use(window[this.area]);
    } catch {
      return undefined;
    }
  }
}

/** Shared by all tabs, and kept when the browser closes. */
export const browserStore = new Store("localStorage");
/** This tab's own, and kept until it closes. */
export const tabStore = new Store("sessionStorage");

/** Returns a key that no other tab will make. It starts with the time, which `parseInt` reads. */
export function newId(): string {
  return `${Date.now()}-${Math.random().toString(36).slice(2)}`;
}
