"""Rigs with several cameras, a drive's files, and its figures worked out with sets."""

import json
from collections import defaultdict

import cv2
import numpy as np

SIZE = (320, 180)
# The columns are a camera's right, down and forward, when it looks along the LiDAR's x.
AHEAD = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def turn(axis, degrees):
    return cv2.Rodrigues(np.radians(degrees) * np.eye(3)[axis])[0]


def camera(heading, pitch=0, roll=0, fisheye=False):
    """The keys of a camera that looks `heading` degrees to the left."""
    pose = np.eye(4)
    pose[:3, :3] = turn(2, heading) @ turn(1, pitch) @ turn(0, roll) @ AHEAD
    pose[:3, 3] = turn(2, heading) @ [0.5, 0, -0.2]
    keys = {"width": SIZE[0], "height": SIZE[1], "principal_point": [160, 80]}
    keys |= {"focal_length": [220, 220], "camera_from_lidar": np.linalg.inv(pose).tolist()}
    lens = {"lens": "fisheye", "distortion": [-0.02, 0.003, 0, 0], "focal_length": [130, 130]}
    return keys | lens if fisheye else keys


def ring(count, odd=False):
    """Cameras all around. With `odd`, the first of each three is tilted and the next a fisheye."""
    kinds = [{"pitch": 12, "roll": 8}, {"fisheye": True}, {}] if odd else [{}] * 3
    return {f"c{k:02}": camera(360 * k / count, **kinds[k % 3]) for k in range(count)}


def write_rig(path, cameras):
    text = "version = 3\n[lidar]\nbeams = 40\nazimuth_steps = 1000\nheight = 1.8\n"
    for name, keys in cameras.items():
        text += f"[cameras.{json.dumps(name)}]\n"
        text += "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    path.write_text(text)
    return path


def read_scan(path):
    """x, y, z and intensity, from a scan of the simulator's."""
    rows = np.frombuffer(path.read_bytes().split(b"DATA binary\n")[1], "3f4,u1")
    return np.c_[rows["f0"], rows["f1"] / 255]


def read_objects(path):
    return json.loads(path.read_text())["objects"]


def read_instances(out, stem):
    return np.fromfile(out / f"points/{stem}.label", "u4") >> 16


def stems(drive):
    return sorted(path.stem for path in (drive / "lidar").iterdir())


def read_poses(drive):
    rows = np.loadtxt(drive / "poses.txt").reshape(-1, 3, 4)
    return {stem: np.r_[row, [[0, 0, 0, 1]]] for stem, row in zip(stems(drive), rows, strict=True)}


def write_careless_boxes(drive, cameras):
    """YOLO boxes of the labels that have points. A quarter are missed, and some are made up."""
    names, random = ["Car", "Pedestrian", "Cyclist"], np.random.default_rng(0)
    signs = np.array(np.meshgrid(*[[-0.5, 0.5]] * 3)).reshape(3, -1).T
    for stem in stems(drive):
        points = read_scan(drive / f"lidar/{stem}.pcd")[:, :3]
        lines = {name: [[0, random.uniform(0.1, 0.9), 0.5, 0.1, 0.08, 0.6]] for name in cameras}
        for label in read_objects(drive / f"labels/{stem}.json"):
            axes = turn(2, np.degrees(label["yaw"]))
            inside = (2 * abs((points - label["center"]) @ axes) <= label["size"]).all(1)
            if random.random() < 0.25 or inside.sum() < 10:
                continue
            corners = np.c_[label["center"] + signs * label["size"] @ axes.T, np.ones(8)]
            for name, keys in cameras.items():
                seen = (corners @ np.transpose(keys["camera_from_lidar"]))[:, :3]
                pixels = seen[:, :2] / seen[:, 2:] * keys["focal_length"] + keys["principal_point"]
                low, high = np.clip([pixels.min(0), pixels.max(0)] / np.array(SIZE), 0, 1)
                if seen[:, 2].min() > 0.5 and (high > low).all():
                    number = names.index(label["class"]) if label["class"] in names else 0
                    lines[name].append([number, *(low + high) / 2, *(high - low), 0.9])
        for name, rows in lines.items():
            (drive / "yolo" / name).mkdir(parents=True, exist_ok=True)
            text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
            (drive / "yolo" / name / f"{stem}.txt").write_text(text)
    (drive / "yolo/classes.txt").write_text("\n".join(names))


