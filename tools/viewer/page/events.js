// The lists of events: the latest beside the live pictures, and the searchable one.

import { address, get, latestOnly } from "./api.js";
import { $, html, icon, setChildren, setOptions, setText, toast } from "./dom.js";
import { openEvent, suggestLabels } from "./event.js";
import { cameraName, now, site } from "./site.js";
import { capital, clock, day, endOfMinute } from "./wording.js";

const PAGE = 48;
const filter = $("#event-filter");
let listed = [];
let older = null;

const keyOf = (entry) => `${entry.camera}/${entry.event.store}/${entry.event.id}`;

const showLatest = latestOnly(async (isCurrent) => {
  const page = await get("events", { limit: 10 }).catch(() => null);
  if (!page) return setTimeout(() => isCurrent() && showLatest(), 2000);
  if (!isCurrent()) return;
  suggestLabels(page.events);
  setChildren($("#latest"), page.events, keyOf, (entry) => card(entry, 4), (element, entry) => updateCard(element, entry, true));
});

const list = latestOnly(async (isCurrent, before) => {
  const { until, ...choices } = Object.fromEntries(new FormData(filter));
  const query = { ...choices, until: endOfMinute(until), limit: PAGE, before };
  const page = await get("events", query).catch((error) => toast(error.message));
  if (!page || !isCurrent()) return;
  listed = before ? [...listed, ...page.events] : page.events;
  older = page.older;
  suggestLabels(page.events);
  draw();
});

function draw() {
  const days = listed.map((entry) => day(entry.event.timestamp));
  const rows = listed.flatMap((entry, index) => (days[index] === days[index - 1] ? [entry] : [days[index], entry]));
  setChildren(
    $("#event-cards"),
    rows,
    (row) => (row.event ? keyOf(row) : row),
    (row) => (row.event ? card(row, 2) : html("h2", {}, row)),
    (element, row) => row.event && updateCard(element, row, false),
  );
  $("#older").hidden = !older;
}

/** The snapshot's sides are divided by `shrink`: whole ones would crowd out the live pictures on a slow link. */
function card({ camera, event, words }, shrink) {
  const good = event.type === "online";
  const source = address("snapshot", { camera, id: event.id, store: event.store, shrink });
  const sign = html("span", { class: `thumb ${good ? "good" : event.object ? "note" : "bad"}` }, icon(good ? "check" : event.object ? "events" : "alert"));
  const picture = () => html("img", { class: "thumb", loading: "lazy", alt: "", src: source, error: ({ target }) => target.replaceWith(sign) });
  const lines = [html("strong", {}, capital(words)), html("span", { class: "note" }), html("span", { class: "note good" })];
  return html("button", { class: "event" }, event.snapshot ? picture() : sign, html("span", { class: "words" }, ...lines));
}

function updateCard(element, entry, withDate) {
  const { timestamp } = entry.event;
  const date = withDate && day(timestamp) !== day(now() / 1000) ? `${new Date(timestamp * 1000).toLocaleDateString()} ` : "";
  const [when, corrected] = element.querySelectorAll(".words .note");
  setText(when, `${date}${clock(timestamp)} · ${cameraName(entry.camera)}`);
  setText(corrected, entry.correction ? `Corrected to ${entry.correction}` : "");
  element.onclick = () => openEvent(entry);
}

export function showEvents() {
  list();
}

// After midnight, the latest events need their date.
setInterval(showLatest, 60_000);
filter.onchange = showEvents;
filter.onsubmit = (event) => event.preventDefault();
$("#older").onclick = () => list(older);

site.addEventListener("change", () => {
  setOptions(filter.elements.category, [["", "All objects"], ...site.categories.map((name) => [name, capital(name)])]);
});

site.addEventListener("events", () => {
  showLatest();
  // Someone who has gone further down the list is not disturbed.
  if (!$("#events-view").hidden && listed.length <= PAGE && scrollY < 100) list();
});

$("#event").addEventListener("corrected", ({ detail }) => {
  for (const entry of listed) if (keyOf(entry) === keyOf(detail)) entry.correction = detail.correction;
  draw();
  showLatest();
});
