// Live pictures. The page asks for the next ones only when it has drawn the last, so none can queue up on the
// way. One request serves all cameras, because a browser opens only six connections to a server.

import { request, sleep } from "./api.js";

const ROUND_MS = 50;
// A picture is on screen for about two transfers. Halving its sides keeps that well under a second.
const SLOW_TRANSFER_MS = 250;
const FAST_TRANSFER_MS = 40;

/** Each has `camera` (its key), `canvas`, `serial` of the picture it shows, and `drawn(overlay)`. */
export const screens = new Set();

export async function followPictures() {
  let shrink = 1;
  let fastRounds = 0;
  for (;;) {
    const pause = sleep(ROUND_MS);
    const visible = document.hidden ? [] : [...screens].filter(inView);
    if (visible.length) {
      try {
        const transfer = await drawNext(visible, shrink);
        fastRounds = transfer < FAST_TRANSFER_MS ? fastRounds + 1 : 0;
        if (transfer > SLOW_TRANSFER_MS) shrink = Math.min(8, shrink * 2);
        else if (fastRounds >= 10) [shrink, fastRounds] = [Math.max(1, shrink / 2), 0];
      } catch {
        shrink = Math.min(8, shrink * 2);
        await sleep(500);
      }
    }
    await pause;
  }
}

export function inView({ camera, canvas }) {
  const { top, bottom, height } = canvas.getBoundingClientRect();
  return Boolean(camera) && height > 0 && bottom > 0 && top < innerHeight;
}

/** Returns how long the pictures took to come through, in milliseconds. */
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
  return transfer;
}