def kept(out):
    """Each kept object's class, box and points, by scene. The order of the objects is dropped."""
    found = {}
    for path in (out / "lidar_boxes").iterdir():
        instances = read_instances(out, path.stem)
        found[path.stem] = sorted(
            (one["class"], one["center"], one["size"], one["yaw"], points.tolist())
            for one in read_objects(path)
            for points in [np.flatnonzero(instances == one["instance"])]
            if one["status"] == "kept"
        )
    return found


def is_in_view(point, keys):
    x, y, z, _ = np.array(keys["camera_from_lidar"]) @ [*point, 1]
    pixel = np.array([x, y]) / z * keys["focal_length"] + keys["principal_point"]
    return z > 1.7 and (pixel >= 0).all() and (pixel < SIZE).all()


def volume_iou(*pair):
    from shapely import affinity, box  # Here, so that test_gpu.py runs on a host without it.

    prints, spans = [], []
    for one in pair:
        length, width, height = one["size"]
        shape = box(-length / 2, -width / 2, length / 2, width / 2)
        shape = affinity.rotate(shape, one["yaw"], use_radians=True)
        prints.append(affinity.translate(shape, *one["center"][:2]))
        spans.append(one["center"][2] + np.array([-height, height]) / 2)
    height = max(0, min(span[1] for span in spans) - max(span[0] for span in spans))
    common = (prints[0] & prints[1]).area * height
    return common / (sum(np.prod(one["size"]) for one in pair) - common)


def tally_frame(points, labels, found, instances, cameras, tallies):
    """Adds a mask IoU and a box IoU for each label that counts, and None for each false object."""
    insides, road = [], set()
    for label in labels:
        local = (points - label["center"]) @ turn(2, np.degrees(label["yaw"]))
        inside = np.flatnonzero((2 * abs(local) <= label["size"]).all(1))
        insides.append(set(inside))
        road |= set(inside[local[inside, 2] + label["size"][2] / 2 < 0.15])
    masks = {one["instance"]: set(np.flatnonzero(instances == one["instance"])) for one in found}
    unmatched, excused = {one["instance"]: one for one in found}, set()
    for label, inside in zip(labels, insides, strict=True):
        inside -= road
        is_seen = not cameras or any(is_in_view(label["center"], keys) for keys in cameras.values())
        if len(inside) < 10 or np.hypot(*label["center"][:2]) > 50 or not is_seen:
            excused |= inside
            continue
        figures = (0, 0)
        for one in found:
            mask = masks[one["instance"]] - road
            if (iou := len(mask & inside) / len(mask | inside)) > 0.5:
                figures = (iou, volume_iou(label, one))
                unmatched.pop(one["instance"], None)
        tallies[label["class"]].append(figures)
    for number, one in unmatched.items():
        mask = masks[number] - road
        is_near = np.hypot(*one["center"][:2]) <= 50
        if is_near and len(mask) >= 10 and 2 * len(mask & excused) < len(mask):
            tallies[one["class"]].append(None)


def reference_figures(drive, out, cameras=None):
    """As docs/inference.md defines them, for a z that is up. Pinhole `cameras` mean --in-view."""
    tallies = defaultdict(list)
    for stem in stems(drive):
        points = read_scan(drive / f"lidar/{stem}.pcd")[:, :3].astype(float)
        labels = read_objects(drive / f"labels/{stem}.json")
        found = read_objects(out / f"lidar_boxes/{stem}.json")
        tally_frame(points, labels, found, read_instances(out, stem), cameras, tallies)
    tallies["all"] = [entry for entries in tallies.values() for entry in entries]
    figures = {}
    for name, entries in tallies.items():
        ious = 100 * np.array([entry for entry in entries if entry]).reshape(-1, 2)
        if len(ious):
            figures[name] = {"objects": len(ious), "false": entries.count(None)}
            figures[name] |= {"mask_iou": ious[:, 0].mean(), "box_iou": ious[:, 1].mean()}
            figures[name]["pq"] = 2 * ious[:, 0].sum() / (len(entries) + (ious[:, 0] > 0).sum())
    return figures
