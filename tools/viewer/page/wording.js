// How values read on the page.

export const EVENT_TYPES = {
  appeared: "Appeared",
  zone_entered: "Entered",
  zone_left: "Left",
  loitering: "Loitering",
  line_crossed: "Crossed",
  parked: "Parked",
  departed: "Departed",
  tamper: "Covered or turned",
  offline: "Went offline",
  online: "Came back online",
};

export const PALETTE = ["#ffa62b", "#4cc9f0", "#7bd88f", "#c792ea", "#ff7a90", "#f4e285", "#6c8cff", "#98a4b5"];

export const CATEGORY_COLOURS = new Map([
  ["vehicle", PALETTE[0]],
  ["person", PALETTE[1]],
  ["animal", PALETTE[2]],
  ["unknown", PALETTE[7]],
]);

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const percent = (share) => `${Math.round(share * 100)}%`;

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const clock = (timestamp) => new Date(timestamp * 1000).toLocaleTimeString();

export const day = (timestamp) => new Date(timestamp * 1000).toLocaleDateString([], { dateStyle: "full" });

/** The timestamp for a date field, or null when it is empty. "Up to 02:14" includes that minute. */
export const endOfMinute = (text) => (text ? Date.parse(text) / 1000 + 60 : null);

const FACING = ["the camera", "front right", "right", "back right", "away", "back left", "left", "front left"];

const warmth = (heat) => `${heat >= 0.5 ? "Warm" : "Cold"} (${percent(heat)})`;

/** [term, value] pairs about a detected object; the value is null where nothing is known. */
export function objectFacts(object) {
  const { pose, heat, temperature } = object;
  return [
    ["Category", capital(object.category)],
    ["Type", object.label && object.label !== object.category ? object.label : null],
    ["Confidence", percent(object.confidence)],
    ["Motion", object.moving ? "Moving" : "Standing"],
    ["Facing", pose && `${capital(FACING.at(Math.round(pose.azimuth / 45) % 8))} (${Math.round(pose.azimuth)}°)`],
    ["Heat", heat == null ? null : warmth(heat)],
    ...Object.entries(object.parts ?? {}).map(([part, value]) => [capital(part), warmth(value)]),
    ["Temperature", temperature && `${temperature.mean.toFixed(1)} °C, peak ${temperature.peak.toFixed(1)} °C`],
    ["Hidden", percent(object.occluded)],
  ];
}
