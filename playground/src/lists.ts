// Takes apart text that lists things between brackets: a tuple's type, or a JSON array of args.

/**
 * Returns the items of `text` if one pair of brackets encloses all of it, and otherwise undefined.
 * `(int, (a: float, b: bool))` has the items `int` and `(a: float, b: bool)`.
 */
export function itemsOf(text: string, opening: "(" | "["): string[] | undefined {
  if (!text.startsWith(opening)) return undefined;
  const items = [];
  let [depth, start] = [0, 1];
  for (const { 0: mark, index } of text.matchAll(/"(?:[^"\\]|\\.)*"?|[()[\]{},]/g)) {
    if ("([{".includes(mark)) depth++;
    else if (")]}".includes(mark)) depth--;
    if (depth === 0 || (depth === 1 && mark === ",")) {
      items.push(text.slice(start, index).trim());
      start = index + 1;
    }
    if (depth === 0) return start === text.length ? items : undefined;
  }
  return undefined;
}

/** The parts of a tuple's type, which have names if it is a named tuple. Other types have none. */
export function partsOfType(type: string): { name?: string; type: string }[] {
  return (itemsOf(type, "(") ?? []).map((item) => {
    const label = /^(\w+): /.exec(item);
    return { name: label?.[1], type: item.slice(label?.[0].length) };
  });
}

/** Splits a JSON array into its entries. Other text is kept whole, for the user to mend. */
export function splitArgs(array: string): string[] {
  const entries = itemsOf(array.trim(), "[") ?? [array];
  return entries.length === 1 && entries[0]!.trim() === "" ? [] : entries;
}

export function joinArgs(entries: string[]): string {
  return entries.length > 0 ? `[${entries.join(", ")}]` : "";
}
