"""The review page, used in a real browser by the keyboard alone."""

import json
import re

import numpy as np
import pytest
from browser import CHROMIUM, chromium
from planned_edits import plan_edits
from reviews import (
    Reviewer,
    boxes_by_track,
    frames_of,
    in_box_frame,
    largest_tracks,
    listed,
    spoiled,
)

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

ODD_CLASS = '</script><img src=x onerror="console.log(1)"><!--'


@pytest.fixture
def review(tmp_path):
    with chromium(tmp_path / "profile") as browser:
        yield lambda out: Reviewer(browser, out, tmp_path)
        assert browser.messages() == []


@pytest.fixture(scope="module")
def flawed(frustum, tracked, tmp_path_factory):
    """Results with a page. Of their largest tracks one is split, one rejected and one misnamed."""
    folder = tmp_path_factory.mktemp("flawed")
    split, rejected, misnamed, *_ = largest_tracks(tracked)

    def spoil(stem, one):
        if one.get("track") == split and stem > "000010":
            one["track"] = 900
        elif one.get("track") == rejected:
            one |= {"status": "weak", "confidence": 1e-6}
        elif one.get("track") == misnamed:
            one["class"] = ODD_CLASS

    (folder / "none.json").write_text('{"edits": []}')
    start = spoiled(tracked, folder / "start", spoil)
    frustum("correct", start, "--with", folder / "none.json", "--out", folder / "out")
    return folder / "out"


def shown_track(reviewer):
    return int(re.findall(r" (\d+):", reviewer.reads("title"))[-1])


def test_the_page_shows_the_doubtful_first_and_names_as_text(review, flawed, tracked):
    assert 'href="review.html"' in (flawed / "index.html").read_text()
    reviewer, tracks = review(flawed), listed(flawed)
    for one in tracks[:3]:
        assert shown_track(reviewer) == one["track"]
        reviewer.press("ArrowDown")
    reviewer.press("End")
    assert reviewer.reads("title").endswith(
        f"{largest_tracks(tracked)[1]}: rejected, but may be real"
    )
    reviewer.answer("g", largest_tracks(tracked)[2])
    assert reviewer.reads("title").startswith(ODD_CLASS)
    assert reviewer.reads("source").startswith("c0")
    yellow = """{
        const canvas = document.getElementById('above');
        const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
        pen.drawImage(canvas, 0, 0);
        const {data} = pen.getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((red, k) => k % 4 == 0 && red > 240 && data[k + 2] < 100).length }"""
    inside = reviewer.drawn(yellow)
    reviewer.press("r", *"0.2 0.2 0.2")
    assert inside > 300 > 10 * reviewer.drawn(yellow)  # The points in the box, as it would be.
    assert reviewer.browser.requests() == [reviewer.page.as_uri()]


def test_keys_edit_and_undo_and_a_reload_loses_nothing(review, flawed, tracked, frustum, tmp_path):
    split, rejected, misnamed, deleted, shaped, spared, *_ = largest_tracks(tracked)
    reviewer = review(flawed)
    for track, keys in [
        (900, ["j", "Enter"]),
        (rejected, "a"),
        (misnamed, ["c", *"ca", "Enter"]),
        (deleted, "d"),
        (shaped, ["r", *"4.5 2 1.6", "Enter", "l", "Shift+W", *"ft", *["Shift+ArrowUp"] * 4]),
        (spared, ["f", "x", "r", *"1 2", "Enter", "Escape", "d"]),
    ]:
        reviewer.answer("g", track)
        reviewer.press(*keys)
    assert re.fullmatch(r"7 of \d+ tracks checked · not saved", reviewer.reads("progress"))
    reviewer.open()
    reviewer.press("u", "u", "Shift+U")
    edits = reviewer.save()
    assert "not saved" not in reviewer.reads("progress")
    expected = [
        {"track": split, "join": 900},
        {"track": rejected, "keep": True},
        {"track": misnamed, "class": "Car"},
        {"track": deleted, "delete": True},
        {"track": shaped, "size": [4.55, 1.95, 1.6], "move": [0, 0.2, 0]}
        | {"turn": 0.0524, "flip": True},
    ]
    assert sorted(map(str, json.loads(edits.read_text())["edits"])) == sorted(map(str, expected))
    command = ["--with", edits, "--no-report", "--out", tmp_path / "out"]
    assert "other results" in frustum("correct", tracked, *command, status=1).stderr
    frustum("correct", flawed, *command)
    before, after = (boxes_by_track(out)[shaped]["000003"] for out in (flawed, tmp_path / "out"))
    reviewer.answer("g", shaped)
    previewed = reviewer.drawn("editedBox(selected, edits.of(selected)).center")
    assert in_box_frame(after["center"], before) == pytest.approx(previewed, abs=2e-3)


