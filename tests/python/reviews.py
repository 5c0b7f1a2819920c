"""Tracks as results hold them, and a person at the review page."""

import json
import shutil
from collections import defaultdict

import numpy as np
from drives import read_objects, turn

NAMED_KEYS = {"Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36}
NAMED_KEYS |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


def frames_of(out, folder="lidar_boxes"):
    return {path.stem: read_objects(path) for path in sorted((out / folder).iterdir())}


def boxes_by_track(out, status="kept"):
    """Each track's objects by their frame."""
    tracks = defaultdict(dict)
    for stem, objects in frames_of(out).items():
        for one in objects:
            if "track" in one and one["status"] == status:
                assert tracks[one["track"]].setdefault(stem, one) is one
    return dict(tracks)


def largest_tracks(out):
    """Those that are in every frame, by their number of points."""
    tracks = boxes_by_track(out)
    whole = [track for track in tracks if len(tracks[track]) == len(frames_of(out))]
    return sorted(whole, key=lambda track: -min(one["points"] for one in tracks[track].values()))


def listed(out):
    return json.loads((out / "tracks.json").read_text())["tracks"]


def spoiled(out, copy, change):
    """A copy of results, as if the run had written what `change(stem, object)` leaves."""
    shutil.copytree(out, copy, ignore=shutil.ignore_patterns("untracked", ".tracked.jsonl"))
    for path in copy.glob("lidar_boxes/**/*.json"):
        file = json.loads(path.read_text())
        del file["box_checksums"]
        for one in file["objects"]:
            change(path.stem, one)
        path.write_text(json.dumps(file))
    return copy


def axes_of(one):
    return turn(2, np.degrees(one["yaw"]))


def in_box_frame(points, one):
    return (np.asarray(points) - one["center"]) @ axes_of(one)


def box_of(one):
    return [*one["center"], *one["size"], np.cos(one["yaw"]), np.sin(one["yaw"])]


class Reviewer:
    """Uses only the keyboard, and reads only what the page shows."""

    def __init__(self, browser, out, downloads):
        self.browser, self.page, self.downloads = browser, out / "review.html", downloads
        browser.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))
        self.open()

    def open(self):
        self.browser.open(self.page)

    def press(self, *keys):
        """A key is a letter or a key's name, perhaps after `Shift+`."""
        for written in keys:
            key = written.removeprefix("Shift+")
            event = {"key": key, "modifiers": 8 * (key != written)}
            if key in NAMED_KEYS:
                event["windowsVirtualKeyCode"] = NAMED_KEYS[key]
            else:
                event["text"] = key
            self.browser.call("Input.dispatchKeyEvent", type="keyDown", **event)
            self.browser.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def answer(self, key, text):
        self.press(key, *str(text), "Enter")

    def drawn(self, script):
        frame = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        return self.browser.value(f"{frame}.then(() => {script})")

    def reads(self, element):
        return self.drawn(f"document.getElementById('{element}').innerText")

    def save(self):
        self.browser.events.clear()
        self.press("s")
        while not any(
            x["state"] == "completed" for x in self.browser.heard("Page.downloadProgress")
        ):
            self.browser.receive()
        return self.downloads / "edits.json"
