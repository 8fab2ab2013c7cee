// The frame of the page: its tabs, the summary of health, and the chime.

import { showCounts } from "./counts.js";
import { $, fill, setOptions, setText } from "./dom.js";
import { showEvents } from "./events.js";
import "./live.js";
import { followPictures } from "./pictures.js";
import { followSite, site } from "./site.js";
import { EVENT_TYPES, plural } from "./wording.js";
import { showZones } from "./zones.js";

const VIEWS = new Map([["#live", () => {}], ["#events", showEvents], ["#counts", showCounts], ["#zones", showZones]]);
let audio = null;

function showView() {
  const chosen = VIEWS.has(location.hash) ? location.hash : "#live";
  for (const link of $("nav").children) {
    $(`${link.hash}-view`).hidden = link.hash !== chosen;
    link.ariaCurrent = link.hash === chosen ? "page" : null;
  }
  scrollTo(0, 0);
  VIEWS.get(chosen)();
}

function showHealth() {
  const { cameras, problems } = site;
  const count = (state) => cameras.filter((camera) => camera.state === state).length;
  const live = count("online");
  const ended = cameras.length > 0 && count("ended") === cameras.length;
  const all = plural(cameras.length, "camera");
  const words = !cameras.length ? "No cameras" : ended ? "Ended" : live === cameras.length ? `${all} live` : `${live} of ${all} live`;
  const tone = problems.length ? "bad" : live && live === cameras.length ? "good" : "note";
  setText(fill($("#health"), { class: `pill ${tone}` }), words);
  setText($("#problems"), problems.join("\n"));
  $("#problems").hidden = !problems.length;
  document.title = problems.length ? "(!) irwatch" : "irwatch";
  for (const select of document.querySelectorAll("[data-cameras]")) {
    setOptions(select, [["", "All cameras"], ...cameras.map(({ key, title }) => [key, title])]);
  }
}

function chime() {
  if (!audio) return;
  const [tone, volume, start] = [audio.createOscillator(), audio.createGain(), audio.currentTime];
  tone.frequency.setValueAtTime(660, start).setValueAtTime(880, start + 0.15);
  volume.gain.setValueAtTime(0.3, start).exponentialRampToValueAtTime(0.001, start + 0.7);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  tone.stop(start + 0.7);
}

// Browsers allow sound only after a click, so the choice cannot outlast a reload.
$("#sound").onclick = () => {
  audio?.close();
  audio = audio ? null : new AudioContext();
  setText(fill($("#sound"), { "aria-pressed": Boolean(audio) }).lastElementChild, audio ? "Sound on" : "Sound off");
  chime();
};

for (const select of document.querySelectorAll("select[name=type]")) {
  setOptions(select, [["", "All events"], ...Object.entries(EVENT_TYPES)]);
}
site.addEventListener("change", showHealth);
site.addEventListener("events", ({ detail }) => detail.length && chime());
addEventListener("hashchange", showView);
showView();
followSite();
followPictures();
