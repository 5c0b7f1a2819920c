"""Another detector's boxes in KITTI's form: tracking them, and scoring tracks as TrackEval does."""

import json
import tarfile

import numpy as np
import pytest
from other_tools import ask

FRAMES = 40
CAMERA = np.array([[720, 0, 610, 0], [0, 720, 173, 0], [0, 0, 1, 0]])


def line(frame, track, name, place, *score, levels="0 0"):
    length, width, height = (0.8, 0.6, 1.7) if name.startswith("Pe") else (4, 1.7, 1.5)
    corners = np.array(
        np.meshgrid([-width / 2, width / 2], [-height, 0], [-length / 2, length / 2])
    )
    pixels = (corners.reshape(3, -1).T + place) @ CAMERA[:, :3].T
    pixels = pixels[:, :2] / pixels[:, 2:]
    numbers = [0, *pixels.min(0), *pixels.max(0), height, width, length, *place, -np.pi / 2, *score]
    return f"{frame} {track} {name} {levels} {' '.join(f'{x:.4f}' for x in numbers)}\n"


def write_sequence(root, name, random):
    """Labels of every kind, a detector's noisy boxes, and a careless tracker's."""
    kinds = ["Car"] * 6 + ["Van", "Pedestrian", "Pedestrian", "Person"]
    starts = np.c_[3.5 * np.arange(-5, 5), [1.6] * 10, random.uniform(45, 60, 10)]
    speeds = random.uniform(-0.3, 0.3, 10) * np.char.not_equal(kinds, "Pedestrian")
    files = {"label_02": "", "found": "", "careless/data": "", "poses": ""}
    for frame in range(FRAMES):
        files["poses"] += f"1 0 0 0 0 1 0 0 0 0 1 {frame / 2}\n"
        files["label_02"] += f"{frame} -1 DontCare -1 -1 -10 0 150 400 220 -1 -1 -1 -1 -1 -1 -1\n"
        for k, kind in enumerate(kinds):
            place = starts[k] + [0, 0, frame * (speeds[k] - 0.5)]
            levels = random.choice(["0 0", "0 2", "0 3", "1 0"], p=[0.7, 0.1, 0.1, 0.1])
            files["label_02"] += line(frame, k, kind, place, levels=levels)
            called = "Pedestrian" if kind.startswith("Pe") else "Car"
            if random.random() < 0.8 and not (k == 2 and 12 < frame < 25):
                seen = place + random.normal(0, [0.08, 0.03, 0.15])
                files["found"] += line(frame, -1, called, seen, random.uniform(3, 12))
                files["careless/data"] += line(frame, k + 20 * (frame // (9 + k)), called, seen, 1)
        ghost = [random.uniform(-20, 20), 1.6, random.uniform(15, 70)]
        files["found"] += line(frame, -1, "Car", ghost, random.uniform(-1, 4))
        files["careless/data"] += line(frame, 900 + frame // 5, "Car", ghost, 1)
    files["calib"] = f"P2: {' '.join(map(str, CAMERA.ravel()))}\nR_rect 1 0 0 0 1 0 0 0 1\n"
    files["calib"] += "Tr_velo_cam 0 -1 0 0 0 0 -1 0 1 0 0 0\n"
    for folder, text in files.items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        (root / folder / f"{name}.txt").write_text(text)
    return f"{name} empty 000000 {FRAMES}\n"


@pytest.fixture
def root(tmp_path):
    random = np.random.default_rng(1)
    names = "".join(write_sequence(tmp_path, name, random) for name in ("0000", "0001"))
    (tmp_path / "evaluate_tracking.seqmap.training").write_text(names)
    return tmp_path


@pytest.fixture
def scores(frustum, tmp_path):
    def score(*arguments):
        frustum("eval", *arguments, "--json", tmp_path / "scores.json")
        return json.loads((tmp_path / "scores.json").read_text())

    return score


def test_the_figures_are_those_of_trackeval(scores, root):
    ours, theirs = scores(root, root / "careless"), ask("trackeval_scores", root, root / "careless")
    for name, figures in theirs.items():
        assert figures["id_switches"] > 3
        assert ours[name] == pytest.approx(figures, abs=1e-6)


@pytest.mark.parametrize("folders", [(), ("calib",), ("calib", "poses")])
def test_noisy_boxes_become_the_true_tracks(frustum, scores, root, folders):
    flags = [part for name in folders for part in (f"--{name}", root / name)]
    frustum("track", root / "found", "--out", root / "ours", *flags)
    cars = scores(root, root / "ours")["Car"]
    assert cars["id_switches"] == 0
    assert cars["mota"] > 95


def test_given_ids_are_kept(frustum, root):
    frustum("track", root / "label_02/0000.txt", "--out", root / "ours")
    rows = [row.split() for row in (root / "ours/data/0000.txt").read_text().splitlines()]
    assert len(rows) == 10 * FRAMES
    assert {round(float(row[13]) / 3.5) + 5 - int(row[1]) for row in rows} == {0}
    assert {row[2] for row in rows} == {"Car", "Van", "Pedestrian", "Person"}


def test_an_id_that_every_box_has_is_no_track(frustum, root):
    (root / "zeros.txt").write_text((root / "found/0000.txt").read_text().replace(" -1 ", " 0 "))
    assert "not used" in frustum("track", root / "zeros.txt", "--out", root / "ours").stderr
    frustum("track", root / "found/0000.txt", "--out", root / "ours")
    assert len({path.read_text() for path in root.glob("ours/data/*")}) == 1


def test_a_file_for_each_frame_gives_the_same(frustum, root):
    (root / "frames/0001").mkdir(parents=True)
    for row in (root / "found/0001.txt").read_text().splitlines():
        frame, _, rest = row.split(" ", 2)
        with (root / f"frames/0001/{frame}.txt").open("a") as file:
            file.write(rest + "\r\n")
    for name in ("found", "frames", "frames/0001"):
        frustum("track", root / name, "--out", root / "out" / name)
    assert len({path.read_text() for path in root.glob("out/**/data/0001.txt")}) == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (line(2_000_000, -1, "Car", [0, 1, 9], 1), "frames must be numbered from 0 to 999999"),
        ("0 -1 Car 0 0 0 1 2 3 4 -1 -1 -1 -1000 -1000 -1000 -10 1\n", "no 3D box"),
        ("0 -1 Car 0 0\n", "0000.txt:1: expected a frame, a track"),
        (line(FRAMES, -1, "Car", [0, 1, 9], 1), "needs one for each frame from 0 to 40"),
    ],
)
def test_bad_boxes_are_named(frustum, root, text, said):
    (root / "found/0000.txt").write_text(text)
    flags = ["--poses", root / "poses", "--out", root / "ours"]
    assert said in frustum("track", root / "found/0000.txt", *flags, status=1).stderr


def test_scoring_refuses_what_would_give_wrong_figures(frustum, root):
    assert (
        "no line with a track" in frustum("eval", root, root / "found", "--tracks", status=1).stderr
    )
    (root / "careless/data/0001.txt").unlink()
    assert (
        "no result for the sequence 0001"
        in frustum("eval", root, root / "careless", status=1).stderr
    )
    (root / "careless/data/0001.txt").write_text(2 * line(3, 7, "Car", [0, 1, 9], 1))
    assert (
        "0001.txt:2: frame 3 has the track 7 twice"
        in frustum("eval", root, root / "careless", status=1).stderr
    )


def test_pointrcnn_on_kitti_val(frustum, scores, real_data, tmp_path):
    with tarfile.open(real_data / "kitti-mot.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    root = tmp_path / "kitti-mot"
    flags = ["--calib", root / "calib", "--poses", root / "camera_poses", "--out", root / "ours"]
    frustum("track", root / "pointrcnn", "--split", root / "val.txt", *flags)
    assert scores(root, root / "ours", "--split", root / "val.txt")["Car"]["hota"] > 79
