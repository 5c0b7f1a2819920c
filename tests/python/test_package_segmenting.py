"""The Python package's Segmenter, against the program and in the ways that Python is used."""

import ast
import copy
import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from package_calls import assert_as_written, plain, read_call
from PIL import Image

import frustum as fr
from frustum._arrays import as_points

pytestmark = pytest.mark.filterwarnings("error::frustum.InputWarning")


@pytest.fixture(scope="module")
def segmenter():
    return fr.Segmenter()


@pytest.fixture(scope="module")
def call(scenes):
    return read_call(scenes / "training", "000001")


@pytest.mark.parametrize("name", ["road", "kitti", "sim"])
def test_a_call_gives_what_the_program_writes(name, run, scenes, own_scenes):
    out = run(own_scenes, "--boxes", "labels", "--model", name, "--protocol", "whole")
    segmenter, count = fr.Segmenter(name), 0
    for stem in ("000000", "000001", "000002", "000003"):
        count += assert_as_written(segmenter(*read_call(own_scenes, stem)), out, stem)
    assert count > 10


def test_a_real_frames_objects_are_those_of_the_program(real_data, run, segmenter):
    folder, stem = real_data / "kitti/training", "000135"
    out = run(folder / f"velodyne/{stem}.bin", "--boxes", "labels")
    assert assert_as_written(segmenter(fr.Drive(folder, boxes="labels")[stem]), out, stem) > 5
    # A Camera stands at its own lens, but a KITTI file's frame is 6 cm beside it.
    found = fr.Segmenter(protocol="kitti")(*read_call(folder, stem))
    assert_as_written(found, out, stem, metres=0.1, share=0.99)


def test_every_spelling_of_the_points_gives_the_same_result(segmenter, call):
    points, view = call
    expected = plain(segmenter(points, [view]))
    wide = np.zeros((2 * len(points), 9), np.float32)
    wide[::2, 1::2] = points
    frozen = points.copy()
    frozen.flags.writeable = False
    fields = np.zeros(len(points), "u1,f4,f4,f4,f4")
    fields.dtype.names = "ring", "intensity", "x", "y", "z"
    for column, name in enumerate(("x", "y", "z", "intensity")):
        fields[name] = points[:, column]
    spellings = {
        "lists": points.tolist(),
        "float64": points.astype(float),
        "big-endian": points.astype(">f4"),
        "strided": wide[::2, 1::2],
        "backwards": points[::-1].copy()[::-1],
        "fortran": np.asfortranarray(points),
        "unaligned": np.frombuffer(b"x" + points.tobytes(), "f4", offset=1).reshape(-1, 4),
        "read-only": frozen,
        "fields": fields,
    }
    for name, spelling in spellings.items():
        assert plain(segmenter(spelling, [view])) == expected, name
    assert plain(segmenter(fr.Frame(points, view))) == expected


def test_only_a_frame_copies_its_points_and_results_outlive_the_model(call):
    points, view = call
    before = points.copy()
    strided = points[::2]
    assert as_points(strided) is strided
    assert not np.shares_memory(fr.Frame(points, view).points, points)
    instances = fr.Segmenter()(points, view).point_instances
    assert not instances.flags.owndata
    assert instances.tolist() == fr.Segmenter()(points, view).point_instances.tolist()
    np.testing.assert_array_equal(points, before)


def test_no_points_no_boxes_and_invalid_points(segmenter, call):
    points, view = call
    for nothing in ([], np.empty((0, 3)), np.empty((0, 4), np.float32)):
        assert plain(segmenter(nothing, [view])) == ([], [])
    empty = fr.View(view.camera, boxes=[], classes=[], scores=[])
    assert plain(segmenter(points, [empty])) == ([], [0] * len(points))
    assert not segmenter(points, fr.View(view.camera, view.boxes[:1], ["DontCare"])).objects
    objects, instances = plain(segmenter(points, view))
    holes = np.r_[points, np.full((2, 4), np.nan), [[np.inf, 0, 0, 0]]]
    assert plain(segmenter(holes, view)) == (objects, [*instances, 0, 0, 0])


def test_objects_hold_their_points_and_name_their_boxes(segmenter, call):
    points, view = call
    found = segmenter(points, view)
    for number, one in enumerate(found.objects, 1):
        local = (points[found.point_instances == number, :3] - one.center) @ one.rotation
        assert (abs(local) < one.size / 2 + 0.3).all(axis=1).mean() > 0.8
        np.testing.assert_allclose(np.ptp(one.corners @ one.rotation, axis=0), one.size)
        [seen] = one.sightings
        np.testing.assert_allclose(seen.box, view.boxes[seen.row], atol=1)
    assert found.objects


