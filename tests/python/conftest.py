"""Fixtures that run the built programs as a user would."""

import fcntl
import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from detections import picture
from detr_models import save_detr
from drives import ring, write_careless_boxes, write_rig
from other_rig import BARREL, OtherRig

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("FRUSTUM_BUILD_DIR", ROOT / "build"))


def results(out):
    """Without the records of a run, whose times and order may differ."""
    paths = [path for path in out.glob("*/*") if path.is_file() and path.name != "summary.json"]
    return {path.relative_to(out): path.read_bytes() for path in paths if path.name[0] != "."}


def program(path):
    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [path, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def frustum():
    return program(BUILD / "bin/frustum")


@pytest.fixture(scope="session")
def train():
    return program(BUILD / "bin/train_frustum")


@pytest.fixture(scope="session")
def train_once(train, tmp_path_factory):
    """Returns a run's folder, which xdist's workers share: the first that asks for it trains it."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def run(name, *arguments):
        with open(shared / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (shared / f"{name}.done").exists():
                train(*arguments, "--out", shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return run


@pytest.fixture
def bags(tmp_path, capsys):
    from bag_drives import Program  # Here, so that other tests need no Python package.

    return Program(tmp_path, capsys)


@pytest.fixture(scope="session")
def net_probe():
    return program(BUILD / "tests/net_probe")


@pytest.fixture(scope="session")
def scenes(frustum, tmp_path_factory):
    """Simulated scenes: 000000 to 000031 for training, and 8 more for validation."""
    folder = tmp_path_factory.mktemp("data") / "my scènes"
    frustum("simulate", folder, "--scenes", 40, "--camera-view")
    return folder


@pytest.fixture
def own_scenes(scenes, tmp_path):
    """A copy of the first four of those, with no ImageSets, that a test may change."""
    for path in scenes.glob("training/*/00000[0-3].*"):
        (tmp_path / "own" / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "own" / path.parent.name)
    return tmp_path / "own"


@pytest.fixture(scope="session")
def drive(frustum, tmp_path_factory):
    """Four simulated frames of six cameras. The last is for validation."""
    folder = tmp_path_factory.mktemp("drive")
    rig = write_rig(folder / "rig.toml", ring(6))
    frustum("simulate", folder / "my drïve", "--rig", rig, "--scenes", 4, "--val-share", 0.25)
    return folder / "my drïve"


@pytest.fixture
def own_drive(drive, tmp_path):
    return shutil.copytree(drive, tmp_path / "own drive")


@pytest.fixture(scope="session")
def moving(frustum, tmp_path_factory):
    """A moving drive of 16 frames, with a careless detector's boxes in `yolo`."""
    folder = tmp_path_factory.mktemp("moving")
    rig = write_rig(folder / "rig.toml", ring(6))
    frustum("simulate", folder / "drive", "--rig", rig, "--moving", "--scenes", 16, "--seed", 2)
    write_careless_boxes(folder / "drive", ring(6))
    return folder / "drive"


@pytest.fixture(scope="session")
def tracked(frustum, moving):
    """That drive's tracked results."""
    flags = ["--boxes", moving / "yolo", "--model", "sim", "--track", "--no-report"]
    frustum("infer", moving, "--out", moving.parent / "tracked", *flags)
    return moving.parent / "tracked"


@pytest.fixture(scope="session")
def store(frustum, tmp_path_factory):
    """Three scenes for training and one for validation."""
    path = tmp_path_factory.mktemp("store") / "few.h5"
    frustum("simulate", path, "--scenes", 4, "--val-share", 0.25)
    return path


@pytest.fixture(scope="session")
def model(train_once, scenes):
    run = train_once("model", "--train", scenes, "--config", "small", "--steps", 300)
    return run / "model.safetensors"


@pytest.fixture
def infer(frustum, model):
    def run(data, out, *arguments, boxes="labels", **options):
        return frustum(
            "infer", data, "--out", out, "--model", model, "--boxes", boxes, *arguments, **options
        )

    return run


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    """A wide one that shrinks and a tall one that grows, both with odd margins in a letterbox."""
    folder = tmp_path_factory.mktemp("images")
    picture(415, 251).save(folder / "wide.png")
    picture(71, 100).save(folder / "tall.png")
    return [folder / "wide.png", folder / "tall.png"]


@pytest.fixture(scope="session")
def detr(tmp_path_factory):
    """A small DETR with random weights, which sees cars everywhere."""
    return save_detr(tmp_path_factory.mktemp("models") / "my détr")


@pytest.fixture(scope="session")
def cached_detr(detr, tmp_path_factory):
    """The variables of a machine with no network, on which that is the default detector."""
    hub = tmp_path_factory.mktemp("hub")
    folder, commit = hub / "models--facebook--detr-resnet-50", "a" * 40
    shutil.copytree(detr, folder / "snapshots" / commit)
    (folder / "refs").mkdir()
    (folder / "refs/main").write_text(commit)
    return os.environ | {"HF_HUB_CACHE": str(hub), "HF_HUB_OFFLINE": "1"}


@pytest.fixture
def no_detr(tmp_path):
    """The variables of a machine with no network, which has not downloaded the default detector."""
    return os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}


@pytest.fixture(scope="session")
def gpu(frustum):
    if "\ncuda:0 " not in frustum("doctor", "--device", "cpu").stdout:
        pytest.skip("there is no GPU")


@pytest.fixture(scope="session")
def real_data():
    if "FRUSTUM_TEST_DATA" not in os.environ:
        pytest.skip("FRUSTUM_TEST_DATA is not set")
    return Path(os.environ["FRUSTUM_TEST_DATA"])


@pytest.fixture(scope="session")
def labelled_pandaset(frustum, real_data, tmp_path_factory):
    """Its results from the scans and DETR's stored boxes."""
    drive, out = real_data / "pandaset", tmp_path_factory.mktemp("pandaset")
    frustum("infer", drive, "--find", "both", "--boxes", drive / "detr", "--out", out)
    return out


@pytest.fixture
def plain(own_scenes, tmp_path):
    """Those four as a plain folder: a rig file, PCD scans, distorted images and YOLO boxes."""
    stems = [f"{number:06}" for number in range(4)]
    OtherRig(distortion=BARREL).write(own_scenes, stems, tmp_path / "my drive")
    return tmp_path / "my drive"


@pytest.fixture
def run(frustum, tmp_path):
    """Runs the bundled model into a fresh folder, and returns that."""
    folders = (tmp_path / f"out{number}" for number in itertools.count())

    def infer(data, *arguments, status=0):
        out = next(folders)
        infer.done = frustum("infer", data, "--out", out, "--no-report", *arguments, status=status)
        return out

    return infer
