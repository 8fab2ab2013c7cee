// The chosen track: its crop beside what the model makes of it.

import { get, latestOnly, sleep } from "./api.js";
import { $, setFacts, setText } from "./dom.js";
import { cameraName } from "./site.js";
import { capital, objectFacts } from "./wording.js";

let chosen = null;

export const isChosen = (camera, track) => chosen?.camera === camera && chosen.track === track;

export function chooseTrack(camera, run, object) {
  chosen = { camera, run, track: object.track };
  $("#track").hidden = false;
  $("#track-pictures").hidden = true;
  setText($("#track-note"), "");
  describe(object);
  $("#track").scrollIntoView({ block: "center", behavior: "smooth" });
  followExplanation(chosen);
}

export function updateTrack(camera, overlay) {
  if (chosen?.camera !== camera) return;
  if (overlay.run !== chosen.run) return close();
  const object = overlay.objects.find(({ track }) => track === chosen.track);
  if (object) describe(object);
  setText($("#track-note"), object ? "" : "No longer in view. This is how it was last seen.");
}

function describe(object) {
  setText($("#track-title"), `${capital(object.label ?? object.category)} ${object.track} · ${cameraName(chosen.camera)}`);
  setFacts($("#track-facts"), objectFacts(object));
}

const followExplanation = latestOnly(async (isCurrent, { camera, track }) => {
  while (isCurrent() && chosen) {
    // A track that is hidden for a moment has no explanation, and keeps its last one.
    const idle = document.hidden || $("#live-view").hidden;
    const parts = idle ? null : await get("explanation", { camera, track }).catch(() => null);
    if (parts && isCurrent()) {
      for (const image of $("#track-pictures").querySelectorAll("img")) {
        image.src = `data:image/png;base64,${parts[image.dataset.part]}`;
      }
      $("#track-pictures").hidden = false;
    }
    await sleep(parts ? 300 : 1000);
  }
});

function close() {
  chosen = null;
  $("#track").hidden = true;
}

$("#track-close").onclick = close;
