"""Compare the CPU time of a whole scene, from disk to disk, with Pillow's for its image alone.

    python3 scripts/compare_pillow.py SCENES [--scenes N] [--rounds N] [-- FLAG...]

SCENES is a folder in the object layout, such as KITTI's `training`. Its scenes are linked round and
round to make N, and `frustum infer` runs on them with their labels' boxes, one thread, no report
and any FLAGs. Its time includes its start. Each figure is the median of the rounds.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import PIL
from measure_scaling import link_scenes, measure
from PIL import Image


def decoding_seconds(folder: Path) -> float:
    start = time.process_time()
    for path in folder.iterdir():
        with Image.open(path) as image:
            image.load()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="SCENES", type=Path)
    parser.add_argument("flags", metavar="FLAG", nargs="*")
    parser.add_argument("--scenes", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_intermixed_args()

    ours, theirs = [], []
    flags = ["--boxes", "labels", "--no-report", "--threads", 1, *options.flags]
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as scratch:
            data = link_scenes(options.source, Path(scratch, "data"), options.scenes)
            ours.append(measure("infer", data, "--out", Path(scratch, "out"), *flags).cpu_seconds)
            theirs.append(decoding_seconds(data / "image_2"))
    our_ms, their_ms = (1e3 * statistics.median(one) / options.scenes for one in (ours, theirs))
    print(f"frustum: {our_ms:.2f} ms a scene")
    print(f"Pillow {PIL.__version__}: {their_ms:.2f} ms an image")
    print(f"frustum takes {our_ms / their_ms:.2f} times as long")


if __name__ == "__main__":
    main()
