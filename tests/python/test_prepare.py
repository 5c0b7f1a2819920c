"""`frustum prepare`, through h5py and against NumPy."""

import resource
import shutil
import struct
import zlib

import h5py
import numpy as np
import pytest
from PIL import Image
from reference_kitti import CLASSES, Scene


@pytest.fixture
def prepare(frustum, tmp_path):
    def run(data, *arguments):
        frustum("prepare", data, "--out", tmp_path / "store.h5", *arguments)
        with h5py.File(tmp_path / "store.h5") as store:
            return {
                f"{group}/{name}": store[group][name][:] for group in store for name in store[group]
            }

    return run


def test_the_store_holds_the_reference_frustums(prepare, own_scenes):
    store = prepare(own_scenes)
    index = 0
    for number, stem in enumerate(store["scenes/id"]):
        scene = Scene(own_scenes, stem.decode())
        for label in scene.objects():
            angle, channels = scene.channels(label)
            first = store["objects/offset"][index]
            rows = slice(first, first + store["objects/inside_count"][index])
            projection = store["objects/projection"][index].reshape(3, 4)
            assert store["objects/scene"][index] == number
            assert CLASSES[store["objects/class"][index]] == label.name
            np.testing.assert_allclose(store["points/channels"][rows], channels, atol=1e-5)
            foreground = label.contains(scene.points[scene.inside(label)])
            assert np.array_equal(store["points/foreground"][rows], foreground)
            assert np.cos(store["objects/box3d"][index, 6] - (label.heading - angle)) > 1 - 1e-9
            projected = channels[:, :3] @ projection[:, :3].T + projection[:, 3]
            np.testing.assert_allclose(
                projected[:, :2] / projected[:, 2:], channels[:, 7:], atol=1e-6
            )
            index += 1
    assert index == len(store["objects/class"]) > 10


def test_any_thread_count_writes_the_same_bytes(frustum, scenes, tmp_path):
    for threads in (1, 2, 7):
        frustum("prepare", scenes, "--out", tmp_path / f"{threads}.h5", "--threads", threads)
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize(
    "form", ["RGBA", "P", "L", "LA", "1", "I;16", "jpeg", "progressive", "grey jpeg"]
)
def test_images_decode_as_pillow_does(form, prepare, own_scenes):
    for path in list(own_scenes.glob("image_2/*")):
        image = Image.open(path)
        if form == "I;16":
            Image.fromarray(np.array(image.convert("L")).astype(np.uint16) * 257).save(path)
        elif form.isupper() or form == "1":
            image.convert(form).save(path)
        else:
            image = image.convert("L" if form == "grey jpeg" else "RGB")
            image.save(path, "JPEG", progressive=form == "progressive")
    actual = prepare(own_scenes)["points/channels"]

    for path in own_scenes.glob("image_2/*"):
        image = Image.open(path)
        if form == "I;16":
            image = Image.fromarray((np.array(image) // 257).astype(np.uint8))
        image.convert("RGB").save(path, "PNG")
    assert np.array_equal(actual, prepare(own_scenes)["points/channels"])


def test_bad_images_skip_their_scenes(frustum, own_scenes, tmp_path):
    cut, huge = own_scenes / "image_2/000000.png", own_scenes / "image_2/000001.png"
    Image.open(cut).save(cut, "JPEG")
    cut.write_bytes(cut.read_bytes()[:9000])
    original = huge.read_bytes()
    header = b"IHDR" + struct.pack(">II", 900_000, 900_000) + original[24:29]
    huge.write_bytes(
        original[:12] + header + struct.pack(">I", zlib.crc32(header)) + original[33:200]
    )
    done = frustum("prepare", own_scenes, "--out", tmp_path / "a.h5", status=3)
    assert f"{cut}: bad JPEG: Premature end" in done.stderr
    assert f"{huge}: 900000 x 900000 pixels are over the limit" in done.stderr
    assert "2 scenes" in done.stdout


def test_a_pitched_camera_is_levelled(prepare, own_scenes):
    """The same world through a camera pitched by 7 degrees, with the same pixels."""
    level = prepare(own_scenes, "--near-clip", 0.1)
    cos, sin = np.cos(np.radians(7)), np.sin(np.radians(7))
    pitch = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    for path in own_scenes.glob("calib/*"):
        lines = path.read_text().splitlines()
        projection = np.array(lines[2].split()[1:], float).reshape(3, 4)
        lines[2] = "P2: " + " ".join(map(str, (projection[:, :3] @ pitch.T).flat))
        lines[4] = "R0_rect: " + " ".join(map(str, pitch.flat))
        path.write_text("\n".join(lines))
    for path in own_scenes.glob("label_2/*"):
        rows = [line.split() for line in path.read_text().splitlines()]
        for row in rows:
            row[11:14] = map(str, pitch @ np.array(row[11:14], float))
        path.write_text("\n".join(map(" ".join, rows)))

    pitched = prepare(own_scenes, "--near-clip", 0.1)
    np.testing.assert_allclose(pitched["points/channels"], level["points/channels"], atol=1e-4)
    np.testing.assert_allclose(pitched["objects/box3d"], level["objects/box3d"], atol=1e-6)
    as_is = prepare(own_scenes, "--no-level")
    assert not np.allclose(as_is["objects/box3d"][0], level["objects/box3d"][0], atol=0.1)


def test_a_failed_write_keeps_the_old_store(frustum, scenes, tmp_path):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    (tmp_path / "a.h5").write_text("old")
    done = frustum(
        "prepare", scenes, "--out", tmp_path / "a.h5", "--quiet", status=1, preexec_fn=fill_up
    )
    assert done.stderr == f"error: {tmp_path / 'a.h5'}: cannot write: File too large\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_same_id_in_two_folders_is_refused(frustum, scenes, own_scenes, tmp_path):
    done = frustum("prepare", scenes, own_scenes, "--out", tmp_path / "a.h5", status=1)
    assert "scene 000000 is in both" in done.stderr


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("version", 3, "it has version 3"),
        ("object_count", 1 << 40, "more than the file can hold"),
        ("objects/class", 3, "object 0 has a class out of range"),
        ("objects/offset", 1 << 50, "object 0 has points out of range"),
        ("objects/box3d", np.nan, "object 0 has a bad 3D box"),
        ("points/channels", np.inf, "object 0, of scene 000000: a point is not finite"),
    ],
)
def test_an_edited_store_is_checked(name, value, message, prepare, train, own_scenes, tmp_path):
    prepare(own_scenes)
    path = shutil.move(tmp_path / "store.h5", tmp_path / "edited.h5")
    with h5py.File(path, "r+") as store:
        if "/" in name:
            store[name][0] = value
        else:
            store.attrs[name] = value
    done = train("--train", path, "--config", "small", "--out", tmp_path / "run", status=1)
    assert f"{path}: " in done.stderr
    assert message in done.stderr
