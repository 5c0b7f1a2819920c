"""One broken message costs one message, and a warning names its topic and time."""

import io

import numpy as np
import pytest
from bag_drives import IMAGES, INFOS, drive_files_in, on, picture, recording, scan, without
from bag_recordings import at, compressed, encoded, image, serialized
from PIL import Image

import frustum

NOISE = np.random.default_rng(3).integers(256, size=(48, 64, 3), dtype=np.uint8)
JPEG, PNG = encoded(NOISE), encoded(NOISE, "PNG")


def with_one_image_a_scan(make):
    return without(recording(), IMAGES) + [make(k) for k in range(6)]


def sent(k, content):
    return compressed(IMAGES, at(k / 10), "front_optical", content)


def cut_message(entry):
    entry.values = serialized(entry, is_ros1=True)[:-20]


def assert_lacks_only(drive, number):
    frames = frustum.Drive(drive.path)
    assert [frame.views[0].image is None for frame in frames] == [k == number for k in range(6)]
    assert ", 5 images, " in drive.said.stdout


@pytest.mark.parametrize("number", [0, 3, 5])
@pytest.mark.parametrize(
    "content",
    [
        b"",
        bytes(2000),
        JPEG[:300],
        JPEG[:-200],
        JPEG[:900] + JPEG[1400:],
        PNG[:-200],
        encoded(NOISE[:24]),
    ],
    ids=["empty", "zeros", "header", "cut", "hole", "cut png", "small"],
)
def test_a_broken_compressed_image(bags, content, number):
    entries = with_one_image_a_scan(lambda k: sent(k, content if k == number else JPEG))
    drive = bags.imports(entries, warns=f"{IMAGES} at 0.{number}20 s: ")
    assert_lacks_only(drive, number)
    again = bags("import", drive.path.with_name("a.bag"), "--out", drive.path)
    assert "already holds" in again.stdout


@pytest.mark.parametrize("number", [0, 3, 5])
@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: entry.values.update(data=entry.values["data"][:-1]),
        lambda entry: entry.values.update(encoding="", width=0, height=0, data=[]),
        lambda entry: entry.values.update(height=24),
        lambda entry: entry.restamp(0),
        cut_message,
    ],
    ids=["short", "blank", "small", "unstamped", "undecodable"],
)
def test_a_broken_raw_image(bags, damage, number):
    entries = with_one_image_a_scan(
        lambda k: image(IMAGES, at(k / 10), "front_optical", picture(k))
    )
    damage(on(entries, IMAGES)[number])
    drive = bags.imports(entries, warns=f"{IMAGES} at 0.{number}20 s: ")
    assert drive.reds() == {k: k for k in range(6) if k != number}
    assert_lacks_only(drive, number)


@pytest.mark.parametrize(
    "how", [{"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0, "quality": 1}]
)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_sound_jpegs_of_any_kind_are_kept(bags, mode, how):
    Image.fromarray(NOISE).convert(mode).save(content := io.BytesIO(), "JPEG", **how)
    drive = bags.imports(with_one_image_a_scan(lambda k: sent(k, content.getvalue() + bytes(k))))
    assert len([*drive.path.glob("images/front/*.jpg")]) == 6


def test_the_next_image_takes_the_place_of_a_broken_one(bags):
    entries = recording()
    cut_message(on(entries, IMAGES)[6])
    drive = bags.imports(entries, warns=f"{IMAGES} at 0.224 s: the message is damaged")
    assert drive.reds() == {0: 0, 1: 3, 2: 5, 3: 9, 4: 12, 5: 15}
    bags.imports(entries, "--start", 0.3)


def test_many_broken_images_give_few_warnings(bags):
    entries = recording(12)
    for entry in on(entries, IMAGES)[1::3]:
        cut_message(entry)
    bags.imports(entries, warns=[IMAGES] * 5 + ["left out 7 more broken messages, from 0.557 s"])


@pytest.mark.parametrize("number", [0, 3, 5])
@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: entry.values.update(width=51),
        lambda entry: entry.values.update(fields=[]),
        lambda entry: entry.restamp(0),
        cut_message,
    ],
    ids=["short", "no fields", "unstamped", "undecodable"],
)
def test_a_broken_scan(bags, damage, number):
    entries = recording()
    damage(on(entries, "/points")[number])
    drive = bags.imports(entries, warns=f"/points at 0.{number + 1}00 s: ")
    kept = [k for k in range(6) if k != number]
    assert np.array_equal(drive.scans, [scan(k) for k in kept])
    assert [*drive.reds().values()] == [3 * k for k in kept]


@pytest.mark.parametrize(("topic", "number"), [(INFOS, 0), (INFOS, 7), ("/tf", 3)])
def test_a_broken_pose_or_camera_info(bags, topic, number):
    entries = recording()
    expected = drive_files_in(bags.imports(entries).path)
    cut_message(on(entries, topic)[number])
    assert drive_files_in(bags.imports(entries, warns=f"{topic} at ").path) == expected