def test_with_5000_tracks_only_those_in_view_are_drawn(review, tracked, frustum, tmp_path):
    (tmp_path / "labels").mkdir()
    for k, stem in enumerate([*frames_of(tracked)][:10]):
        cones = [{"class": "Cone", "size": [0.4, 0.4, 0.7], "yaw": 0}] * 500
        cones = [
            cone
            | {"track": 1000 + 500 * k + i, "center": [i // 20 * 3 - 36, i % 20 * 3 - 30, -1.4]}
            for i, cone in enumerate(cones)
        ]
        (tmp_path / f"labels/{stem}.json").write_text(json.dumps({"objects": cones}))
    frustum("correct", tracked, "--with", tmp_path / "labels", "--out", tmp_path / "out")
    assert len(listed(tmp_path / "out")) > 5000
    assert (tmp_path / "out/review.html").stat().st_size < 30e6
    reviewer = review(tmp_path / "out")
    reviewer.press("End", "ArrowUp", "d")
    assert shown_track(reviewer) == listed(tmp_path / "out")[-1]["track"]
    assert reviewer.drawn("document.querySelectorAll('canvas').length") < 50
    assert json.loads(reviewer.save().read_text())["edits"] == [
        {"track": listed(tmp_path / "out")[-2]["track"], "delete": True}
    ]


def make_edit(reviewer, edit):
    reviewer.answer("g", edit["track"])
    if "class" in edit:
        reviewer.answer("c", edit["class"])
    if "size" in edit:
        reviewer.answer("r", " ".join(f"{side:.2f}" for side in edit["size"]))
    if "move" in edit:
        drawn = reviewer.drawn("editedBox(selected, edits.of(selected)).center")
        keys = ("ArrowLeft", "ArrowRight"), ("ArrowDown", "ArrowUp"), ("PageDown", "PageUp")
        for metres, pair in zip(np.subtract(edit["move"], drawn), keys, strict=True):
            reviewer.press(*["Shift+" + pair[int(metres > 0)]] * round(abs(metres) / 0.05))
    keys = {"flip": "f", "extend": "e", "keep": "a", "delete": "d"}
    reviewer.press(*(keys[name] for name in keys if name in edit))


def test_twenty_edits_make_pandaset_ready(review, labelled_pandaset, real_data, frustum, tmp_path):
    drive, scores, rows = real_data / "pandaset", tmp_path / "scores.json", tmp_path / "rows.jsonl"

    def ready(out):
        frustum("eval", drive, out, "--json", scores, "--objects", rows)
        return json.loads(scores.read_text())["all"]["ready"]

    before, reviewer = ready(labelled_pandaset), review(labelled_pandaset)
    counted = [*map(json.loads, rows.read_text().splitlines())]
    for edit in plan_edits(drive, labelled_pandaset, counted, most=20):
        make_edit(reviewer, edit)
    edits = reviewer.save()
    frustum("correct", labelled_pandaset, "--with", edits, "--no-report", "--out", tmp_path / "out")
    count = sum(len(edit) - 1 for edit in json.loads(edits.read_text())["edits"])
    after = ready(tmp_path / "out")
    print(f"ready goes from {before:.1f} to {after:.1f} in {count} edits", edits.read_text())
    assert count <= 20
    assert after >= 95
