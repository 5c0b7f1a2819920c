"""What a detector that was trained on COCO would find in a simulated drive's images."""

import tomllib

import numpy as np
from drives import read_objects, read_scan, stems, turn

NAMES = ["car", "truck", "bus", "person", "bicycle", "motorcycle"]
CALLED = {"Car": 0, "Van": 0, "Truck": 1, "Bus": 2, "Pedestrian": 3, "Cyclist": 3}
CALLED |= {"Bicycle": 4, "Motorcycle": 5}
SIGNS = np.array(np.meshgrid(*[[-0.5, 0.5]] * 3)).reshape(3, -1).T


def project(points, keys):
    """Pixels and depths."""
    seen = (np.c_[points, np.ones(len(points))] @ np.transpose(keys["camera_from_lidar"]))[:, :3]
    return seen[:, :2] / seen[:, 2:] * keys["focal_length"] + keys["principal_point"], seen[:, 2]


def boxes_in(keys, points, labels, random):
    """Rows of YOLO. Small and hidden objects are missed more often, and a few boxes are false."""
    size = np.array([keys["width"], keys["height"]])
    pixels, depths = project(points, keys)
    pixels, depths = pixels[depths > 0], depths[depths > 0]
    for label in labels:
        axes = turn(2, np.degrees(label["yaw"]))
        corners, away = project(label["center"] + SIGNS * label["size"] @ axes.T, keys)
        if label["class"] not in CALLED or away.min() < 0.5:
            continue
        low, high = corners.min(0), corners.max(0)
        low, high = [low, high] + (high - low) * (random.normal([[0.04], [-0.04]], 0.03, (2, 2)))
        low, high = np.clip([low, high], 0, size)
        within = depths[((pixels > low) & (pixels < high)).all(1)]
        hidden = np.mean(within < away.min() - 0.3) if len(within) else 1
        chance = np.interp(high[1] - low[1], size[0] * np.array([0.008, 0.025]), [0, 0.95])
        if (high > low).all() and random.random() < chance * np.interp(hidden, [0.3, 0.8], [1, 0]):
            score = 1 - 0.5 * random.random() ** 5
            yield CALLED[label["class"]], *(low + high) / 2 / size, *(high - low) / size, score
    if random.random() < 0.5:
        place = random.uniform(0.1, 0.9), random.uniform(0.45, 0.55)
        yield (
            *((0, *place, 0.07, 0.07) if random.random() < 0.5 else (3, *place, 0.02, 0.09)),
            random.uniform(0.3, 0.8),
        )


def write_imitated_boxes(drive):
    """Into the drive's folder `coco`, for pinhole cameras."""
    cameras = tomllib.loads((drive / "rig.toml").read_text())["cameras"]
    random = np.random.default_rng(0)
    for stem in stems(drive):
        points = read_scan(drive / f"lidar/{stem}.pcd")[:, :3]
        labels = read_objects(drive / f"labels/{stem}.json")
        for name, keys in cameras.items():
            (drive / "coco" / name).mkdir(parents=True, exist_ok=True)
            rows = boxes_in(keys, points, labels, random)
            text = "".join(" ".join(f"{value:.5g}" for value in row) + "\n" for row in rows)
            (drive / "coco" / name / f"{stem}.txt").write_text(text.replace(" 1\n", " 0.999\n"))
    (drive / "coco/classes.txt").write_text("\n".join(NAMES))
