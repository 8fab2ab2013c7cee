// Counts over time: stacked bars, and a table of totals.

import { get, latestOnly } from "./api.js";
import { $, html, setText, svg, swatch, toast } from "./dom.js";
import { cameraName, now, site } from "./site.js";
import { CATEGORY_COLOURS, EVENT_TYPES, PALETTE, capital, endOfMinute, plural } from "./wording.js";

const HOUR = 3600;
const DAY = 24 * HOUR;
const PERIODS = {
  minutes: { bars: 40, seconds: 15, name: "15 seconds" },
  hour: { bars: 60, seconds: 60, name: "1 minute" },
  day: { bars: 24, seconds: HOUR, name: "1 hour" },
  week: { bars: 7, seconds: DAY, name: "1 day" },
  month: { bars: 30, seconds: DAY, name: "1 day" },
};
const GROUPS = {
  category: (row) => row.category ?? "no object",
  label: (row) => row.label ?? row.category ?? "no object",
  type: (row) => EVENT_TYPES[row.type],
  rule: (row) => [row.rule ?? "no rule", row.direction].join(" ").trim(),
  camera: (row) => cameraName(row.camera),
};
const filter = $("#count-filter");
let askedAt = 0;

export const showCounts = latestOnly(async (isCurrent) => {
  askedAt = performance.now();
  const { period: periodName, group, until, ...choices } = Object.fromEntries(new FormData(filter));
  const period = PERIODS[periodName];
  const starts = barStarts(period, until ? endOfMinute(until) * 1000 - 1 : now());
  // Days are added up from hours, because some have 23 or 25.
  const query = { ...choices, since: starts[0], until: endOfMinute(until), bucket_seconds: Math.min(period.seconds, HOUR) };
  const rows = await get("counts", query).catch((error) => toast(error.message));
  if (!rows || !isCurrent()) return;

  const series = toSeries(rows, GROUPS[group]);
  setText($("#count-title"), `${plural(sum(rows), "event")} · ${period.name} a bar`);
  $("#legend").replaceChildren(...series.map(({ name, colour, rows }) => html("span", {}, swatch(colour), `${name} ${sum(rows)}`)));
  drawChart(series, starts, period);
  drawTotals(rows, ["category", "label"].includes(group) ? series : toSeries(rows, GROUPS.category));
});

const sum = (rows) => rows.reduce((total, row) => total + row.count, 0);

/** When each bar begins, in seconds, on the boundaries of local time. */
function barStarts({ bars, seconds }, end) {
  const midnight = new Date(new Date(end).setHours(0, 0, 0, 0));
  const last = midnight / 1000 + Math.floor((end - midnight) / 1000 / seconds) * seconds;
  return Array.from({ length: bars }, (_, index) => {
    const back = bars - 1 - index;
    return seconds === DAY ? new Date(midnight).setDate(midnight.getDate() - back) / 1000 : last - back * seconds;
  });
}

/** The largest groups, each with a colour; the rest share the last one. */
function toSeries(rows, nameOf) {
  const groups = [...Map.groupBy(rows, nameOf)].sort((a, b) => sum(b[1]) - sum(a[1]));
  if (groups.length > PALETTE.length) groups.push(["others", groups.splice(PALETTE.length - 1).flatMap(([, rest]) => rest)]);
  const free = PALETTE.filter((colour) => !groups.some(([name]) => CATEGORY_COLOURS.get(name) === colour));
  groups.sort(([a], [b]) => a.localeCompare(b));
  return groups.map(([name, rows]) => ({ name, rows, colour: CATEGORY_COLOURS.get(name) ?? free.shift() }));
}

function drawChart(series, starts, period) {
  const chart = $("#chart");
  const stacks = starts.map(() => series.map(() => 0));
  series.forEach(({ rows }, layer) => {
    for (const row of rows) stacks[Math.max(0, starts.findLastIndex((start) => start <= row.start))][layer] += row.count;
  });
  const peak = Math.max(4, ...stacks.map((stack) => stack.reduce((a, b) => a + b, 0)));
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(peak / 4))).find((size) => size >= peak / 5);
  const top = Math.ceil(peak / step) * step;
  const [left, right, bottom] = [26 + 7 * String(top).length, chart.clientWidth - 20, chart.clientHeight - 30];
  const y = (count) => bottom - (count / top) * (bottom - 10);
  const pitch = (right - left) / starts.length;
  const format = period.seconds === DAY ? { day: "numeric", month: "short" } : { hour: "2-digit", minute: "2-digit" };
  const time = (start) => new Date(start * 1000).toLocaleString([], format);

  chart.replaceChildren();
  for (let count = 0; count <= top; count += step) {
    chart.append(
      svg("line", { x1: left, x2: right, y1: y(count), y2: y(count) }),
      svg("text", { x: left - 8, y: y(count) + 4, "text-anchor": "end" }, count),
    );
  }
  let labelledAt = -Infinity;
  stacks.forEach((stack, index) => {
    const x = left + index * pitch;
    const tip = series.flatMap(({ name }, layer) => (stack[layer] ? [`${name}: ${stack[layer]}`] : []));
    const bar = svg("g", {}, svg("title", {}, [time(starts[index]), ...tip].join("\n")));
    let below = 0;
    stack.forEach((count, layer) => {
      const shape = { x: x + pitch * 0.12, width: pitch * 0.76, y: y((below += count)), height: bottom - y(count) };
      if (count) bar.append(svg("rect", { ...shape, fill: series[layer].colour }));
    });
    chart.append(bar);
    const round = starts[index] % (period.seconds === 60 ? 300 : 60) === 0;
    if (round && x - labelledAt > 72 && x + pitch / 2 < right - 8) {
      chart.append(svg("text", { x: x + pitch / 2, y: bottom + 19, "text-anchor": "middle" }, time(starts[index])));
      labelledAt = x;
    }
  });
}

function drawTotals(rows, series) {
  const what = (row) => [row.rule, EVENT_TYPES[row.type], row.direction].filter(Boolean).join(" · ");
  const lines = [...Map.groupBy(rows, (row) => `${cameraName(row.camera)}\n${what(row)}`)].sort(([a], [b]) => a.localeCompare(b));
  const members = series.map((one) => new Set(one.rows));
  const line = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell.toLocaleString())));
  $("#totals").parentElement.hidden = !rows.length;
  $("#totals").replaceChildren(
    line("th", ["Camera", "Event", "Total", ...series.map(({ name }) => capital(name))]),
    ...lines.map(([key, rows]) =>
      line("td", [...key.split("\n"), sum(rows), ...members.map((member) => sum(rows.filter((row) => member.has(row))) || "–")]),
    ),
  );
}

function refresh() {
  if (!$("#counts-view").hidden) showCounts();
}

filter.onchange = refresh;
addEventListener("resize", refresh);
site.addEventListener("change", () => {
  // A month of counts is real work for the store, and hardly changes in a minute.
  const seconds = PERIODS[filter.elements.period.value].seconds >= HOUR ? 60 : 3;
  const reachable = site.cameras.some((camera) => camera.state !== "unreachable");
  if (reachable && !document.hidden && performance.now() - askedAt > seconds * 1000) refresh();
});
