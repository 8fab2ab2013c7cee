// Drawing zones and lines on a camera's picture. The viewer checks them as a config would, and writes the TOML.

import { get, latestOnly, post } from "./api.js";
import { $, fill, html, icon, setOptions, setText, svg, swatch, toast } from "./dom.js";
import { screens } from "./pictures.js";
import { site } from "./site.js";
import { PALETTE } from "./wording.js";

const KINDS = {
  zones: { noun: "zone", colour: PALETTE[2], points: "polygon" },
  lines: { noun: "line", colour: PALETTE[5], points: "points" },
  parking: { noun: "parking", colour: PALETTE[1], points: "polygon" },
  ignore: { noun: "ignored", colour: PALETTE[4] },
};
const drawing = $("#drawing");
const screen = { camera: "", serial: 0, canvas: $("#board canvas"), drawn: ({ width, height }) => resize(width, height) };
// Each camera's shapes: {kind, name, points, rule}. `rule` keeps the settings that the page doesn't edit.
const drafts = new Map();
let shapes = null;
let placing = null;
let dragged = null;
let size = { width: 0, height: 0 };

export const showZones = latestOnly(async (isCurrent) => {
  const camera = $("#zone-camera").value;
  if (!camera) return;
  if (camera !== screen.camera) {
    const { status } = site.cameras.find(({ key }) => key === camera);
    [shapes, placing] = [null, null];
    Object.assign(screen, { camera, serial: 0 });
    Object.assign(screen.canvas, { width: status.width ?? 640, height: status.height ?? 480 });
    resize(status.width ?? 0, status.height ?? 0);
  }
  if (!drafts.has(camera)) {
    const rules = await get("rules", { camera }).catch((error) => toast(error.message));
    if (rules && isCurrent()) drafts.set(camera, toShapes(rules));
  }
  if (!isCurrent()) return;
  shapes = drafts.get(camera) ?? null;
  changed();
});

function toShapes(rules) {
  return Object.entries(KINDS).flatMap(([kind, { points }]) =>
    kind === "ignore"
      ? (rules.ignore ?? []).map((points) => ({ kind, points }))
      : Object.entries(rules[kind] ?? {}).map(([name, rule]) => ({ kind, name, points: rule[points], rule })),
  );
}

const writeToml = latestOnly(async (isCurrent) => {
  const named = shapes.filter((shape) => shape.kind !== "ignore");
  const twice = named.find((shape, index) => named.slice(0, index).some(({ kind, name }) => kind === shape.kind && name === shape.name));
  const rules = { ignore: shapes.filter((shape) => shape.kind === "ignore").map((shape) => shape.points) };
  for (const [kind, group] of Map.groupBy(named, (shape) => shape.kind)) {
    rules[kind] = Object.fromEntries(group.map(({ name, points, rule }) => [name, { ...rule, [KINDS[kind].points]: points }]));
  }
  const { toml = "", message = "" } = twice
    ? { message: `Two shapes are named ${twice.name}: rename one.` }
    : await post("toml", { camera: screen.camera, rules }).catch((error) => error);
  if (!isCurrent()) return;
  $("#toml").value = toml;
  $("#copy").disabled = !toml;
  setText($("#toml-error"), message);
});

function changed() {
  draw();
  $("#shapes").replaceChildren(...(shapes ?? []).map(row));
  if (shapes) writeToml();
}

function row(shape) {
  const { noun, colour } = KINDS[shape.kind];
  const edit = (apply) => ({ target }) => (apply(target.value), draw(), writeToml());
  const seconds = (text, field) => {
    const input = edit((value) => (shape.rule[field] = value === "" ? undefined : +value));
    return html("label", {}, text, html("input", { type: "number", min: 1, value: shape.rule[field] ?? "", input }));
  };
  const direction = () => {
    const select = html("select", { change: edit((value) => (shape.rule.direction = value || null)) });
    setOptions(select, [["", "Both ways"], ["forward", "Forward"], ["backward", "Backward"]]);
    return html("label", {}, "Counts", Object.assign(select, { value: shape.rule.direction ?? "" }));
  };
  const name = () => html("label", {}, `Name of ${noun}`, html("input", { value: shape.name, input: edit((value) => (shape.name = value.trim())) }));
  const fields = {
    zones: () => [name(), seconds("Loitering after (s)", "loiter_seconds")],
    lines: () => [name(), direction()],
    parking: () => [name(), seconds("Parked after (s)", "seconds")],
    ignore: () => [html("p", {}, "Ignored area")],
  };
  const remove = () => (shapes.splice(shapes.indexOf(shape), 1), changed());
  const button = html("button", { class: "quiet", "aria-label": "Delete", click: remove }, icon("close"));
  return html("div", { class: "shape" }, swatch(colour), ...fields[shape.kind](), button);
}

