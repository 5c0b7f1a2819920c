"""Train one Mask R-CNN in frustum and in torchvision by one recipe, and compare AP and speed.

    python3 scripts/compare_torchvision.py MOTS BACKBONE OUT [--device cpu|cuda] [-- FLAG...]

MOTS is a KITTI tracking folder with `instances_txt` and `ImageSets`, and BACKBONE is timm's
safetensors file of a ResNet. The FLAGs go to `train_mask_rcnn`, whose resolved config torchvision
then follows: a v1 with a frozen norm, AdamW and the cosine schedule. `frustum eval` scores both.
"""

import argparse
import json
import math
import os
import re
import subprocess
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from pycocotools import mask as rle
from safetensors.torch import load_file
from torch import Tensor
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.ops import masks_to_boxes

BIN = Path(os.environ.get("FRUSTUM_BUILD_DIR", Path(__file__).parents[1] / "build"), "bin")
Config = dict[str, Any]
Target = dict[str, Tensor]


def run(program: str, *arguments: object) -> str:
    command = [str(BIN / program), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr


def frames(data: Path, split: str) -> list[Path]:
    sequences = (data / f"ImageSets/{split}.txt").read_text().split()
    return [path for name in sequences for path in sorted(data.glob(f"training/image_02/{name}/*"))]


def read_image(path: Path) -> Tensor:
    return torch.from_numpy(np.array(Image.open(path).convert("RGB"))).permute(2, 0, 1) / 255


def read_target(data: Path, path: Path, size: torch.Size) -> Target:
    rows = map(str.split, (data / f"instances_txt/{path.parent.name}.txt").read_text().splitlines())
    own = [row for row in rows if int(row[0]) == int(path.stem) and row[2] != "10"]
    masks = torch.zeros(len(own), *size, dtype=torch.uint8)
    for k, row in enumerate(own):
        masks[k] = torch.from_numpy(rle.decode({"size": [*size], "counts": row[5]}))
    return {"masks": masks, "labels": torch.tensor([int(row[2]) for row in own], dtype=torch.long)}


def samples(data: Path, mirror: float) -> Iterator[tuple[Tensor, Target]]:
    """From memory, so that no time goes into reading."""
    images = {path: read_image(path) for path in frames(data, "train")}
    pairs = [(image, read_target(data, path, image.shape[1:])) for path, image in images.items()]
    while True:
        for index in torch.randperm(len(pairs)).tolist():
            image, target = pairs[index]
            if torch.rand(1) < mirror:
                image, target = image.flip(2), target | {"masks": target["masks"].flip(2)}
            yield (
                image,
                target | {"boxes": masks_to_boxes(target["masks"]) + torch.tensor([0, 0, 1, 1])},
            )


def build(config: Config, weights: Path) -> Any:
    model, detect, sampling = config["model"], config["detect"], config["sampling"]
    backbone = resnet_fpn_backbone(
        backbone_name=model["backbone"], weights=None, trainable_layers=model["trainable_stages"]
    )
    backbone.body.load_state_dict({k: v for k, v in load_file(weights).items() if k[:3] != "fc."})
    sizes = np.reshape(model["anchor_sizes"], (5, -1)).tolist()
    return MaskRCNN(
        backbone,
        num_classes=3,
        **config["image"],
        rpn_anchor_generator=AnchorGenerator(sizes, [model["anchor_ratios"]] * 5),
        rpn_pre_nms_top_n_train=sampling["proposals"],
        rpn_post_nms_top_n_train=sampling["proposals"],
        rpn_pre_nms_top_n_test=detect["proposals"],
        rpn_post_nms_top_n_test=detect["proposals"],
        rpn_batch_size_per_image=sampling["anchors"],
        box_batch_size_per_image=sampling["regions"],
    )


def train(net: Any, config: Config, data: Path, device: str) -> float:
    """Returns the seconds of a step."""
    options = config["train"]
    steps = options["steps"]
    torch.manual_seed(options["seed"])
    stream = samples(data, config["augment"]["mirror"])
    next(stream)
    parameters = [parameter for parameter in net.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, weight_decay=options["weight_decay"], fused=True)
    start = time.perf_counter()
    for step in range(steps):
        warmup = min(1, (step + 1) / (min(options["warmup_steps"], steps / 10) + 1))
        decay = (1 + math.cos(math.pi * step / steps)) / 2
        optimizer.param_groups[0]["lr"] = options["learning_rate"] * warmup * decay
        batch = [next(stream) for _ in range(options["batch"])]
        targets = [{key: value.to(device) for key, value in own.items()} for _, own in batch]
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            losses = net([image.to(device) for image, _ in batch], targets)
        optimizer.zero_grad()
        sum(losses.values()).backward()
        optimizer.step()
    return float((time.perf_counter() - start) / steps)


def find(net: Any, paths: list[Path], device: str, out: Path) -> float:
    """Writes COCO results, and returns the seconds of an image."""
    results = []
    start = time.perf_counter()
    for path in paths:
        with (
            torch.inference_mode(),
            torch.autocast(device, torch.bfloat16, enabled=device == "cuda"),
        ):
            found = net.eval()([read_image(path).to(device)])[0]
        for box, label, score, mask in zip(*found.values(), strict=True):
            runs = rle.encode(np.asfortranarray((mask[0] > 0.5).cpu().numpy()))
            results.append(
                {
                    "image_id": f"{path.parent.name}/{path.stem}",
                    "category_id": int(label),
                    "score": float(score),
                    "bbox": torch.cat([box[:2], box[2:] - box[:2]]).tolist(),
                    "segmentation": runs | {"counts": runs["counts"].decode()},
                }
            )
    out.write_text(json.dumps(results))
    return (time.perf_counter() - start) / len(paths)


def seconds_each(task: str, text: str) -> float:
    count, seconds = re.findall(task + r": (\d+) in ([\d.]+) s", text)[0]
    return float(seconds) / int(count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "backbone", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("flags", nargs="*", default=["--config", "small"])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_intermixed_args()
    data, out, device = options.data, options.out, options.device
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    split = ["--split", data / "ImageSets/val.txt"]

    start = ["--train", data, "--no-val", "--init", options.backbone, *options.flags]
    run("train_mask_rcnn", *start, "--device", device, "--out", out / "run")
    last = json.loads((out / "run/metrics.jsonl").read_text().splitlines()[-1])
    masks = ["--model", out / "run", "--no-overlays", "--device", device, "--out", out]
    text = run("frustum", "masks", data, *split, *masks)
    times = {"frustum": (last["seconds"] / last["step"], seconds_each("Finding objects", text))}

    config = tomllib.loads((out / "run/config.toml").read_text())
    net = build(config, options.backbone).to(device, memory_format=torch.channels_last)
    step = train(net, config, data, device)
    times["torchvision"] = step, find(net, frames(data, "val"), device, out / "torchvision.json")

    print("| | Car mask AP50 | Car mask AP | Car box AP50 | A step, s | An image, s |")
    print("|---|---|---|---|---|---|")
    for (name, seconds), file in zip(
        times.items(), ("results.json", "torchvision.json"), strict=True
    ):
        run("frustum", "eval", data, out / file, *split, "--json", out / "scores.json")
        scores = json.loads((out / "scores.json").read_text())
        mask, box = (scores[shape]["classes"]["Car"] for shape in ("mask", "box"))
        cells = [f"{ap:.1f}" for ap in (mask["ap50"], mask["ap"], box["ap50"])]
        print("|", " | ".join([name, *cells, *(f"{each:.3g}" for each in seconds)]), "|")


if __name__ == "__main__":
    main()
