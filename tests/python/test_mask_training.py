"""`train_mask_rcnn`, and its models in `frustum masks` and `frustum infer`."""

import functools
import json
import os
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import torch
from coco_files import assert_same_objects, read_image, torchvision_model, write_shapes
from conftest import BUILD, program
from runs import fault, figures, lines, models, mpirun
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torchvision.models import resnet18
from torchvision.models.detection.anchor_utils import AnchorGenerator

TRAIN = BUILD / "bin/train_mask_rcnn"
train = program(TRAIN)
TINY = [
    *("--config", "small", "--device", "cpu", "--set", "image.min_size=64", "image.max_size=128"),
    *(
        "sampling.regions=16",
        "sampling.proposals=50",
        "detect.proposals=20",
        "detect.max_objects=4",
    ),
]


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return write_shapes(tmp_path_factory.mktemp("shapes"), 30)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    path = tmp_path_factory.mktemp("hub") / "timm/resnet18.test/resolve/main/model.safetensors"
    path.parent.mkdir(parents=True)
    torch.manual_seed(0)
    save_file(resnet18(zero_init_residual=True).state_dict(), path)
    return path


def test_a_model_learns_shapes_and_loads_back_into_torchvision(shapes, backbone, frustum, tmp_path):
    val = write_shapes(tmp_path / "val", 6, seed=1)
    train(
        "--train",
        shapes,
        "--val",
        val,
        "--init",
        backbone,
        *TINY,
        "--steps",
        150,
        "--out",
        tmp_path,
    )
    validated = lines(tmp_path / "metrics.jsonl")[-1]
    assert validated["val/mask_ap50"] > 50
    assert f"all {validated['val/mask_ap50']:.1f}<" in (tmp_path / "index.html").read_text()

    frustum(
        "masks",
        val.parent / "images",
        "--model",
        tmp_path,
        "--device",
        "cpu",
        "--out",
        tmp_path / "out",
    )
    frustum("eval", val, tmp_path / "out", "--json", tmp_path / "s.json")
    scores = json.loads((tmp_path / "s.json").read_text())
    assert scores["mask"]["ap"] == pytest.approx(validated["val/mask_ap"], abs=0.1)

    net = torchvision_model(
        "resnet18",
        4,
        min_size=64,
        max_size=128,
        box_detections_per_img=4,
        rpn_pre_nms_top_n_test=20,
        rpn_post_nms_top_n_test=20,
        rpn_anchor_generator=AnchorGenerator([[16 << k] for k in range(5)], [[0.5, 1, 2]] * 5),
    )
    net.load_state_dict(load_file(tmp_path / "model.safetensors"))
    results = [
        row | {"category_id": [0, 1, 3, 90].index(row["category_id"])}
        for row in json.loads((tmp_path / "out/results.json").read_text())
        if row["file_name"] == "picture 1.png"
    ]
    assert_same_objects(net.eval(), read_image(val.parent / "images/picture 1.png"), results)


def test_a_crashed_run_ends_as_an_unbroken_one_and_goes_on_with_two_ranks(shapes, tmp_path):
    flags = ["--train", shapes, *TINY, "model.variant=v2", "--batch", 2, "--checkpoint-every", 2]
    longer, flags = [*flags, "--steps", 5, "--out"], [*flags, "--steps", 4, "--out"]
    assert "random weights" in train(*flags, tmp_path / "a").stderr
    text = train(*flags, tmp_path / "b", env=fault("crash@4")).stderr
    assert "annotations.json:picture" in text
    assert "Resuming from step 2" in text
    assert models(tmp_path / "a") == models(tmp_path / "b")
    assert figures(tmp_path / "a") == figures(tmp_path / "b")
    done = mpirun(2, TRAIN, *longer, tmp_path / "b", "--resume")
    assert "step 5" in done.stdout


@pytest.mark.parametrize("boxes_only", [False, True])
def test_simulated_scenes_train_a_detector_that_drives_infer(
    boxes_only, own_scenes, backbone, frustum, tmp_path
):
    (own_scenes / "image_2/000003.png").write_text("broken")
    flags = ["--train", own_scenes, "--init", backbone, *TINY, "--steps", 2, "--out", tmp_path]
    done = train(*flags, *["--boxes-only"] * boxes_only, status=3)
    assert "000003.png: is neither a PNG nor a JPEG" in done.stderr
    assert (lines(tmp_path / "metrics.jsonl")[-1]["loss/mask"] == 0) == boxes_only

    frustum("masks", own_scenes, "--model", tmp_path, "--out", tmp_path / "masks", status=3)
    results = json.loads((tmp_path / "masks/results.json").read_text())
    assert all(("segmentation" in row) != boxes_only for row in results)
    frustum(
        "infer",
        own_scenes,
        "--find",
        "cameras",
        "--detector",
        tmp_path,
        "--out",
        tmp_path / "out",
        status=3,
    )
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    instances = sum(entry["instances"] for entry in summary["classes"].values())
    assert instances + len(summary["skipped_boxes"]) == len(results) > 0


