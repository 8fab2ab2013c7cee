// One event in full: its snapshot or clip, its facts, and the correction of its label.

import { address, get, latestOnly, post, request, sleep } from "./api.js";
import { $, fill, setFacts, setOptions, setText } from "./dom.js";
import { cameraName, site } from "./site.js";
import { capital, clock, day, objectFacts } from "./wording.js";

const PRE_ROLL_SECONDS = 5;
const dialog = $("#event");
const video = $("#event-clip");
const form = $("#correction");
// The labels met so far, each with its category.
const labels = new Map();
let shown = null;

export function suggestLabels(entries) {
  for (const { event, correction } of entries) {
    if (event.object?.label) labels.set(event.object.label, event.object.category);
    if (correction && !labels.has(correction)) labels.set(correction, "");
  }
}

export function openEvent(entry) {
  shown = entry;
  const { camera, event } = entry;
  const reference = { camera, id: event.id, store: event.store };
  setText($("#event-title"), capital(entry.words));
  setText($("#event-when"), `${day(event.timestamp)}, ${clock(event.timestamp)} · ${cameraName(camera)}`);
  setFacts($("#event-facts"), [
    ...(event.object ? objectFacts(event.object) : []),
    ["Track", event.object?.track],
    ["Event", event.stored ? event.id : `${event.id}, not saved to disk`],
  ]);

  $("#event-media").hidden = !event.snapshot && event.clip === "none";
  $("#event-snapshot").hidden = $("#save-snapshot").hidden = !event.snapshot;
  video.hidden = $("#save-clip").hidden = $("#swap-media").hidden = true;
  $("#event-snapshot").removeAttribute("src");
  if (event.snapshot) {
    const source = address("snapshot", reference);
    $("#event-snapshot").src = source;
    fill($("#save-snapshot"), { href: source, download: `${event.camera}-${event.id}.jpg` });
  }

  form.hidden = !event.crop;
  form.elements.label.value = entry.correction ?? "";
  const categories = site.categories.filter((name) => name !== "unknown");
  setOptions(form.elements.category, [["", "Choose…"], ...categories.map((name) => [name, capital(name)])]);
  // Not the event's own category, which is as likely to be wrong as its label.
  form.elements.category.value = "";
  $("#labels").replaceChildren(...[...labels.keys()].sort().map((label) => new Option(label)));
  showCorrection(entry.correction ? `Corrected to ${entry.correction}.` : "");

  dialog.showModal();
  playClip(reference, event);
}

const playClip = latestOnly(async (isCurrent, reference, event) => {
  const wanted = () => isCurrent() && dialog.open;
  const note = (text) => wanted() && setText($("#clip-note"), text);
  try {
    while (event.clip === "pending" && wanted()) {
      event = await get("event", reference);
      if (event.clip !== "pending") break;
      note("The clip is still being recorded…");
      await sleep(1000);
    }
    if (event.clip !== "ready") return note("This event has no clip.");
    note("Loading the clip…");
    // Held whole, a clip can be sought in every browser, and saved without a second download.
    const clip = await (await request(address("clip", reference), null, 120_000)).blob();
    if (!wanted()) return;
    video.src = URL.createObjectURL(clip);
    video.currentTime = Math.max(0, event.clip_offset - PRE_ROLL_SECONDS);
    fill($("#save-clip"), { href: video.src, download: `${event.camera}-${event.id}.mp4` });
    $("#save-clip").hidden = false;
    $("#swap-media").hidden = !event.snapshot;
    showMedia(true);
    note(`The event is ${Math.round(event.clip_offset)} s into the clip.`);
  } catch (error) {
    note(error.message);
  }
});

async function correct(label, category) {
  const entry = shown;
  try {
    const saved = await post("correction", { camera: entry.camera, id: entry.event.id, store: entry.event.store, label, category });
    entry.correction = saved.label;
    if (category) labels.set(saved.label, category);
    showCorrection(label ? `Saved as ${saved.label}, for irwatch train, in ${saved.folder}` : "The correction is withdrawn.");
    dialog.dispatchEvent(new CustomEvent("corrected", { detail: entry }));
  } catch (error) {
    showCorrection(error.message, "bad");
  }
}

function showCorrection(text, tone = "good") {
  setText(fill($("#correction-note"), { class: `note ${tone}` }), text);
  $("#uncorrect").hidden = !shown.correction;
}

/** In the spelling of a known label, or in lower case like the model's own: "Van" must not become a new class. */
function typedLabel() {
  const typed = form.elements.label.value.trim().toLowerCase();
  return [...labels.keys()].find((label) => label.toLowerCase() === typed) ?? typed;
}

function showMedia(clip) {
  video.hidden = !clip;
  $("#event-snapshot").hidden = clip;
  setText($("#swap-media"), clip ? "Show snapshot" : "Show clip");
  if (clip) video.play().catch(() => {}); // A phone that saves power waits for a tap instead.
  else video.pause();
}

$("#swap-media").onclick = () => showMedia(video.hidden);
form.elements.label.oninput = () => {
  const label = typedLabel();
  const category = labels.get(label) || label;
  if ([...form.elements.category.options].some(({ value }) => value && value === category)) form.elements.category.value = category;
};
form.onsubmit = (event) => {
  event.preventDefault();
  correct(typedLabel(), form.elements.category.value);
};
$("#clutter").onclick = () => correct("clutter", null);
$("#uncorrect").onclick = () => correct(null, null);
$("#event-close").onclick = () => dialog.close();
dialog.onpointerdown = ({ target }) => target === dialog && dialog.close();
dialog.onclose = () => {
  URL.revokeObjectURL(video.src);
  video.removeAttribute("src");
  video.load();
};