function resize(width, height) {
  if (width === size.width && height === size.height) return;
  size = { width, height };
  drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  draw();
}

function draw() {
  // Source pixels to a screen pixel, so that handles and words keep their size.
  const unit = 1 / (drawing.getScreenCTM()?.a || 1);
  const all = [...(shapes ?? []), placing].filter((shape) => shape?.points?.length);
  drawing.replaceChildren(...all.map((shape) => outline(shape, unit)));
  drawing.classList.toggle("placing", Boolean(placing));
  for (const button of $("#tools").children) {
    fill(button, { "aria-pressed": button.dataset.kind === placing?.kind }).disabled = !shapes || !size.width;
  }
  const line = placing?.kind === "lines";
  $("#cancel").hidden = !placing;
  $("#finish").hidden = !placing || line;
  $("#finish").disabled = !canClose();
  const hint = line ? "Click the two ends of the line." : "Click each corner, then the first one again.";
  setText($("#zone-hint"), placing ? hint : "Draw on the ground: objects are judged by where they touch it. Drag a corner to move it.");
}

function outline(shape, unit) {
  const { kind, points } = shape;
  const open = kind === "lines" || shape === placing;
  const label = (text, x, y) => {
    const inside = { x: clamp(x, size.width - 40 * unit, 40 * unit), y: clamp(y, size.height - 6 * unit, 16 * unit) };
    return svg("text", { ...inside, "font-size": 14 * unit, "text-anchor": "middle" }, text);
  };
  const [x, y] = [0, 1].map((axis) => points.reduce((total, point) => total + point[axis], 0) / points.length);
  const group = svg("g", { colour: KINDS[kind].colour }, svg(open ? "polyline" : "polygon", { points: points.join(" ") }));
  if (kind === "lines" && shape !== placing) {
    // Forward is left to right across a line drawn from top to bottom.
    const [[x0, y0], [x1, y1]] = points;
    const angle = Math.atan2(x0 - x1, y1 - y0);
    const at = (length, turn = 0) => [(x0 + x1) / 2 + length * unit * Math.cos(angle + turn), (y0 + y1) / 2 + length * unit * Math.sin(angle + turn)];
    const arrow = [at(0), at(34), at(25, 0.3), at(34), at(25, -0.3)];
    const [wordX, wordY] = at(44 + 22 * Math.abs(Math.cos(angle)));
    group.append(svg("polyline", { points: arrow.join(" ") }), label("forward", wordX, wordY + 5 * unit), label(shape.name, x0, y0 - 12 * unit));
  } else if (shape !== placing) group.append(label(shape.name ?? "ignored", x, y));
  for (const point of points) {
    group.append(Object.assign(svg("circle", { cx: point[0], cy: point[1], r: 6 * unit }), { point }));
  }
  return group;
}

const clamp = (value, high, low = 0) => Math.max(low, Math.min(high, value));

const canClose = () => placing?.points.length >= 3;

function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(drawing.getScreenCTM().inverse());
  return [clamp(Math.round(x), size.width), clamp(Math.round(y), size.height)];
}

function finish() {
  let number = 1;
  const name = () => `${KINDS[placing.kind].noun}${number}`;
  while (shapes.some((shape) => shape.name === name())) number++;
  shapes.push(placing.kind === "ignore" ? placing : { ...placing, name: name(), rule: {} });
  placing = null;
  changed();
}

function cancel() {
  placing = null;
  draw();
}

drawing.onclick = (event) => {
  if (!placing) return;
  if (placing.points.includes(event.target.point)) {
    if (canClose()) finish();
    return;
  }
  placing.points.push(pointOf(event));
  if (placing.kind === "lines" && placing.points.length === 2) finish();
  else draw();
};
drawing.onpointerdown = ({ target, pointerId }) => {
  dragged = placing ? null : target.point;
  if (dragged) drawing.setPointerCapture(pointerId);
};
drawing.onpointermove = (event) => dragged && (Object.assign(dragged, pointOf(event)), draw());
drawing.onlostpointercapture = () => dragged && ((dragged = null), writeToml());

for (const button of $("#tools").children) {
  button.onclick = () => ((placing = { kind: button.dataset.kind, points: [] }), draw());
}
$("#finish").onclick = finish;
$("#cancel").onclick = cancel;
$("#zone-camera").onchange = () => showZones();
$("#copy").onclick = () => {
  // navigator.clipboard is missing on plain HTTP, which is how most sites reach the viewer.
  $("#toml").select();
  if (document.execCommand("copy")) toast("Copied");
};
addEventListener("keydown", ({ key }) => key === "Escape" && cancel());
new ResizeObserver(draw).observe(drawing);
screens.add(screen);

site.addEventListener("change", () => {
  setOptions($("#zone-camera"), site.cameras.map(({ key, title }) => [key, title]));
  if (!$("#zones-view").hidden && $("#zone-camera").value !== screen.camera) showZones();
});
