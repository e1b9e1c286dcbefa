import { writeFileSync } from "node:fs";
import { init } from "echarts";
import { show } from "./report";

const [WIDTH, PANEL_HEIGHT] = [960, 270];
const [OURS, THEIRS, TEXT] = ["#2563eb", "#9ca3af", "#1f2937"];

/** A panel of bars for each workload, all on one linear scale. */
export function drawChart(path: string, contenders: string[], panels: { title: string; values: number[] }[]): void {
  const height = 50 + PANEL_HEIGHT * Math.ceil(panels.length / 2);
  const chart = init(null, null, { renderer: "svg", ssr: true, width: WIDTH, height });
  const max = Math.max(...panels.flatMap(({ values }) => values));
  const corners = panels.map((_, index) => ({
    left: 160 + (index % 2) * (WIDTH / 2),
    top: 60 + Math.floor(index / 2) * PANEL_HEIGHT,
  }));
  const heading = (text, fontSize, corner) => ({ text, ...corner, padding: 0, textStyle: { fontSize, color: TEXT } });
  chart.setOption({
    animation: false,
    backgroundColor: "white",
    textStyle: { fontFamily: "sans-serif" },
    title: [
      heading("Function CPU for each event, in microseconds. Less is better.", 17, { left: 16, top: 16 }),
      ...panels.map(({ title }, index) => heading(`${title} a message`, 14, corners[index])),
    ],
    grid: corners.map(({ left, top }) => ({ left, top: top + 24, width: 260, height: PANEL_HEIGHT - 50 })),
    xAxis: panels.map((_, gridIndex) => ({ gridIndex, type: "value", max, show: false })),
    yAxis: panels.map((_, gridIndex) => ({
      gridIndex,
      type: "category",
      data: contenders,
      inverse: true,
      axisLabel: { color: TEXT },
    })),
    series: panels.map(({ values }, index) => ({
      type: "bar",
      xAxisIndex: index,
      yAxisIndex: index,
      label: { show: true, position: "right", color: TEXT, formatter: ({ value }) => show(value) },
      data: values.map((value, at) => ({
        value,
        itemStyle: { color: contenders[at].startsWith("bigtally") ? OURS : THEIRS },
      })),
    })),
  });
  writeFileSync(path, `${chart.renderToSVGString()}\n`);
  chart.dispose();
}
