// Answers count bytes of UTF-8, and the editor counts units of UTF-16.
import type { Binding, Span } from "../api";

export interface Range {
  from: number;
  to: number;
}

/** Reads the source once, and then converts each span in constant time. */
export function rangesIn(source: string): (span: Span) => Range {
  const bytes = new TextEncoder().encode(source);
  const indices = new Uint32Array(bytes.length + 1);
  let index = 0;
  bytes.forEach((byte, offset) => {
    const startsCharacter = (byte & 0xc0) !== 0x80;
    if (startsCharacter) index += byte >= 0xf0 ? 2 : 1;
    indices[offset + 1] = index;
  });
  return ({ start, end }) => ({
    from: indices[start.offset] ?? source.length,
    to: indices[end.offset] ?? source.length,
  });
}

/** The binding that the name at `word` defines, or else the innermost that it can refer to. */
export function bindingAt(source: string, bindings: Binding[], word: Range): Binding | undefined {
  const rangeOf = rangesIn(source);
  const name = source.slice(word.from, word.to);
  let innermost: Binding | undefined;
  let innermostStart = -1;
  for (const binding of bindings.filter((candidate) => candidate.name === name)) {
    // A name in .uir has no scope, since it is defined only once.
    if (!binding.scope || rangeOf(binding.span).to === word.to) return binding;
    const scope = rangeOf(binding.scope);
    if (scope.from <= word.from && word.to <= scope.to && scope.from >= innermostStart)
      [innermost, innermostStart] = [binding, scope.from];
  }
  return innermost;
}
