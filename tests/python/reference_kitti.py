"""KITTI's geometry in NumPy and Shapely, sharing nothing with the C++ code."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from shapely import affinity, box

CLASSES = ["Car", "Pedestrian", "Cyclist"]


@dataclass
class Label:
    name: str
    rectangle: np.ndarray
    size: np.ndarray  # length, width, height
    base: np.ndarray
    heading: float

    def contains(self, points):
        x, y, z = (points - self.base).T
        cos, sin = np.cos(self.heading), np.sin(self.heading)
        along, across = x * cos - z * sin, x * sin + z * cos
        length, width, height = self.size
        return (abs(along) <= length / 2) & (abs(across) <= width / 2) & (y <= 0) & (y >= -height)

    def footprint(self):
        length, width, _ = self.size
        shape = box(-length / 2, -width / 2, length / 2, width / 2)
        shape = affinity.rotate(shape, -self.heading, (0, 0), use_radians=True)
        return affinity.translate(shape, self.base[0], self.base[2])

    def iou(self, other):
        top = max(self.base[1] - self.size[2], other.base[1] - other.size[2])
        height = max(0, min(self.base[1], other.base[1]) - top)
        shared = self.footprint().intersection(other.footprint()).area * height
        return shared / (self.size.prod() + other.size.prod() - shared)


def read_labels(path):
    labels = []
    for name, *words in map(str.split, path.read_text().splitlines()):
        values = np.array(words, float)
        labels.append(Label(name, values[3:7], values[7:10][::-1], values[10:13], values[13]))
    return labels


class Scene:
    def __init__(self, folder, stem):
        rows = [line.split() for line in (folder / f"calib/{stem}.txt").read_text().splitlines()]
        matrices = {row[0]: np.array(row[1:], float).reshape(3, -1) for row in rows if row}
        self.projection = matrices["P2:"]
        self.scan = np.fromfile(folder / f"velodyne/{stem}.bin", np.float32).reshape(-1, 4)
        rigid = matrices["R0_rect:"] @ matrices["Tr_velo_to_cam:"]
        self.points = self.scan[:, :3] @ rigid[:, :3].T + rigid[:, 3]
        pixels = self.points @ self.projection[:, :3].T + self.projection[:, 3]
        self.pixels = pixels[:, :2] / pixels[:, 2:]
        self.image = np.array(Image.open(next(folder.glob(f"image_2/{stem}.*"))).convert("RGB"))
        self.labels = read_labels(folder / f"label_2/{stem}.txt")

    def inside(self, label):
        low, high = label.rectangle[:2], label.rectangle[2:]
        return ((self.pixels >= low) & (self.pixels < high)).all(1) & (self.points[:, 2] > 1.7)

    def objects(self):
        return [
            label
            for label in self.labels
            if label.name in CLASSES
            and label.rectangle[3] - label.rectangle[1] >= 25
            and label.contains(self.points[self.inside(label)]).any()
        ]

    def channels(self, label):
        """The frustum's angle, and its points with their nine channels."""
        low, high = label.rectangle[:2], label.rectangle[2:]
        center = (low + high) / 2
        fu, _, cu, offset = self.projection[0]
        angle = np.arctan2((center[0] - cu) * 20 / fu - offset / fu, 20)
        inside = self.inside(label)
        x, y, z = self.points[inside].T
        u, v = self.pixels[inside].astype(int).T
        return angle, np.column_stack(
            [
                x * np.cos(angle) - z * np.sin(angle),
                y,
                x * np.sin(angle) + z * np.cos(angle),
                self.scan[inside, 3],
                self.image[v, u] / 255,
                (self.pixels[inside] - center) / (high - center),
            ]
        )
