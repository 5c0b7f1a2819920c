"""Print the figures of PandaSet's twins, which have the same street as another rig records it.

    python3 scripts/measure_twins.py PANDASET

PANDASET is the sample that docs/testing.md describes. The script needs NumPy and SciPy.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from measure_accuracy import FRUSTUM, Record, print_head, print_row
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]
Change = Callable[[Path], None]


def transform(degrees: Array | list[float], shift: list[float]) -> Array:
    matrix = np.eye(4)
    matrix[:3] = np.c_[Rotation.from_rotvec(degrees, degrees=True).as_matrix(), shift]
    return matrix


def moved(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def take_scan(path: Path) -> Array:
    rows = np.frombuffer(path.read_bytes().split(b"DATA binary\n")[1], "3f4,u1")
    path.unlink()
    return np.array(rows["f0"], float)


def save_scan(path: Path, points: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path.with_suffix(".npy"), points.astype("f4"))


def read_cameras(folder: Path) -> Record:
    cameras: Record = tomllib.loads((folder / "rig.toml").read_text()).get("cameras", {})
    return cameras


def change_cameras(drive: Path, change: Callable[[Record], Record]) -> None:
    cameras = change(read_cameras(drive))
    lines = ["version = 4"]
    for name, keys in cameras.items():
        lines += [f"[cameras.{name}]", *(f"{key} = {json.dumps(keys[key])}" for key in keys)]
    (drive / "rig.toml").write_text("\n".join(lines) + "\n")


def keep_cameras(names: list[str], drive: Path) -> None:
    change_cameras(drive, lambda cameras: {name: cameras[name] for name in names})
    for folder in (drive / "images").iterdir():
        if folder.name not in names:
            shutil.rmtree(folder)
    if not names:
        (drive / "images").rmdir()


def remount(new_from_old: Array, drive: Path) -> None:
    keep_cameras([], drive)
    for path in sorted((drive / "lidar").iterdir()):
        save_scan(path, moved(take_scan(path), new_from_old))
    poses = np.loadtxt(drive / "poses.txt").reshape(-1, 3, 4) @ np.linalg.inv(new_from_old)
    np.savetxt(drive / "poses.txt", poses.reshape(-1, 12))
    turn = Rotation.from_matrix(new_from_old[:3, :3])
    for path in (drive / "labels").iterdir():
        labels = json.loads(path.read_text())
        for one in labels["objects"]:
            quaternion = (turn * Rotation.from_euler("z", one.pop("yaw"))).as_quat()
            one["rotation"] = dict(zip("xyzw", quaternion, strict=True))
            one["center"] = moved(np.array(one["center"]), new_from_old).tolist()
            one.pop("velocity", None)
        path.write_text(json.dumps(labels))


def split_lidar(drive: Path) -> None:
    keep_cameras([], drive)
    main_from_side = transform([0, 5, -90], [0.5, -0.8, -0.3])
    with open(drive / "rig.toml", "a") as rig:
        rig.write(f"[lidars.side]\nmain_from_lidar = {main_from_side.tolist()}\n")
    for path in sorted((drive / "lidar").iterdir()):
        points = take_scan(path)
        is_left = points[:, 1] > 0
        save_scan(path, points[is_left])
        side = moved(points[~is_left], np.asarray(np.linalg.inv(main_from_side), float))
        save_scan(drive / "lidars/side" / path.name, side)


def turn_cameras(degrees: float, drive: Path) -> None:
    random = np.random.default_rng(0)

    def turned(keys: Record) -> Record:
        axis = random.normal(size=3)
        turn = transform(axis * degrees / np.linalg.norm(axis), [0, 0, 0])
        return keys | {"camera_from_lidar": (turn @ keys["camera_from_lidar"]).tolist()}

    change_cameras(drive, lambda cameras: {name: turned(keys) for name, keys in cameras.items()})


def delay_boxes(frames: int, drive: Path) -> None:
    for path in sorted(drive.glob("detr/*/*.txt")):
        later = path.with_stem(f"{int(path.stem) + frames:04}")
        path.write_bytes(later.read_bytes() if later.exists() else b"")


def score(pandaset: Path, change: Change, *flags: str) -> Record:
    with tempfile.TemporaryDirectory() as scratch:
        drive, out, scores = (Path(scratch, name) for name in ("drive", "out", "scores"))
        change(Path(shutil.copytree(pandaset, drive, copy_function=shutil.copyfile)))
        for arguments in (
            ["infer", drive, "--out", out, "--no-report", *flags],
            ["eval", drive, out, "--json", scores],
        ):
            command = [str(word) for word in (FRUSTUM, *arguments, "--quiet")]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        figures: Record = json.loads(scores.read_text())["all"]
        return figures | {"cameras": read_cameras(out if (out / "rig.toml").exists() else drive)}


def describe_errors(used: Record, true: Record) -> list[str]:
    def rotation(keys: Record) -> Rotation:
        return Rotation.from_matrix(np.array(keys["camera_from_lidar"])[:3, :3])

    turns = [(rotation(used[name]) * rotation(true[name]).inv()).magnitude() for name in true]
    offsets = {keys.get("time_offset", 0) for keys in used.values()}
    return [
        ", ".join(f"{angle:.1f}" for angle in sorted(np.degrees(turns))),
        ", ".join(f"{seconds:.2f}" for seconds in sorted(offsets)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pandaset", metavar="PANDASET", type=Path)
    pandaset = parser.parse_args().pandaset
    scans = ("--find", "lidar")
    twins: dict[str, tuple[Change, tuple[str, ...]]] = {
        "Only the front camera": (partial(keep_cameras, ["front"]), ()),
        "Pitched by 15°": (partial(remount, transform([0, 15, 0], [0, 0, 0])), scans),
        "Origin on the road": (partial(remount, transform([0, 0, 0], [0, 0, 2])), scans),
        "Two LiDARs": (split_lidar, scans),
        "No poses": (lambda drive: (drive / "poses.txt").unlink(), scans),
    }
    print_head("Twin", "PQ", "Ready", "False instances")
    for title, (change, flags) in twins.items():
        figures = score(pandaset, change, *flags)
        print_row(title, f"{figures['pq']:.1f}", f"{figures['ready']:.1f}", figures["false"])

    faults: dict[str, Change] = {f"Turned by {k}°": partial(turn_cameras, k) for k in (1, 2)}
    faults |= {f"Late by {k / 10} s": partial(delay_boxes, k) for k in (2, 4)}
    print_head("Fault", "PQ with `--trust-rig`", "PQ as corrected", "Degrees left", "Offset found")
    for title, fault in faults.items():
        trusted = score(pandaset, fault, "--boxes", "detr", "--trust-rig")
        corrected = score(pandaset, fault, "--boxes", "detr")
        errors = describe_errors(corrected["cameras"], read_cameras(pandaset))
        print_row(title, f"{trusted['pq']:.1f}", f"{corrected['pq']:.1f}", *errors)


if __name__ == "__main__":
    main()
