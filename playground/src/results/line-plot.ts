// A vector as a line over its indices.
import { nice, ticks } from "d3-array";
import { element, fill, svg } from "../dom";
import { formatCount, formatFloat, formatLabel } from "./format";
import { extentOf, fractionOf, type Extent } from "./tensor";

const HEIGHT = 220;
const MARGIN = { top: 10, right: 18, bottom: 26 };
const LABEL_CHARACTER_WIDTH = 7;
const MAX_DOTS = 48;

interface Frame {
  left: number;
  right: number;
  x(index: number): number;
  y(value: number): number;
}

interface Axis {
  low: number;
  high: number;
  marks: [value: number, label: string][];
}

/** Round numbers, where the range is neither too wide nor too narrow to have them. */
function valueAxis(extent: Extent): Axis {
  const [low, high] = nice(extent.low, extent.high, 4);
  const usable =
    Number.isFinite(high - low) && high - low > Math.max(1e-300, Math.abs(high) * 1e-12);
  if (usable)
    return { low, high, marks: ticks(low, high, 4).map((value) => [value, formatLabel(value)]) };
  const ends = [...new Set([extent.low, extent.high])];
  return { ...extent, marks: ends.map((value) => [value, formatFloat(value)]) };
}

function drawAxes(frame: Frame, axis: Axis, count: number): SVGElement {
  const { left, right } = frame;
  const bottom = HEIGHT - MARGIN.bottom;
  const rows = axis.marks.flatMap(([value, label]) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: frame.y(value), y2: frame.y(value) }),
    svg("text", { x: left - 8, y: frame.y(value) + 4, "text-anchor": "end" }, label),
  ]);
  const columns = ticks(0, count - 1, Math.max(2, (right - left) / 90))
    .filter(Number.isInteger)
    .flatMap((index) => [
      svg("line", {
        class: "axis",
        x1: frame.x(index),
        x2: frame.x(index),
        y1: bottom,
        y2: bottom + 4,
      }),
      svg(
        "text",
        { x: frame.x(index), y: bottom + 18, "text-anchor": "middle" },
        formatCount(index),
      ),
    ]);
  const base = svg("line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom });
  return svg("g", {}, ...rows, base, ...columns);
}

/** Each pixel's elements become their least and greatest, so that no spike is lost. */
function drawLine(frame: Frame, elements: Float64Array): SVGElement {
  const step = Math.ceil(elements.length / Math.max(1, frame.right - frame.left));
  let [line, gaps, drawing] = ["", "", false];
  for (let index = 0; index < elements.length; index += step) {
    const group = elements.subarray(index, index + step);
    const { low, high, notFinite } = extentOf(group);
    const x = frame.x(index).toFixed(1);
    if (notFinite) gaps += `M${x} ${MARGIN.top}V${HEIGHT - MARGIN.bottom}`;
    if (notFinite < group.length)
      line += `${drawing ? "L" : "M"}${x} ${frame.y(low).toFixed(1)}V${frame.y(high).toFixed(1)}`;
    drawing = notFinite < group.length;
  }
  const dots = Array.from(
    elements.length <= MAX_DOTS ? elements : [],
    (value, index) =>
      Number.isFinite(value) && svg("circle", { cx: frame.x(index), cy: frame.y(value), r: 3 }),
  );
  return svg(
    "g",
    {},
    svg("path", { class: "gap", d: gaps }),
    svg("path", { class: "line", d: line }),
    ...dots,
  );
}

function frameOf(width: number, axis: Axis, count: number): Frame {
  const left =
    14 + LABEL_CHARACTER_WIDTH * Math.max(...axis.marks.map(([, label]) => label.length));
  const right = width - MARGIN.right;
  const bottom = HEIGHT - MARGIN.bottom;
  return {
    left,
    right,
    x: (index) => left + fractionOf(index, 0, count - 1) * (right - left),
    y: (value) => bottom - fractionOf(value, axis.low, axis.high) * (bottom - MARGIN.top),
  };
}

/** `point` is told the index under the pointer. */
export function linePlot(
  elements: Float64Array,
  extent: Extent,
  point: (index: number) => void,
): HTMLElement {
  const axis = valueAxis(extent);
  const picture = svg("svg", { width: "100%", height: HEIGHT });
  const plot = element("div", { class: "line-plot" }, picture);
  const frame = (): Frame => frameOf(plot.clientWidth, axis, elements.length);
  new ResizeObserver(() => {
    if (plot.clientWidth)
      fill(picture, drawAxes(frame(), axis, elements.length), drawLine(frame(), elements));
  }).observe(plot);
  plot.addEventListener("pointermove", ({ clientX }) => {
    const { left, right } = frame();
    const along = fractionOf(clientX - plot.getBoundingClientRect().left, left, right);
    point(Math.round(Math.min(1, Math.max(0, along)) * (elements.length - 1)));
  });
  return plot;
}