def test_a_detector_runs_on_each_camera_that_has_an_image(
    own_scenes, own_drive, backbone, frustum, tmp_path
):
    train("--train", own_scenes, "--init", backbone, *TINY, "--steps", 2, "--out", tmp_path)
    (own_drive / "images/c01/000000.png").unlink()
    flags = [
        "--find",
        "cameras",
        "--detector",
        tmp_path,
        "--min-score",
        0,
        "--no-report",
        "--out",
        tmp_path / "out",
    ]
    said = frustum("infer", own_drive / "lidar/000000.pcd", *flags).stderr
    assert "no image of the camera c01" in said
    objects = json.loads((tmp_path / "out/lidar_boxes/000000.json").read_text())["objects"]
    cameras = {name for one in objects for name in one["cameras"]}
    assert len(cameras) > 1
    assert "c01" not in cameras
    renamed = ["--class-map", "Car=Cyclist,Pedestrian=Cyclist", "--keep-classes"]
    assert {one["class"] for one in objects} != {"Cyclist"}
    frustum("infer", own_drive / "lidar/000000.pcd", *flags, *renamed)
    objects = json.loads((tmp_path / "out/lidar_boxes/000000.json").read_text())["objects"]
    assert {one["class"] for one in objects} == {"Cyclist"}


def test_a_model_of_other_classes_keeps_the_rows_of_those_that_it_shares(shapes, tmp_path):
    flags = ["--train", shapes, *TINY, "train.learning_rate=0", "--steps", 1, "--out"]
    train(*flags, tmp_path / "a")
    train(*flags, tmp_path / "b", "--init", tmp_path / "a", "--classes", "blue", "--seed", 1)
    name = "roi_heads.box_predictor.cls_score.weight"
    old, new = (load_file(tmp_path / run / "model.safetensors")[name] for run in "ab")
    assert new.equal(old[[0, 3]])
    with safe_open(tmp_path / "b/model.safetensors", "pt") as model:
        assert json.loads(model.metadata()["categories"]) == [{"id": 90, "name": "blue"}]


def test_results_have_a_coco_files_own_ids_and_replace_no_input(shapes, frustum, tmp_path):
    train("--train", shapes, *TINY, "--steps", 1, "--out", tmp_path / "run")
    path = write_shapes(tmp_path / "other", 2)
    content = json.loads(path.read_text())
    for image in content["images"]:
        image["file_name"] = "/elsewhere/" + image["file_name"]
    for entry in content["annotations"]:
        entry["category_id"] += 100
    content["categories"] = [row | {"id": row["id"] + 100} for row in content["categories"]]
    path = path.with_name("results.json")
    path.write_text(json.dumps(content))

    masks = ["--model", tmp_path / "run", "--out"]
    frustum("masks", path, *masks, tmp_path / "out")
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert {row["image_id"] for row in results} == {1, 2}
    assert {row["category_id"] for row in results} <= {101, 103, 190}
    assert "would overwrite" in frustum("masks", path, *masks, path.parent, status=2).stderr
    assert (
        "would overwrite"
        in frustum("eval", path, tmp_path / "out", "--json", path, status=2).stderr
    )
    images = path.parent / "images"
    (images / "more.webp").touch()
    text = frustum("masks", images, *masks, images, status=2).stderr
    assert "left out 1 pictures" in text
    assert "holds the images" in text


def test_an_image_on_both_sides_is_refused(shapes, tmp_path):
    done = train("--train", shapes, "--val", shapes, *TINY, "--out", tmp_path, status=1)
    assert "in both the training and the validation split" in done.stderr


def test_a_backbone_is_downloaded_once_by_its_name(shapes, backbone, tmp_path):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=backbone.parents[4])
    flags = ["--train", shapes, *TINY, "--steps", 1, "--init"]
    with HTTPServer(("127.0.0.1", 0), handler) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{hub.server_port}"
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "HF_ENDPOINT": endpoint}
        first = train(*flags, "timm/resnet18.test", "--out", tmp_path / "a", env=env)
        missing = train(*flags, "timm/resnet18.none", "--out", tmp_path / "b", env=env, status=1)
        hub.shutdown()
    assert "Downloading timm/resnet18.test" in first.stderr
    assert "cannot download timm/resnet18.none" in missing.stderr
    train(*flags, "timm/resnet18.test", "--out", tmp_path / "b", env=env)
    frozen = load_file(tmp_path / "b/model.safetensors")["backbone.body.conv1.weight"]
    assert frozen.equal(load_file(backbone)["conv1.weight"])
