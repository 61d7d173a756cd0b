// The editor's text at one moment, and the way from there to its present text.
//
// An answer's spans are about the text that was sent, and the user may have typed since. So whoever
// shows an answer keeps the Version that it was for. Each Version points to the next, and none
// points back, so the versions that nobody holds are freed.
import type { ChangeDesc, Text } from "@codemirror/state";
import type { Span } from "../api";
import { rangesIn, type Range } from "./spans";

export class Version {
  private next?: { changes: ChangeDesc; version: Version };
  private ranges?: (span: Span) => Range;

  constructor(private readonly text: Text) {}

  /** Records an edit of this version, and returns the version that it made. */
  edit(changes: ChangeDesc, text: Text): Version {
    this.next = { changes, version: new Version(text) };
    return this.next.version;
  }

  /** Returns where a span lies in this version's text. */
  rangeOf(span: Span): Range {
    return (this.ranges ??= rangesIn(this.text.toString()))(span);
  }

  /** Returns where a position is now. `side` is 1 to go after text typed right at it, or -1. */
  follow(position: number, side: 1 | -1): number {
    let moved = position;
    for (let step = this.next; step; step = step.version.next)
      moved = step.changes.mapPos(moved, side);
    return moved;
  }

  /** Returns where a span's text is in `present`, or undefined if that text has been changed. */
  find(span: Span, present: Text): Range | undefined {
    const { from, to } = this.rangeOf(span);
    const start = this.follow(from, 1);
    const end = Math.max(start, this.follow(to, -1));
    const same = present.sliceString(start, end) === this.text.sliceString(from, to);
    return same && end <= present.length ? { from: start, to: end } : undefined;
  }
}
