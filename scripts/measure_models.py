"""Print the table that compares models on KITTI, PandaSet and nuScenes, by source of 2D boxes.

    python3 scripts/measure_models.py DATA MODEL... [--kitti-boxes PATH] [--pandaset-boxes PATH]

DATA is the folder of real data that docs/testing.md describes. Each PATH holds a detector's boxes,
such as the `detections` of an earlier run. Without one, the default detector finds them.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure_accuracy import FRUSTUM, Record, print_head, print_row


@dataclass
class Case:
    title: str
    data: Path
    split: Path | str | None
    boxes: Path | str | None

    def score(self, model: str) -> Record:
        split = ["--split", self.split] if self.split else []
        flags = ["--no-track", "--find", "cameras"]
        flags += ["--boxes", str(self.boxes)] if self.boxes else []
        with tempfile.TemporaryDirectory() as scratch:
            out, scores = Path(scratch, "out"), Path(scratch, "scores")
            for arguments in (
                ["infer", self.data, "--model", model, "--out", out, "--no-report", *flags],
                ["eval", self.data, out, "--json", scores],
            ):
                command = [str(word) for word in (FRUSTUM, *arguments, *split)]
                done = subprocess.run(command, capture_output=True, text=True, check=False)
                if done.returncode != 0:
                    raise SystemExit(done.stderr)
            record: Record = json.loads(scores.read_text())
        return record


def cells(case: Case, scores: Record) -> list[str]:
    def figure(name: str, key: str) -> str:
        value = scores.get(name, {}).get(key)
        return "" if value is None else f"{value:.1f}"

    if case.data.name != "kitti":
        masks = [figure(name, "mask_iou") for name in ("Car", "Truck", "Cone")]
        return [*masks, "", "", figure("all", "pq"), str(scores["all"]["false"])]
    if case.boxes == "labels":
        return [figure("Car", "mask_iou"), "", "", figure("Car", "box_accuracy"), "", "", ""]
    return ["", "", "", "", " / ".join(f"{ap:.1f}" for ap in scores["Car"]["3d"]["r40"]), "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("models", metavar="MODEL", nargs="+")
    parser.add_argument("--kitti-boxes", type=Path)
    parser.add_argument("--pandaset-boxes", type=Path)
    options = parser.parse_args()
    kitti, val = options.data / "kitti", options.data / "kitti/ImageSets/val.txt"
    masks = [f"{name} mask IoU" for name in ("Car", "Truck", "Cone")]
    print_head("Data, 2D boxes", "Model", *masks, "Car box accuracy", "Car 3D AP", "PQ", "False")

    with tempfile.NamedTemporaryFile("w") as pictured:
        images = {path.stem for path in (kitti / "training/image_2").iterdir()}
        print(*sorted(images & set(val.read_text().split())), sep="\n", file=pictured, flush=True)
        for case in (
            Case("PandaSet, labels", options.data / "pandaset", None, "labels"),
            Case("PandaSet, DETR", options.data / "pandaset", None, options.pandaset_boxes),
            Case("nuScenes, labels", options.data / "nuscenes", "scene-0103", "labels"),
            Case("KITTI, labels", kitti, val, "labels"),
            Case("KITTI, DETR", kitti, pictured.name, options.kitti_boxes),
        ):
            for number, model in enumerate(options.models):
                title = case.title if number == 0 else ""
                print_row(title, f"`{model}`", *cells(case, case.score(model)))


if __name__ == "__main__":
    main()
