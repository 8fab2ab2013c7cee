// A tile for each camera: its picture, its health, and what it sees.

import { post } from "./api.js";
import { $, fill, html, icon, setChildren, setText, svg, swatch, toast } from "./dom.js";
import { inView, screens } from "./pictures.js";
import { site } from "./site.js";
import { chooseTrack, isChosen, updateTrack } from "./track.js";
import { CATEGORY_COLOURS, PALETTE, capital } from "./wording.js";

const STATES = {
  starting: ["Starting", "warn"],
  online: ["Live", "good"],
  offline: ["Offline", "bad"],
  unreachable: ["No contact", "bad"],
  ended: ["Ended", "note"],
};

class Tile {
  serial = 0;
  drawnAt = performance.now();

  constructor(key) {
    this.camera = key;
    this.title = html("h2");
    this.state = html("span");
    this.rate = html("span", { class: "rate note" });
    this.arm = html("button", { class: "quiet arm", click: () => this.toggleArming() }, icon("shield"), html("span"));
    this.enlarge = html("button", { class: "quiet", "aria-label": "Enlarge", "aria-pressed": false }, icon("enlarge"));
    this.enlarge.onclick = () => this.enlarge.setAttribute("aria-pressed", this.element.classList.toggle("enlarged"));
    this.canvas = html("canvas", { width: 640, height: 480 });
    this.boxes = svg("svg");
    this.veil = html("div", { class: "veil" });
    this.chips = html("div", { class: "chips", "data-hint": "Nothing in view" });
    this.element = html(
      "article",
      { class: "tile panel", animationend: () => this.element.classList.remove("alarm") },
      html("header", {}, this.title, this.state, this.rate, this.arm, this.enlarge),
      html("div", { class: "screen" }, this.canvas, this.boxes, this.veil),
      this.chips,
    );
    this.element.tile = this;
    screens.add(this);
  }

  update({ title, state, status }) {
    const online = state === "online";
    const [word, tone] = online && status.tampered ? ["Tampered", "bad"] : STATES[state];
    setText(fill(this.title, { title }), title);
    setText(fill(this.state, { class: `pill ${tone}` }), word);
    const dropped = status.dropped ? ` · ${status.dropped.toLocaleString()} dropped` : "";
    setText(this.rate, online ? `${+status.fps.toFixed(status.fps < 5 ? 1 : 0)} fps${dropped}` : "");
    this.armed = status.armed;
    fill(this.arm, { "aria-pressed": status.armed, title: status.armed ? "Disarm this camera" : "Arm this camera" });
    setText(this.arm.lastChild, status.armed ? "Armed" : "Disarmed");
    this.arm.disabled = state === "unreachable";
    this.enlarge.hidden = site.cameras.length < 2 && !this.element.matches(".enlarged");

    // A frozen picture must never pass for a quiet scene.
    if (!inView(this)) this.drawnAt = performance.now();
    const frozen = performance.now() - this.drawnAt > 2000 + (status.fps ? 1000 / status.fps : 0);
    const veils = {
      starting: "Starting…",
      online: frozen || !this.serial ? "Waiting for the picture…" : "",
      offline: capital(status.error ?? "The camera is offline"),
      unreachable: "No contact with irwatch",
      ended: this.serial ? "" : "The source has ended",
    };
    setText(this.veil, veils[state]);
    this.chips.dataset.hint = this.veil.textContent ? "" : status.armed ? "Nothing in view" : "Disarmed · nothing in view";
    if (this.veil.textContent) this.showObjects([]);
  }

  drawn(overlay) {
    this.drawnAt = performance.now();
    this.boxes.setAttribute("viewBox", `0 0 ${overlay.width} ${overlay.height}`);
    this.run = overlay.run;
    this.showObjects(overlay.objects.toSorted((a, b) => a.track - b.track));
    updateTrack(this.camera, overlay);
  }

  showObjects(objects) {
    this.objects = objects;
    const track = (object) => object.track;
    const choose = (id) => () => {
      chooseTrack(this.camera, this.run, this.objects.find((object) => object.track === id));
      this.showObjects(this.objects);
    };
    const updateBox = (rect, { track, box: [x, y, width, height] }) =>
      fill(rect, { x, y, width, height, class: isChosen(this.camera, track) ? "chosen" : "" });
    const updateChip = (chip, object) => {
      fill(chip, { "aria-pressed": isChosen(this.camera, object.track) });
      fill(chip.firstChild, { colour: CATEGORY_COLOURS.get(object.category) ?? PALETTE[3] });
      setText(chip.lastChild, `${object.label ?? object.category} ${object.track}`);
    };
    // A box has moved on by the time a click ends, so it answers to the press.
    setChildren(this.boxes, objects, track, (o) => svg("rect", { pointerdown: choose(o.track) }), updateBox);
    const createChip = (o) => html("button", { click: choose(o.track), title: "Show what the model sees" }, swatch(""), html("span"));
    setChildren(this.chips, objects, track, createChip, updateChip);
  }

  async toggleArming() {
    if (this.armed && !confirm(`Disarm ${this.title.textContent}? It will raise no alarms until it is armed again.`)) return;
    await post("arm", { camera: this.camera, armed: !this.armed }).catch((error) => toast(error.message));
  }
}

/** Chooses the grid with the largest pictures in which all cameras are on screen at once, within reason. */
function arrange(tiles, count) {
  const [gap, frame, smallest] = [16, 98, 170];
  const room = innerHeight - (tiles.getBoundingClientRect().top + scrollY);
  const grids = [1, 2, 3, 4, 5].map((columns) => {
    const byWidth = ((tiles.clientWidth + gap) / columns - gap) * 0.8;
    const rows = Math.ceil(count / columns);
    const byHeight = Math.max(smallest, room / (rows || 1) - gap - frame);
    return { columns, rows, height: Math.floor(Math.min(byWidth, byHeight)) };
  });
  const [best] = grids.sort((a, b) => b.height - a.height || a.rows - b.rows || a.columns - b.columns);
  tiles.style.setProperty("--columns", best.columns);
  tiles.style.setProperty("--picture-height", `${best.height}px`);
}

site.addEventListener("change", () => {
  const tiles = $("#tiles");
  if (tiles.clientWidth) arrange(tiles, site.cameras.length);
  const update = (element, camera) => element.tile.update(camera);
  setChildren(tiles, site.cameras, (camera) => camera.key, (camera) => new Tile(camera.key).element, update);
  for (const screen of screens) if (!screen.canvas.isConnected) screens.delete(screen);
});

site.addEventListener("events", ({ detail }) => {
  for (const element of $("#tiles").children) {
    if (inView(element.tile) && detail.some((camera) => camera.key === element.key)) element.classList.add("alarm");
  }
});
