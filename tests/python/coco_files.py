"""Small COCO data sets, and torchvision's models for them."""

import json

import numpy as np
import torch
from PIL import Image, ImageDraw
from pycocotools import mask as rle
from torchvision.models import detection
from torchvision.ops import box_iou
from torchvision.ops.misc import FrozenBatchNorm2d

CATEGORIES = [{"id": 1, "name": "red"}, {"id": 3, "name": "green"}, {"id": 90, "name": "blue"}]


def write_shapes(folder, count, seed=0):
    """Coloured polygons on noise, in images of several sizes. Returns the annotation file."""
    random = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True)
    images, annotations = [], []
    for number in range(1, count + 1):
        width, height = map(int, random.integers([130, 90], [200, 140]))
        picture = Image.fromarray(random.integers(60, 120, (height, width, 3), np.uint8))
        for left in (0, width / 2):
            category = CATEGORIES[random.integers(3)]
            angles = (np.arange(7) + random.random(7)) * 2 * np.pi / 7
            corners = np.c_[np.cos(angles), np.sin(angles)] * random.uniform(15, 30, 2)
            corners += [left + width / 4, random.uniform(30, height - 30)]
            ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), category["name"])
            size = np.ptp(corners, axis=0)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": category["id"],
                    "segmentation": [corners.ravel().tolist()],
                    "bbox": [*corners.min(0), *size],
                    "area": size.prod() * 0.7,
                    "iscrowd": 0,
                }
            )
        picture.save(folder / f"images/picture {number}.png")
        images.append(
            {"id": number, "file_name": f"picture {number}.png", "width": width, "height": height}
        )
    content = {"images": images, "annotations": annotations, "categories": CATEGORIES, "info": {}}
    (folder / "annotations.json").write_text(json.dumps(content))
    return folder / "annotations.json"


def read_image(path):
    return torch.from_numpy(np.array(Image.open(path).convert("RGB"))).permute(2, 0, 1) / 255


def torchvision_model(variant, classes, **options):
    if variant == "v2":
        return detection.maskrcnn_resnet50_fpn_v2(num_classes=classes, **options)
    if variant == "v1":
        return detection.maskrcnn_resnet50_fpn(
            weights_backbone=None, num_classes=classes, **options
        )
    backbone = detection.backbone_utils.resnet_fpn_backbone(backbone_name=variant, weights=None)
    return detection.MaskRCNN(backbone, classes, **options)


def enliven(net, images):
    """Gives random weights sound statistics, and outputs that are far from ties."""
    for module in net.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
            module.train()
        if isinstance(module, torch.nn.BatchNorm2d | FrozenBatchNorm2d):
            module.weight.data.uniform_(0.3, 0.8)
            module.bias.data.uniform_(0, 0.5)
    outputs = {
        net.rpn.head.cls_logits: 1,
        net.rpn.head.bbox_pred: 0.2,
        net.roi_heads.box_predictor.cls_score: 2,
        net.roi_heads.box_predictor.bbox_pred: 0.5,
        net.roi_heads.mask_predictor.mask_fcn_logits: 2,
    }

    def rescale(layer, _, result):
        factor = outputs.pop(layer, result.std()) / result.std()
        layer.weight.data *= factor
        layer.bias.data *= factor
        return result * factor

    hooks = [layer.register_forward_hook(rescale) for layer in outputs]
    with torch.no_grad():
        net(images)
    for hook in hooks:
        hook.remove()
    return net.eval()


def assert_same_objects(net, image, results):
    with torch.no_grad():
        found = net([image])[0]
    assert len(results) == len(found["boxes"]) > 0
    boxes = torch.tensor([result["bbox"] for result in results])
    boxes[:, 2:] += boxes[:, :2]
    labels = torch.tensor([result["category_id"] for result in results])
    for box, label, score, mask in zip(*found.values(), strict=True):
        k = (box_iou(box[None], boxes)[0] * (labels == label)).argmax()
        assert (boxes[k] - box).abs().max() < 0.1
        assert abs(results[k]["score"] - score) < 1e-3
        ours, theirs = rle.decode(results[k]["segmentation"]) > 0, mask[0].numpy() > 0.5
        assert (ours & theirs).sum() >= 0.99 * (ours | theirs).sum()
