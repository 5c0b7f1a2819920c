"""Compare frustum's odometry with KISS-ICP's, on one thread.

    python3 scripts/compare_kiss_icp.py DRIVE [--bend]

DRIVE has true poses, which frustum is not shown. `--bend` first winds a straight simulated street
into left and right turns. It needs the packages `frustum` and `kiss-icp`.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from kiss_icp.config import KISSConfig
from kiss_icp.kiss_icp import KissICP
from measure_accuracy import FRUSTUM, print_head, print_row
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

import frustum

Floats = NDArray[np.float64]

ALONG = np.arange(-200, 5000, 0.05)
HEADINGS = np.radians(45) * np.sin(ALONG / 60)
MIDDLE = cumulative_trapezoid(np.exp(1j * HEADINGS), ALONG, initial=0)


def bent(points: Floats) -> Floats:
    """From the world of a straight street along x to that of a winding one."""
    x, y, z = points.T
    flat = np.interp(x, ALONG, MIDDLE) + 1j * y * np.exp(1j * np.interp(x, ALONG, HEADINGS))
    return np.stack([flat.real, flat.imag, z], axis=1)


def copy_scans(drive: Path, target: Path, bends: bool) -> Floats:
    """Returns the true poses."""
    (target / "lidar").mkdir(parents=True)
    poses: list[Floats] = []
    times = []
    for frame in frustum.Drive(drive):
        points, pose = frame.points[:, :3].astype(np.float64), np.array(frame.pose)
        if bends:
            points = bent(points @ pose[:3, :3].T + pose[:3, 3])
            turn = Rotation.from_euler("z", np.interp(pose[0, 3], ALONG, HEADINGS))
            pose[:3, :3], pose[:3, 3] = turn.as_matrix() @ pose[:3, :3], bent(pose[None, :3, 3])[0]
            points = (points - pose[:3, 3]) @ pose[:3, :3]
        np.save(target / f"lidar/{len(poses):06}.npy", points.astype(np.float32))
        poses.append(pose)
        times.append(frame.time)
    np.savetxt(target / "times.txt", times)
    return np.array(poses)


def run_frustum(drive: Path) -> tuple[Floats, float]:
    """The last pose, and the seconds, which include reading the scans."""
    flags = ["--out", str(drive / "out"), "--threads", "1", "--no-track", "--no-report"]
    done = subprocess.run([FRUSTUM, "infer", drive, *flags], capture_output=True, text=True)
    seconds = re.search(r"Finding the poses: \d+ in ([\d.]+) s", done.stderr)
    if seconds is None or not (drive / "out/poses.txt").exists():
        raise SystemExit(done.stderr)
    last = np.loadtxt(drive / "out/poses.txt")[-1].reshape(3, 4)
    return np.vstack([last, [0, 0, 0, 1]]), float(seconds[1])


def run_kiss_icp(drive: Path) -> tuple[Floats, float]:
    """The same, without the reading."""
    config = KISSConfig()
    config.data.deskew = False
    config.mapping.voxel_size = config.data.max_range / 100
    config.registration.max_num_threads = 1
    odometry, seconds = KissICP(config), 0.0
    for path in sorted((drive / "lidar").iterdir()):
        points = np.load(path).astype(np.float64)
        start = time.process_time()
        odometry.register_frame(points, np.array([]))
        seconds += time.process_time() - start
    return odometry.last_pose, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drive", metavar="DRIVE", type=Path)
    parser.add_argument("--bend", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        truth = copy_scans(options.drive, Path(scratch), options.bend)
        way = np.linalg.norm(np.diff(truth[:, :3, 3], axis=0), axis=1).sum()
        print_head(f"After {way:.1f} m", "Metres off", "Degrees off", "ms a scan")
        for name, run in ("frustum", run_frustum), ("KISS-ICP", run_kiss_icp):
            last, seconds = run(Path(scratch))
            error = np.linalg.inv(truth[-1]) @ truth[0] @ last
            angle = np.degrees(Rotation.from_matrix(error[:3, :3]).magnitude())
            cells = f"{np.linalg.norm(error[:3, 3]):.2f}", f"{angle:.2f}"
            print_row(name, *cells, f"{1000 * seconds / len(truth):.0f}")


if __name__ == "__main__":
    main()
