"""Mask R-CNN against torchvision, on the same weights."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch
from coco_files import assert_same_objects, enliven, read_image, torchvision_model, write_shapes
from conftest import BUILD, ROOT, program
from pycocotools.coco import COCO
from safetensors.torch import load_file, save_file

# So few proposals, and so many samples, that training takes them all and draws nothing.
THEIRS = {
    "min_size": 96,
    "max_size": 160,
    "rpn_pre_nms_top_n_test": 40,
    "rpn_post_nms_top_n_test": 40,
    "rpn_pre_nms_top_n_train": 15,
    "rpn_post_nms_top_n_train": 15,
    "rpn_batch_size_per_image": 100_000,
    "box_detections_per_img": 8,
}
OURS = ["image.min_size=96", "image.max_size=160", "detect.proposals=40", "detect.max_objects=8"]
LOSSES = {
    "objectness": "loss_objectness",
    "rpn_box": "loss_rpn_box_reg",
    "class": "loss_classifier",
    "box": "loss_box_reg",
    "mask": "loss_mask",
}


def two_images(folder):
    """Of COCO's if there are any, and else drawn."""
    if "FRUSTUM_TEST_DATA" not in os.environ:
        return write_shapes(folder, 2)
    data = Path(os.environ["FRUSTUM_TEST_DATA"], "coco")
    content = json.loads((data / "instances_val2017.json").read_text())
    content["images"] = content["images"][:2]
    ids = [image["id"] for image in content["images"]]
    content["annotations"] = [entry for entry in content["annotations"] if entry["image_id"] in ids]
    (folder / "images").symlink_to(data / "val2017")
    (folder / "annotations.json").write_text(json.dumps(content))
    return folder / "annotations.json"


def read_target(coco, image):
    entries = coco.imgToAnns[image["id"]]
    boxes = torch.tensor([entry["bbox"] for entry in entries])
    return {
        "boxes": torch.cat([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], 1),
        "labels": torch.tensor([sorted(coco.cats).index(e["category_id"]) + 1 for e in entries]),
        "masks": torch.from_numpy(np.stack([coco.annToMask(entry) for entry in entries])),
    }


@pytest.fixture(scope="module", params=["v1", "v2", "resnet18", "resnet34"])
def case(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("case")
    coco = COCO(two_images(folder))
    images = [read_image(folder / "images" / image["file_name"]) for image in coco.imgs.values()]
    torch.manual_seed(0)
    net = enliven(torchvision_model(request.param, len(coco.cats) + 1, **THEIRS).eval(), images)
    save_file(net.state_dict(), folder / "model.safetensors")
    flags = [*OURS, "sampling.proposals=15", "sampling.anchors=100000"]
    if request.param in ("v1", "v2"):
        flags += ["model.frozen_norm=false", "model.trainable_stages=5"]
    files = [
        folder / name for name in ("model.safetensors", "annotations.json", "probe.safetensors")
    ]
    program(BUILD / "tests/mask_probe")(*files, *flags)
    return Namespace(folder=folder, coco=coco, images=images, net=net, ours=load_file(files[2]))


def assert_close(ours, theirs, share, name):
    assert (ours - theirs).norm() <= share * theirs.norm() + 1e-6, name


def test_features_proposals_and_roi_align_agree(case):
    net, ours = case.net, case.ours
    with torch.no_grad():
        batch = net.transform(case.images)[0]
        features = net.backbone(batch.tensors)
        proposals = net.rpn(batch, features)[0]
    for k, level in enumerate(features.values()):
        assert_close(ours[f"features{k}"], level.requires_grad_(), 1e-4, k)
    for k, boxes in enumerate(proposals):
        assert len(ours[f"proposals{k}"]) == len(boxes)
        assert torch.cdist(boxes, ours[f"proposals{k}"], p=np.inf).min(1).values.max() < 0.1

    boxes = [ours[f"proposals{k}"] * 3 - 40 for k in range(2)]
    aligned = net.roi_heads.box_roi_pool(features, boxes, batch.image_sizes)
    assert_close(ours["aligned"], aligned, 1e-4, "aligned")
    aligned.square().sum().backward()
    for k in range(4):
        assert_close(ours[f"align_gradient{k}"], features[str(k)].grad, 1e-4, k)


def test_boxes_scores_and_masks_agree(case, frustum, tmp_path):
    flags = ["--model", case.folder / "model.safetensors", "--precision", "fp32", "--set", *OURS]
    frustum("masks", case.folder / "annotations.json", *flags, "--out", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    for number, image in zip(case.coco.imgs, case.images, strict=True):
        assert_same_objects(case.net, image, [row for row in results if row["image_id"] == number])
    assert len(list(tmp_path.glob("overlays/*.png"))) == 2


def test_losses_and_gradients_agree(case):
    net = case.net
    saved = {name: value.clone() for name, value in net.state_dict().items()}
    losses = net.train()(
        case.images, [read_target(case.coco, row) for row in case.coco.imgs.values()]
    )
    sum(losses.values()).backward()
    net.eval().load_state_dict(saved)
    for ours, theirs in LOSSES.items():
        assert float(case.ours["loss/" + ours]) == pytest.approx(losses[theirs].item(), rel=1e-3)
    trained = {name: value for name, value in net.named_parameters() if value.requires_grad}
    assert {"gradient/" + name for name in trained} == {
        k for k in case.ours if k[:9] == "gradient/"
    }
    for name, parameter in trained.items():
        assert_close(case.ours["gradient/" + name], parameter.grad, 0.03, name)


def test_an_old_checkpoint_converts_and_loads(frustum, tmp_path):
    data = write_shapes(tmp_path, 1)
    image = read_image(tmp_path / "images/picture 1.png")
    torch.manual_seed(0)
    net = enliven(torchvision_model("resnet18", 91, **THEIRS).eval(), [image])
    old = {}
    for name, value in net.state_dict().items():
        name = name.replace("conv.0.0.", "conv.")
        for k in range(4):
            name = name.replace(f"blocks.{k}.0.", f"blocks.{k}.")
            name = name.replace(f"mask_head.{k}.0.", f"mask_head.mask_fcn{k + 1}.")
        old["module." + name] = value
    torch.save({"model": old, "epoch": 3, "args": Namespace(lr=1)}, tmp_path / "old.pth")
    masks = ["masks", data, "--precision", "fp32", "--set", *OURS, "--out", tmp_path, "--model"]
    assert "convert_pth.py" in frustum(*masks, tmp_path / "old.pth", status=1).stderr
    files = [tmp_path / "old.pth", tmp_path / "old.safetensors"]
    subprocess.run([sys.executable, ROOT / "scripts/convert_pth.py", *files], check=True)
    frustum(*masks, files[1])
    results = json.loads((tmp_path / "results.json").read_text())
    assert_same_objects(net, image, results)
    assert any("category" in result for result in results)
