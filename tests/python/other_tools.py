"""Reads exports with the other tools' own code, in a process of its own.

other_tools.py FUNCTION PATH...   prints the function's result as JSON
"""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import MagicMock

PACKAGES = Path(__file__).with_suffix(".txt")


def ask(function, *paths, cwd=None):
    """Installs the tools into the cache, the first time, and calls a function of this file."""
    name = "other-tools-" + hashlib.sha256(PACKAGES.read_bytes()).hexdigest()[:12]
    script = "set -e; . scripts/lib/environment.sh; . scripts/lib/viewer.sh; "
    script += f'pip_install "$cache/{name}" "$@"; echo "$cache/{name}"'
    command = ["bash", "-c", script, "-", sys.executable, "-r", PACKAGES]
    folder = subprocess.check_output(command, cwd=PACKAGES.parents[2], text=True).strip()
    variables = os.environ | {"PYTHONPATH": folder, "MPLBACKEND": "agg"}
    command = [sys.executable, __file__, function, *map(str, paths)]
    return json.loads(subprocess.check_output(command, env=variables, cwd=cwd))


def datumaro_reads(archive, rewritten):
    """Each frame's cuboids. It also saves them as CVAT does, which is through Datumaro."""
    import datumaro

    with TemporaryDirectory() as folder, zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
        assert "datumaro" in datumaro.Environment().detect_dataset(folder)
        dataset = datumaro.Dataset.import_from(folder, "datumaro")
        names = dataset.categories()[datumaro.AnnotationType.label]
        dataset.export(rewritten, "datumaro")
        return {
            item.id: [
                {"class": names[one.label].name, "center": one.position, "size": one.scale}
                | {"angles": one.rotation, "attributes": one.attributes}
                for one in item.annotations
            ]
            for item in dataset
        }


def datumaro_converts(archive, out):
    """Saves the cuboids in Supervisely's form, as CVAT does for its Sly Point Cloud format."""
    import datumaro

    with TemporaryDirectory() as folder, zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
        datumaro.Dataset.import_from(folder, "datumaro").export(out, "sly_pointcloud")


def labelcloud_reads():
    """Each frame's boxes with their corners, in the working folder. It also saves them again."""
    windows = ("OpenGL", "OpenGL.GL", "PyQt5", "PyQt5.QtGui", "PyQt5.QtWidgets", "open3d")
    for name in (*windows, "pkg_resources"):
        sys.modules[name] = MagicMock()  # None of them takes part in parsing labels.
    resources = Path(find_spec("labelCloud").origin).parent / "resources"
    sys.modules["pkg_resources"].resource_filename = lambda _, name: str(resources / name)
    import labelCloud.io.labels  # noqa: F401  It must come first, as in the program.
    from labelCloud.control.label_manager import LabelManager
    from labelCloud.io.labels.config import LabelConfig

    manager = LabelManager(strategy=LabelConfig().format)
    frames = {}
    for scan in Path("pointclouds").iterdir():
        boxes = manager.import_labels(scan)
        manager.export_labels(scan, boxes)
        frames[scan.stem] = [
            {"class": LabelConfig().get_class(box.get_classname()).name}
            | {"corners": box.get_vertices().tolist()}
            for box in boxes
        ]
    return frames


def nuscenes_reads(folder):
    """The boxes of both result files by sample, with their corners."""
    from nuscenes.eval.common.config import config_factory
    from nuscenes.eval.common.loaders import load_prediction
    from nuscenes.eval.detection.data_classes import DetectionBox
    from nuscenes.eval.tracking.data_classes import TrackingBox
    from nuscenes.utils.data_classes import Box
    from pyquaternion import Quaternion

    def describe(box):
        corners = Box(box.translation, box.size, Quaternion(box.rotation)).corners()
        return box.serialize() | {"corners": corners.T.tolist()}

    config_factory("tracking_nips_2019")  # It sets the names that tracking accepts.
    files = {}
    for name, kind in {"detection": DetectionBox, "tracking": TrackingBox}.items():
        boxes, _ = load_prediction(f"{folder}/{name}.json", 500, kind)
        files[name] = {token: [*map(describe, boxes[token])] for token in boxes.sample_tokens}
    return files


def trackeval_scores(labels, results):
    """The figures of each class, in percent. `labels` has label_02 and the map of sequences."""
    import trackeval

    results = Path(results).resolve()
    dataset = trackeval.datasets.Kitti2DBox(
        {"GT_FOLDER": labels, "TRACKERS_FOLDER": results.parent, "TRACKERS_TO_EVAL": [results.name]}
    )
    raw = {name: dataset.get_raw_seq_data(results.name, name) for name in dataset.seq_list}
    figures = {}
    for name in ("Car", "Pedestrian"):
        data = {key: dataset.get_preprocessed_seq_data(raw[key], name.lower()) for key in raw}
        hota, clear = (
            metric.combine_sequences({key: metric.eval_sequence(data[key]) for key in data})
            for metric in (trackeval.metrics.HOTA(), trackeval.metrics.CLEAR())
        )
        figures[name] = {"hota": 100 * hota["HOTA"].mean(), "det_a": 100 * hota["DetA"].mean()}
        figures[name] |= {"ass_a": 100 * hota["AssA"].mean(), "mota": 100 * clear["MOTA"]}
        figures[name] |= {"id_switches": int(clear["IDSW"])}
        figures[name] |= {"objects": int(clear["CLR_TP"] + clear["CLR_FN"])}
    return figures


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        result = globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps(result))
