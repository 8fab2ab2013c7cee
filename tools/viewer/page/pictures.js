// Live pictures. The page asks for the next ones only when it has drawn the last, so none can queue up on the
// way. One request serves all cameras, because a browser opens only six connections to a server.

import { request, sleep } from "./api.js";

const ROUND_MS = 50;
// A picture is on screen for about two transfers and two round trips, which must stay under a second.
const SLOW_TRANSFER_MS = 150;
// Doubling them takes three to four times the bytes.
const FAST_TRANSFER_MS = 40;

/** Each has `camera` (its key), `canvas`, `serial` of the picture it shows, and `drawn(overlay)`. */
export const screens = new Set();

export async function followPictures() {
  let shrink = 1;
  let transfers = [];
  for (;;) {
    const pause = sleep(ROUND_MS);
    const visible = document.hidden ? [] : [...screens].filter(inView);
    if (visible.length) {
      try {
        const transfer = await drawNext(visible, shrink);
        if (transfer != null) transfers = [transfer, ...transfers.slice(0, 7)];
        const better = nextShrink(shrink, transfers);
        if (better !== shrink) [shrink, transfers] = [better, []];
      } catch {
        shrink = Math.min(8, shrink * 2);
        await sleep(500);
      }
    }
    await pause;
  }
}

/** `transfers` are the latest at this size, newest first. One late transfer may be just a busy moment. */
function nextShrink(shrink, transfers) {
  const [last = 0, before = 0] = transfers;
  if (last + before > 2 * SLOW_TRANSFER_MS && last > SLOW_TRANSFER_MS) return Math.min(8, shrink * 2);
  return transfers.filter((time) => time < FAST_TRANSFER_MS).length >= 6 ? Math.max(1, shrink / 2) : shrink;
}

export function inView({ camera, canvas }) {
  const { top, bottom, height } = canvas.getBoundingClientRect();
  return Boolean(camera) && height > 0 && bottom > 0 && top < innerHeight;
}

/** Returns how long the pictures took to come through, in milliseconds, or null if there were none. */
async function drawNext(visible, shrink) {
  const asked = visible.map((screen) => [screen, screen.camera]);
  const shown = Object.fromEntries(visible.map((screen) => [screen.camera, screen.serial]));
  const response = await request("api/pictures", { shown, shrink }, 5000);
  const start = performance.now();
  const body = await response.arrayBuffer();
  const transfer = performance.now() - start;

  // A line of JSON lists the pictures, and their bytes follow.
  let offset = new Uint8Array(body).indexOf(10) + 1;
  const pictures = JSON.parse(new TextDecoder().decode(body.slice(0, offset)));
  await Promise.all(
    pictures.map(async ({ camera, serial, size, overlay }) => {
      const bitmap = await createImageBitmap(new Blob([body.slice(offset, (offset += size))]));
      for (const [screen, key] of asked) {
        if (key !== camera || screen.camera !== camera) continue;
        const { width, height } = bitmap;
        if (screen.canvas.width !== width || screen.canvas.height !== height) Object.assign(screen.canvas, { width, height });
        screen.canvas.getContext("2d").drawImage(bitmap, 0, 0);
        screen.serial = serial;
        screen.drawn(overlay);
      }
      bitmap.close();
    }),
  );
  return pictures.length ? transfer : null;
}
