"""KITTI's files as arguments of the Python package, and its results next to the program's."""

import numpy as np
import pytest
from drives import read_instances, read_objects
from reference_kitti import Scene

import frustum as fr


def read_call(folder, stem):
    """The points and the view of a KITTI scene, read with NumPy alone."""
    scene = Scene(folder, stem)
    rows = [line.split() for line in (folder / f"calib/{stem}.txt").read_text().splitlines()]
    matrices = {row[0]: np.array(row[1:], float).reshape(3, -1) for row in rows if row}
    camera_from_lidar = matrices["R0_rect:"] @ matrices["Tr_velo_to_cam:"]
    camera = fr.Camera(scene.projection, camera_from_lidar, size=scene.image.shape[1::-1])
    boxes = [label.rectangle for label in scene.labels]
    names = [label.name for label in scene.labels]
    return scene.scan, fr.View(camera, boxes=boxes, classes=names, image=scene.image)


def plain(found):
    """A result as lists, which == compares whole."""
    objects = [
        (one.class_name, one.score, [*one.center], [*one.size], one.yaw, one.track)
        for one in found.objects
    ]
    return objects, found.point_instances.tolist()


def assert_as_written(found, out, stem, *, metres=1e-3, share=1.0):
    """`share` is how many of the labelled points must agree."""
    written = read_objects(out / f"lidar_boxes/{stem}.json")
    written = [one for one in written if one["status"] == "kept"]
    assert [one.class_name for one in found.objects] == [one["class"] for one in written]
    assert [one["instance"] for one in written] == [*range(1, len(written) + 1)]
    ours, theirs = found.point_instances, read_instances(out, stem)
    labelled = (ours > 0) | (theirs > 0)
    assert (ours == theirs)[labelled].sum() >= share * labelled.sum()
    for one, other in zip(found.objects, written, strict=True):
        np.testing.assert_allclose(one.center, other["center"], atol=metres)
        np.testing.assert_allclose(one.size, other["size"], atol=metres)
        np.testing.assert_allclose(np.exp(1j * one.yaw), np.exp(1j * other["yaw"]), atol=metres)
        assert one.track == other.get("track")
        assert one.confidence == pytest.approx(other.get("confidence"), abs=10 * metres)
        if one.track is not None:
            np.testing.assert_allclose(one.velocity, other["velocity"], atol=10 * metres)
    return len(written)
