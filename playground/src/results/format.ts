// Numbers as text, and text of a length that a page can hold.

const MAX_TEXT = 100_000;

export function clip(text: string): string {
  if (text.length <= MAX_TEXT) return text;
  return `${text.slice(0, MAX_TEXT)}\n… and ${formatCount(text.length - MAX_TEXT)} more characters`;
}

/** As Bagl prints it: the fewest digits that read back, always with a point or an exponent. */
export function formatFloat(value: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value < 0 ? "-inf" : "inf";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e16)) return scientificDigits(value);
  return fixedDigits(value) + (Number.isInteger(value) ? ".0" : "");
}

/** These two write what std::to_chars does: the sign of zero, and two digits in an exponent. */
export function fixedDigits(value: number): string {
  return Object.is(value, -0) ? "-0" : String(value);
}

export function scientificDigits(value: number): string {
  return value.toExponential().replace(/(?<=e[+-])\d$/, "0$&");
}

/** For an axis or a legend. */
export function formatLabel(value: number, digits = 15): string {
  const nearest = Number(value.toPrecision(digits));
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e7)) return String(nearest);
  return value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
}

/** The ends of a range, to `digits` digits or as many more as it takes to tell them apart. */
export function formatRange(low: number, high: number, digits: number): [string, string] {
  if (digits > 15) return [formatFloat(low), formatFloat(high)];
  const ends: [string, string] = [formatLabel(low, digits), formatLabel(high, digits)];
  return low === high || ends[0] !== ends[1] ? ends : formatRange(low, high, digits + 1);
}

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function formatMilliseconds(time: number): string {
  return time < 1000 ? `${formatLabel(time, 3)} ms` : `${formatLabel(time / 1000, 3)} s`;
}

export function formatBytes(size: number): string {
  if (size < 1 << 10) return `${size} B`;
  return size < 1 << 20
    ? `${formatLabel(size / (1 << 10), 3)} KB`
    : `${formatLabel(size / (1 << 20), 3)} MB`;
}
