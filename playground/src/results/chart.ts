// Vectors as lines or points, drawn by Chart.js.
import { Chart, Legend, LinearScale, LineElement, PointElement, ScatterController } from "chart.js";
import type { ChartConfiguration, ChartDataset, Plugin, ScaleOptions } from "chart.js";
import { element } from "../dom";
import { Axis, pointsOf, type Point, type Style } from "./series";
import { NOT_FINITE_COLOUR } from "./tensor";

Chart.register(ScatterController, LineElement, PointElement, LinearScale, Legend);

/** They differ for the colour-blind too, and show on both themes. */
const COLOURS = ["#d9730d", "#2f7fd1", "#1d9e74", "#9467bd", "#b59b00", "#17a5b8", "#8c6d5a"];
const GRID_COLOUR = "#8883";
/** A line of up to this many elements has a dot at each. */
const MAX_DOTS = 48;

export interface Series {
  name: string;
  values: Float64Array;
  style: Style;
}

export interface Plot {
  /** Without it, values are drawn against their indices. */
  x?: { name: string; values: Float64Array };
  series: Series[];
  logX: boolean;
  logY: boolean;
  hasLegend: boolean;
}

type Configuration = ChartConfiguration<"scatter", Point[]>;

function scaleOf(axis: Axis, title: string | undefined, isWhole: boolean): ScaleOptions<"linear"> {
  const spansDecades = axis.isLogarithmic && axis.high - axis.low >= 1;
  return {
    type: "linear",
    title: { display: title !== undefined, text: title, padding: 0 },
    grid: { color: GRID_COLOUR },
    border: { color: GRID_COLOUR },
    ticks: {
      maxTicksLimit: 7,
      maxRotation: 0,
      includeBounds: false,
      precision: spansDecades || (isWhole && !axis.isLogarithmic) ? 0 : undefined,
      callback: (place) => axis.label(Number(place)),
    },
    ...(isWhole && { bounds: "data" }),
    ...(axis.marksEndsOnly && {
      min: 0,
      max: 1,
      afterBuildTicks: (scale) => (scale.ticks = axis.ends.map((value) => ({ value }))),
    }),
  };
}

/** A line has no length where both neighbours of a point are missing, so that point gets a dot. */
function lineDots(data: Point[]): number[] {
  const isMissing = (point?: Point): boolean => !point || Number.isNaN(point.x + point.y);
  return data.map((_, at) => (isMissing(data[at - 1]) && isMissing(data[at + 1]) ? 2.5 : 0));
}

function datasetOf(plot: Plot, index: number, data: Point[]): ChartDataset<"scatter", Point[]> {
  const { name, style, values } = plot.series[index]!;
  const colour = COLOURS[index % COLOURS.length];
  const isLine = style === "line";
  const isShort = values.length <= MAX_DOTS;
  // In a shared plot, a line's dots would hide the points that it was fitted to.
  const hasDots = !isLine || (isShort && !plot.hasLegend);
  const radius = isShort ? 3.5 : values.length > 1000 ? 1.5 : 2.5;
  return {
    label: name,
    data,
    showLine: isLine,
    order: isLine ? 0 : 1,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: isLine ? 2 : 0,
    borderJoinStyle: "round",
    pointRadius: hasDots ? radius - Number(isLine) : lineDots(data),
  };
}

/** Draws a dashed pink rule at each of `places` along the x axis. */
function notFiniteMarks(places: number[]): Plugin<"scatter"> {
  return {
    id: "not-finite",
    beforeDatasetsDraw({ ctx, chartArea, scales }) {
      ctx.save();
      ctx.strokeStyle = NOT_FINITE_COLOUR;
      ctx.setLineDash([3, 3]);
      ctx.beginPath();
      for (const x of new Set(places.map((at) => Math.floor(scales.x!.getPixelForValue(at))))) {
        ctx.moveTo(x + 0.5, chartArea.top);
        ctx.lineTo(x + 0.5, chartArea.bottom);
      }
      ctx.stroke();
      ctx.restore();
    },
  };
}

function configurationOf(plot: Plot, point: (index: number) => void): Configuration {
  const { x, series, logX, logY, hasLegend } = plot;
  const xs = x?.values ?? series[0]!.values.map((_, index) => index);
  const across = new Axis([xs], logX);
  const up = new Axis(
    series.map(({ values }) => values),
    logY,
  );
  const datasets = series.map((one, index) =>
    datasetOf(plot, index, pointsOf([xs, one.values], [across, up], one.style)),
  );
  const gaps = xs.filter((_, index) =>
    series.some(({ values }) => !Number.isFinite(values[index])),
  );
  const [low, high] = across.ends;
  return {
    type: "scatter",
    data: { datasets },
    plugins: [notFiniteMarks(Array.from(gaps, (value) => across.place(value)))],
    options: {
      animation: false,
      maintainAspectRatio: false,
      devicePixelRatio: Math.max(2, devicePixelRatio),
      interaction: { mode: "nearest", axis: x ? "xy" : "x", intersect: false },
      onHover: (_, [near]) => near && point(datasets[near.datasetIndex]!.data[near.index]!.index),
      scales: {
        x: { suggestedMin: low, suggestedMax: high, ...scaleOf(across, x?.name, !x) },
        y: scaleOf(up, hasLegend ? undefined : series[0]!.name || undefined, false),
      },
      plugins: {
        legend: {
          display: hasLegend,
          onClick: () => {},
          labels: {
            boxWidth: 10,
            boxHeight: 10,
            sort: (a, b) => a.datasetIndex! - b.datasetIndex!,
          },
        },
      },
    },
  };
}

/** Chart.js keeps a chart until it is destroyed, so this has one only while it is in the page. */
class ChartElement extends HTMLElement {
  readonly canvas = element("canvas");
  configure?: () => Configuration;
  private chart?: Chart<"scatter", Point[]>;

  connectedCallback(): void {
    this.append(this.canvas);
    Chart.defaults.color = getComputedStyle(this).color;
    this.chart = new Chart(this.canvas, this.configure!());
  }

  disconnectedCallback(): void {
    this.chart?.destroy();
  }
}
customElements.define("bagl-chart", ChartElement);

/** `point` is told the index of the element that is nearest to the pointer. */
export function chart(plot: Plot, point: (index: number) => void): ChartElement {
  const made = new ChartElement();
  made.configure = () => configurationOf(plot, point);
  return made;
}

/** A canvas does not follow the style sheet, so each is drawn again when the theme changes. */
export function redrawCharts(): void {
  for (const shown of document.querySelectorAll<ChartElement>("bagl-chart")) {
    shown.disconnectedCallback();
    shown.connectedCallback();
  }
}