def test_any_callable_is_a_detector(segmenter, call):
    points, view = call
    scores = np.linspace(0.6, 0.9, len(view.boxes))
    coco = [{"Car": "car", "Pedestrian": "person"}.get(name, "kite") for name in view.classes]
    seen = []

    def detect(image):
        seen.append(image)
        return view.boxes, coco, scores

    unboxed = fr.View(view.camera, image=Image.fromarray(view.image))
    found = fr.Segmenter(detector=detect)(points, unboxed)
    np.testing.assert_array_equal(seen, [view.image])
    assert plain(found) == plain(segmenter(points, fr.View(view.camera, view.boxes, coco, scores)))
    assert "Car" in {one.class_name for one in found.objects}
    with pytest.raises(ZeroDivisionError):
        fr.Segmenter(detector=lambda image: 1 / 0)(points, unboxed)


def test_classes_that_the_model_does_not_know(segmenter, call):
    points, view = call
    renamed = fr.View(view.camera, view.boxes, ["Förklift"] * len(view.boxes))
    with pytest.warns(fr.InputWarning, match='classes="all"') as said:
        assert segmenter(points, renamed).other_classes == {"Förklift": len(view.boxes)}
    assert said[0].filename == __file__
    found = fr.Segmenter(classes="all")(points, renamed)
    assert {one.class_name for one in found.objects} == {"Förklift"}
    assert plain(fr.Segmenter(classes=["Förklift"])(points, renamed)) == plain(found)
    only_cars = fr.Segmenter(classes=["car"])(points, view)
    assert {one.class_name for one in only_cars.objects} == {"Car"}


def test_likely_slips_are_warned_of(segmenter, call):
    points, view = call
    with pytest.warns(fr.InputWarning, match="classes has 'cars', but the boxes have 'car'"):
        fr.Segmenter(classes=["cars"])(points, view)
    with pytest.warns(fr.InputWarning, match="Name Pedestrian instead"):
        fr.Segmenter(classes=["car", "person"])
    with pytest.warns(fr.InputWarning, match="must be in metres"):
        segmenter(points * [100, 100, 100, 1], view)
    cut = copy.copy(view)
    cut.boxes = view.boxes[:1]
    with pytest.raises(fr.OptionError, match="but boxes has 1"):
        segmenter(points, cut)


def test_threads_share_a_segmenter(segmenter, call):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: plain(segmenter(*call)), range(8)))
    assert answers == [plain(fr.Segmenter(threads=1)(*call))] * 8


def test_other_threads_run_during_a_call(segmenter, call):
    """With so long a switch interval, only a released lock lets the other thread in."""
    points, view = call
    count = len(view.boxes)
    rows = np.c_[view.boxes, np.ones(count), np.full((count, 4), np.nan)]
    views = [(view.camera._calibration, None, rows, view.classes, [None] * count)]
    arguments = points, views, np.eye(3)[2], fr._core.Protocol.whole
    gate, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(gate.wait()))
    interval = sys.getswitchinterval()
    other.start()
    sys.setswitchinterval(1000)
    try:
        gate.set()
        for _ in range(200):
            if not ran:
                segmenter._models[None].segment(*arguments)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes_take_and_return_everything(method, segmenter, call):
    expected = plain(segmenter(*call))
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert plain(pool.apply_async(segmenter, call).get(120)) == expected
    assert plain(copy.deepcopy(segmenter)(*pickle.loads(pickle.dumps(call)))) == expected


def test_importing_loads_nothing_heavy():
    code = "import sys, frustum; print(*sys.modules, open('/proc/self/maps').read())"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "frustum._core" in loaded.split()
    assert not {"torch", "PIL", "rosbags", "scipy"} & set(loaded.split())
    assert "libtorch" not in loaded


def test_the_stubs_name_what_the_native_module_has():
    def names(body):
        defined = (getattr(one, "name", None) or getattr(one, "target", None) for one in body)
        return {getattr(one, "id", one) for one in defined if one}

    def public(listed):
        return {name for name in listed if not name.startswith("_")}

    package = Path(fr.__file__).parent
    assert (package / "py.typed").exists()
    stubs = ast.parse((package / "_core.pyi").read_text()).body
    aliases = {"Boxes", "Listed", "FrameRow", "ViewRow"}
    assert public(names(stubs)) - aliases == public(dir(fr._core))
    for one in stubs:
        if isinstance(one, ast.ClassDef) and not one.bases:
            assert public(names(one.body)) == public(dir(getattr(fr._core, one.name)))


@pytest.mark.parametrize(
    ("mistake", "said"),
    [("inverse", "go the other way"), ("yxyx", "y before x"), ("size", "height are swapped")],
)
def test_a_call_makes_the_programs_check(mistake, said, call):
    points, view = call
    pose, size, boxes = view.camera.camera_from_lidar, view.camera.size, view.boxes
    camera = fr.Camera(
        view.camera.camera_matrix,
        np.linalg.inv(pose) if mistake == "inverse" else pose,
        size[::-1] if mistake == "size" else size,
    )
    wrong = fr.View(camera, boxes[:, [1, 0, 3, 2]] if mistake == "yxyx" else boxes, view.classes)
    with pytest.warns(fr.InputWarning) as warnings:
        fr.Segmenter()(points, wrong)
    assert any(said in str(one.message) for one in warnings)
