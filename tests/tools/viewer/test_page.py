"""The page in a real Chromium."""

import re
import time
import tomllib

import pytest
from playwright.sync_api import expect, sync_playwright

from irwatch.stream.config import load_config
from irwatch.stream.sockets.endpoints import free_endpoint
from irwatch.tools.benchmarks.staged_camera import HEIGHT, WIDTH, staged_service
from irwatch.tools.benchmarks.viewer import BROWSER_FLAGS, throttle

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS)


@pytest.fixture
def open_page(browser, stack):
    """Opens a viewer's page, which may neither raise, nor load from elsewhere, nor break its own policy."""
    faults = []

    def open_page(viewer, view="live", width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        stack.callback(page.close)
        page.set_default_timeout(60_000)
        own = viewer.url, f"blob:{viewer.url}", "data:"
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(f"{viewer.url}#{view}")
        return page

    yield open_page
    assert faults == []


def picture_width(page):
    """Zero until something is drawn on the first camera's canvas."""
    return page.locator(".tile canvas").first.evaluate(
        "canvas => canvas.getContext('2d').getImageData(1, 1, 1, 1).data[3] && canvas.width"
    )


def test_live_tiles_show_pictures_health_and_arming(start_site, open_page, eventually):
    viewer, cameras = start_site("gate", "Tor Süd")
    page = open_page(viewer)
    gate, south = page.locator(".tile").nth(0), page.locator(".tile").nth(1)
    expect(page.locator("#health")).to_have_text("2 cameras live")
    eventually(lambda: picture_width(page))
    expect(south.locator(".veil")).to_be_hidden()

    page.get_by_role("button", name="Sound off").click()
    cameras["gate"].drive()
    expect(page.locator("#latest .event").first).to_contain_text("crossed entrance forward")

    cameras["Tor Süd"].online = False
    expect(south.locator(".veil")).to_have_text("The cable is cut")
    expect(page.locator("#problems")).to_contain_text("Tor Süd is offline")

    page.once("dialog", lambda question: question.accept())
    gate.get_by_role("button", name="Armed").click()
    expect(gate.locator(".arm")).to_have_text("Disarmed")
    assert [camera["status"]["armed"] for camera in viewer.get("/api/cameras").json["cameras"]] == [
        False,
        True,
    ]

    gate.get_by_label("Enlarge").click()
    expect(south).to_be_hidden()


def test_a_picture_that_has_stopped_is_marked(start_site, open_page):
    page = open_page(start_site("gate")[0])
    expect(page.locator(".pill.good")).to_have_count(2)
    expect(page.locator(".veil")).to_be_hidden()
    page.route("**/api/pictures", lambda route: route.abort())
    expect(page.locator(".veil")).to_have_text("Waiting for the picture…")
    page.context.set_offline(True)
    expect(page.locator("#problems")).to_contain_text("not current")
    page.unroute("**/api/pictures")
    page.context.set_offline(False)
    expect(page.locator(".veil")).to_be_hidden()
    expect(page.locator("#problems")).to_be_hidden()


def test_a_slow_link_gets_smaller_pictures(start_site, open_page, eventually):
    page = open_page(start_site("gate")[0])
    full = eventually(lambda: picture_width(page) >= WIDTH and picture_width(page))
    throttle(page, kilobits_per_second=200)
    eventually(lambda: 0 < picture_width(page) < full)


def test_a_chosen_track_shows_its_crop_reconstruction_and_occlusion(start_site, open_page, eventually):
    viewer, cameras = start_site("gate")
    cameras["gate"].traffic = True
    page = open_page(viewer)
    loaded = "images => images.filter(image => image.naturalWidth && image.checkVisibility()).length"

    def explained():
        page.locator(".tile rect").first.dispatch_event("pointerdown")
        page.wait_for_timeout(500)
        return page.locator("#track-pictures img").evaluate_all(loaded) == 3

    eventually(explained)
    expect(page.locator("#track-facts")).to_contain_text("Confidence")
    expect(page.locator("#track-note")).to_contain_text("No longer in view")


def test_an_event_has_a_snapshot_a_clip_that_plays_and_a_correction(start_site, open_page, eventually):
    viewer, cameras = start_site("gate")
    cameras["gate"].drive()
    eventually(viewer.events)
    page = open_page(viewer, "events")
    card = page.locator("#event-cards .event").last
    eventually(lambda: card.locator("img").evaluate("image => image.naturalWidth"))
    card.click()
    eventually(lambda: page.locator("video").evaluate("video => video.videoWidth && video.currentTime > 0.3"))
    with page.expect_download() as download:
        page.get_by_text("Save clip").click()
    assert download.value.suggested_filename == "gate-1.mp4"

    form = page.locator("#correction")
    form.get_by_label("Name").fill("../up")
    form.get_by_label("Category").select_option("vehicle")
    form.get_by_role("button", name="Save").click()
    expect(page.locator("#correction-note")).to_contain_text("'../up' cannot name a label")
    form.get_by_label("Name").fill("Person ")
    expect(form.get_by_label("Category")).to_have_value("person")
    form.get_by_role("button", name="Save").click()
    expect(card).to_contain_text("Corrected to person")
    assert len(list(viewer.corrections.glob("person/gate-*/*.png"))) == 1


def test_events_are_paged_filtered_and_counted(start_site, open_page, fill_store, tmp_path):
    now = time.time()
    fill_store(tmp_path / "store", "gate", [now - 3 * 86_400 - n for n in range(7)], "vehicle", "van")
    fill_store(tmp_path / "store", "gate", [now - 30 * n for n in range(60)])
    page = open_page(start_site("gate")[0], "events", timezone_id="Asia/Kathmandu")
    cards = page.locator("#event-cards .event")
    expect(cards).to_have_count(48)
    page.get_by_text("Show older events").click()
    expect(cards).to_have_count(67)
    page.locator("#event-filter [name=category]").select_option("vehicle")
    expect(cards).to_have_text([re.compile("Van entered yard")] * 7)

    page.get_by_role("link", name="Counts").click()
    expect(page.locator("#legend span:has(span)")).to_have_text(["person 60"])
    page.get_by_label("Period").select_option("week")
    expect(page.locator("#totals td")).to_have_text(["gate", "yard · Entered", "67", "60", "7"])
    expect(page.locator("#chart g").nth(3)).to_contain_text("vehicle")


def test_drawing_yields_toml_that_the_config_takes(start_site, open_page, tmp_path):
    page = open_page(start_site("Tor Süd")[0], "zones")
    toml = page.locator("#toml")
    expect(toml).to_have_value(re.compile("lines.entrance"))

    def on_screen(x, y):
        box = page.locator("#drawing").bounding_box()
        scale = min(box["width"] / WIDTH, box["height"] / HEIGHT)
        left, top = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return left + (x - WIDTH / 2) * scale, top + (y - HEIGHT / 2) * scale

    def draw(tool, *points):
        page.get_by_role("button", name=tool).click()
        for point in points:
            page.mouse.click(*on_screen(*point))

    draw("+ Zone", (20, 100), (120, 100), (120, 200), (20, 100))
    draw("+ Line", (200, 50), (300, 60))
    draw("+ Ignore", (10, 10), (80, 10), (80, 40))
    page.get_by_role("button", name="Finish").click()
    page.mouse.move(*on_screen(120, 200))
    page.mouse.down()
    page.mouse.move(*on_screen(100, 220), steps=3)
    page.mouse.up()
    page.get_by_label("Name of zone").fill("<script>")
    expect(page.locator("#toml-error")).to_contain_text("'<script>' cannot name a rule")
    expect(toml).to_have_value("")
    page.get_by_label("Name of zone").fill("back yard")
    page.get_by_label("Loitering after").fill("30")
    expect(toml).to_have_value(re.compile("loiter_seconds = 30"))

    text = f'[cameras."Tor Süd"]\nsource = "usb:0"\n{toml.input_value()}'
    (tmp_path / "site.toml").write_text(text, "utf-8")
    assert list(load_config(tmp_path / "site.toml").cameras["Tor Süd"].zones) == ["back yard"]
    assert tomllib.loads(text)["cameras"]["Tor Süd"] == {
        "source": "usb:0",
        "ignore": [[[10, 10], [80, 10], [80, 40]]],
        "zones": {"back yard": {"polygon": [[20, 100], [120, 100], [100, 220]], "loiter_seconds": 30}},
        "lines": {
            "entrance": {"points": [[160, 60], [160, 230]]},
            "line1": {"points": [[200, 50], [300, 60]]},
        },
    }


def test_names_stay_text_and_fit_a_phone(start_site, open_page, fill_store, tmp_path):
    label, camera = "<img src=x><script>document.title='run'</script>\"'../#=1+1", "W" * 64
    fill_store(tmp_path / "store", camera, [time.time()], category=f"<b>{label}", label=label)
    page = open_page(start_site(camera, "__proto__")[0], width=360, has_touch=True)

    def check(place):
        expect(page.locator(place).first).to_contain_text(label if place != ".shape" else "Name of line")
        assert page.locator("body script, body b, img[src=x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    check("#latest strong")
    for view, place in {"Counts": "#legend", "Zones": ".shape", "Events": "#event-cards strong"}.items():
        page.get_by_role("link", name=view, exact=True).tap()
        check(place)
    page.locator("#event-cards .event").tap()
    check("#event-facts")
    assert page.locator("dialog").evaluate("dialog => dialog.scrollWidth") <= 360


def test_the_page_works_behind_its_password(stack, start_viewer, open_page, eventually, tmp_path):
    endpoint, password = free_endpoint(), "p@ss:wörd #1"
    stack.enter_context(staged_service(endpoint, tmp_path / "store", ["gate"]))
    viewer = start_viewer(endpoint, password=password)
    page = open_page(viewer, http_credentials={"username": "guard", "password": password})
    eventually(lambda: picture_width(page))
