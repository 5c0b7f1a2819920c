"""A small recording whose truth is known, any drive as a recording, and readers for an import."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from bag_recordings import (
    FORMS,
    SECOND,
    at,
    camera_info,
    cloud,
    compressed,
    image,
    link,
    placed,
    write,
)
from PIL import Image

from frustum.bags.cli import main

SIZE = 64, 48
MATRIX = np.array([[60.0, 0, 31], [0, 62, 25], [0, 0, 1]])
BODY_FROM_OPTICAL = placed(yaw=-90, roll=-90)
BASE_FROM_LIDAR = placed((0.5, 0, 1.8), yaw=20)
BASE_FROM_BODY = placed((1.5, 0.2, 1.4), yaw=-5, pitch=3)
CAMERA_FROM_LIDAR = np.linalg.inv(BASE_FROM_BODY @ BODY_FROM_OPTICAL) @ BASE_FROM_LIDAR
IMAGES, INFOS = "/camera/front/image_raw", "/camera/front/camera_info"


def world_from_base(seconds):
    """Steady in speed and in turning, so that interpolation is exact."""
    return placed((500_000 + 8 * seconds, 4_000_000 + seconds, 30), yaw=170 + 25 * seconds)


def scan(number, count=50):
    points = np.zeros(count, [(name, "f4") for name in ("x", "y", "z", "intensity")])
    points.view("f4")[:] = np.random.default_rng(number).uniform(1, 20, 4 * count)
    return points


def picture(number, size=SIZE):
    """Its red says which image it is."""
    return np.full((size[1], size[0], 3), (number % 256, 100, 200), np.uint8)


def recording(scans=6):
    """Scans at 10 Hz, images at 30 Hz and 4 ms late, and poses at 25 Hz."""
    entries = [
        link("/tf_static", at(0), "base_link", "/lidar", BASE_FROM_LIDAR),
        link("/tf_static", at(0), "base_link", "front_link", BASE_FROM_BODY),
        link("/tf_static", at(0), "front_link", "front_optical", BODY_FROM_OPTICAL),
    ]
    entries += [cloud("/points", at(k / 10), "lidar", scan(k)) for k in range(scans)]
    for k in range(3 * scans):
        entries.append(image(IMAGES, at(k / 30 + 0.004), "front_optical", picture(k)))
        entries.append(camera_info(INFOS, at(k / 30 + 0.004), "front_optical", SIZE, MATRIX))
    for k in range(scans * 5 // 2 + 1):
        entries.append(link("/tf", at(k / 25), "odom", "base_link", world_from_base(k / 25)))
    return entries


def on(entries, *topics):
    return [entry for entry in entries if entry.topic in topics]


def without(entries, *topics):
    return [entry for entry in entries if entry.topic not in topics]


def changed(entries, topic, frame=None, name=None, **values):
    """Changes the messages of a topic in place."""
    for entry in on(entries, topic):
        entry.values |= values
        entry.topic = name or topic
        if frame is not None:
            entry.values["header"]["frame_id"] = frame
    return entries


def read_pcd(path):
    head, data = path.read_bytes().split(b"DATA binary\n", 1)
    keys = {line.split()[0]: line.split()[1:] for line in head.decode().splitlines()}
    columns = zip(keys["FIELDS"], keys["TYPE"], keys["SIZE"], keys["COUNT"], strict=True)
    fields = [
        (name, f"<{kind.lower()}{size}", () if count == "1" else (int(count),))
        for name, kind, size, count in columns
    ]
    return np.frombuffer(data, fields).reshape(int(keys["HEIGHT"][0]), -1).squeeze()


def as_recording(drive):
    """A drive's files as messages, with 2 ms between the cameras."""
    cameras = tomllib.loads((drive / "rig.toml").read_text())["cameras"]
    stamps = [round(float(time) * 1e6) * 1000 for time in (drive / "times.txt").read_text().split()]
    poses = np.loadtxt(drive / "poses.txt").reshape(-1, 3, 4)
    for name, keys in cameras.items():
        pose = np.linalg.inv(keys["camera_from_lidar"])
        yield link("/tf_static", stamps[0], "lidar", f"{name}_optical", pose)
    for path, stamp, pose in zip(sorted(drive.glob("lidar/*")), stamps, poses, strict=True):
        yield link("/tf", stamp, "odom", "lidar", pose)
        for k, (name, keys) in enumerate(cameras.items()):
            where = stamp + k * SECOND // 500, f"{name}_optical"
            matrix = np.diag([*keys["focal_length"], 1.0])
            matrix[:2, 2] = keys["principal_point"]
            size = keys["width"], keys["height"]
            yield camera_info(f"/camera/{name}/camera_info", *where, size, matrix)
            content = next(drive.glob(f"images/{name}/{path.stem}.*")).read_bytes()
            yield compressed(f"/camera/{name}/image_raw/compressed", *where, content)
        yield cloud("/points", stamp, "lidar", read_pcd(path))


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def drive_files_in(folder):
    return {name: content for name, content in files_in(folder).items() if name != "bag.json"}


class Imported:
    def __init__(self, path: Path, said):
        self.path, self.said = path, said
        self.rig = tomllib.loads((path / "rig.toml").read_text())
        self.times = (path / "times.txt").read_text().split()
        self.scans = [read_pcd(scan) for scan in sorted(path.glob("lidar/*"))]

    @property
    def camera(self):
        (keys,) = self.rig["cameras"].values()
        return keys

    @property
    def poses(self):
        return np.loadtxt(self.path / "poses.txt").reshape(-1, 3, 4)

    def reds(self, camera="front"):
        """Which image each frame has."""
        paths = sorted(self.path.glob(f"images/{camera}/*"))
        return {int(path.stem): Image.open(path).getpixel((0, 0))[0] for path in paths}


class Program:
    """Runs frustum-bag in this process, which is many times quicker than starting Python."""

    def __init__(self, folder, capture):
        self._folder, self._capture, self._runs = folder, capture, 0

    def __call__(self, *arguments, status=0):
        try:
            returned = main([str(one) for one in arguments])
        except SystemExit as stop:
            returned = stop.code
        stdout, stderr = self._capture.readouterr()
        assert returned == status, stderr
        return SimpleNamespace(stdout=stdout, stderr=stderr)

    def _run(self, bag, flags, form, status):
        self._runs += 1
        place = self._folder / f"run {self._runs}"
        if not isinstance(bag, Path):
            bag = write(place / FORMS[form], bag, form)
        return place / "drive", self("import", bag, *flags, "--out", place / "drive", status=status)

    def imports(self, bag, *flags, form="ros1", warns=()):
        """`bag` is a path or messages. One warning must come for each text in `warns`."""
        out, said = self._run(bag, flags, form, 0)
        warnings = [line for line in said.stderr.splitlines() if line.startswith("warning: ")]
        expected = [warns] if isinstance(warns, str) else warns
        assert len(warnings) == len(expected), warnings
        assert all(map(str.__contains__, warnings, expected)), warnings
        return Imported(out, said)

    def refuses(self, bag, *flags, says, form="ros1", status=1):
        out, said = self._run(bag, flags, form, status)
        for words in [says] if isinstance(says, str) else says:
            assert words in said.stderr
        assert not said.stdout
        assert not [*out.parent.glob("*drive*")]
        return said.stderr
