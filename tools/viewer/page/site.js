// What the page knows about the cameras, refreshed twice a second.

import { get, sleep } from "./api.js";

/** Fires "change" after each refresh, and "events" when the lists are out of date, with the alarmed cameras. */
export const site = Object.assign(new EventTarget(), { cameras: [], problems: [], categories: [], clockOffset: 0 });

export const cameraName = (key) => site.cameras.find((camera) => camera.key === key)?.title ?? key;

/** The viewer's time in milliseconds, since this device's clock may be wrong. */
export const now = () => Date.now() + site.clockOffset;

export async function followSite() {
  for (;;) {
    const before = new Map(site.cameras.map((camera) => [camera.key, camera]));
    try {
      const { timestamp, ...state } = await get("cameras", {}, 5000);
      Object.assign(site, state, { clockOffset: timestamp * 1000 - Date.now() });
    } catch (error) {
      site.problems = [`${error.message} What you see is not current.`];
      for (const camera of site.cameras) camera.state = "unreachable";
    }
    site.dispatchEvent(new Event("change"));
    const changed = site.cameras.filter((camera) => mark(before.get(camera.key)) !== mark(camera));
    const detail = changed.filter(({ key, last_event }) => before.has(key) && last_event && last_event !== before.get(key).last_event);
    if (changed.length) site.dispatchEvent(new CustomEvent("events", { detail }));
    await sleep(500);
  }
}

const mark = (camera) => camera && `${camera.status.run} ${camera.last_event}`;
