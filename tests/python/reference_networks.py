"""Frustum-PointNet as it is usually written in PyTorch, with no folding and no tiles."""

import itertools
import math

import torch
from torch import nn
from torch.nn import functional

BINS = 12


class Stack(nn.Module):
    def add_layers(self, kind, shapes, batch_norm, last_is_output):
        for number, (inputs, outputs) in enumerate(shapes, 1):
            norm = batch_norm and not (last_is_output and number == len(shapes))
            if kind == "conv":
                self.add_module(f"conv{number}", nn.Conv1d(inputs, outputs, 1, bias=not norm))
            else:
                self.add_module(f"fc{number}", nn.Linear(inputs, outputs, bias=not norm))
            if norm:
                prefix = "bn" if kind == "conv" else "fc_bn"
                self.add_module(f"{prefix}{number}", nn.BatchNorm1d(outputs))

    def run(self, kind, numbers, x):
        for number in numbers:
            norm = getattr(self, f"{'bn' if kind == 'conv' else 'fc_bn'}{number}", nn.Identity())
            x = norm(getattr(self, f"{kind}{number}")(x)).relu()
        return x


class Segmenter(Stack):
    """With the defaults, the ten layers of `plain`."""

    def __init__(self, channels=9, local_layers=2, classes=0, batch_norm=False):
        super().__init__()
        self.local_layers, self.takes_class = local_layers, classes > 0
        shapes = [*itertools.pairwise([channels, 64, 64, 64, 128, 1024])]
        shapes += itertools.pairwise([1088 + classes, 512, 256, 128, 128, 2])
        self.add_layers("conv", shapes, batch_norm, last_is_output=True)

    def forward(self, x, one_hot=None):
        local = self.run("conv", range(1, self.local_layers + 1), x)
        pooled = self.run("conv", range(self.local_layers + 1, 6), local).max(2).values
        if self.takes_class:
            pooled = torch.cat([pooled, one_hot], 1)
        joined = torch.cat([pooled[:, :, None].repeat(1, 1, x.shape[2]), local], 1)
        return self.conv10(self.run("conv", range(6, 10), joined)).transpose(1, 2).log_softmax(2)


class Regressor(Stack):
    def __init__(self, convs, dense, classes, batch_norm):
        super().__init__()
        self.depth = len(convs)
        self.add_layers("conv", [*itertools.pairwise([3, *convs])], batch_norm, False)
        self.add_layers(
            "fc", [*itertools.pairwise([convs[-1] + classes, *dense])], batch_norm, True
        )

    def forward(self, positions, one_hot):
        pooled = self.run("conv", range(1, self.depth + 1), positions.transpose(1, 2)).max(2).values
        return self.fc3(self.run("fc", (1, 2), torch.cat([pooled, one_hot], 1)))


def huber(length, delta):
    return torch.where(length < delta, length**2 / 2, delta * (length - delta / 2))


def corners(center, size, heading):
    signs = torch.tensor([*itertools.product((-0.5, 0.5), repeat=3)], dtype=center.dtype)
    x, z, y = (signs * size[:, None]).unbind(2)
    cos, sin = heading.cos()[:, None], heading.sin()[:, None]
    return center[:, None] + torch.stack([x * cos + z * sin, y, -x * sin + z * cos], 2)


class FrustumNet(Segmenter):
    def __init__(self, preset, templates):
        plain, classes = preset == "plain", len(templates)
        self.channels = 4 if preset == "v1" else 9
        super().__init__(self.channels, 2 if plain else 3, 0 if plain else classes, not plain)
        self.center, self.templates = preset == "default", templates
        self.tnet = Regressor([128, 128, 256], [256, 128, 3], classes, not plain)
        outputs = 3 + 2 * BINS + 4 * classes
        self.box_net = Regressor([128, 128, 256, 512], [512, 256, outputs], classes, not plain)

    def losses(self, batch, mask_points):
        """The log-probabilities and the weighted loss terms."""
        points, classes, bins = (
            batch["points"],
            batch["classes"].long(),
            batch["heading_bins"].long(),
        )
        one_hot = functional.one_hot(classes, len(self.templates)).to(points.dtype)
        inputs = points[:, :, : self.channels].clone()
        if self.center:
            inputs[:, :, :3] -= points[:, :, :3].median(1, keepdim=True).values
        log_p = self(inputs.transpose(1, 2), one_hot)

        centroids, masked = [], []
        for positions, margins in zip(
            points[:, :, :3], log_p[:, :, 1] - log_p[:, :, 0], strict=True
        ):
            chosen = positions[margins > (0 if margins.max() > 0 else margins.max() - 1)]
            centroids.append(chosen.mean(0))
            masked.append((chosen - centroids[-1]).repeat(mask_points, 1)[:mask_points])
        offset = self.tnet(torch.stack(masked), one_hot)
        first = torch.stack(centroids) + offset
        out = self.box_net(torch.stack(masked) - offset[:, None], one_hot)

        count, rows = len(self.templates), torch.arange(len(points))
        shift, bin_logits, turns, size_logits, growths = out.split(
            [3, BINS, BINS, count, 3 * count], 1
        )
        turn, growth = turns[rows, bins], growths.view(-1, count, 3)[rows, classes]
        mean, center, size = self.templates[classes], batch["centers"], batch["sizes"]
        heading = bins * math.pi / 6 + batch["heading_residuals"] * math.pi / 12
        predicted = corners(
            first + shift, mean + growth * mean, bins * math.pi / 6 + turn * math.pi / 12
        )
        by_flip = [
            huber((predicted - corners(center, size, heading + flip)).norm(dim=2), 1).mean(1)
            for flip in (0, math.pi)
        ]
        return log_p, {
            "segmentation": functional.nll_loss(
                log_p.flatten(0, 1), batch["labels"].long().flatten()
            ),
            "first_center": huber((first - center).norm(dim=1), 1).mean(),
            "center": huber((first + shift - center).norm(dim=1), 2).mean(),
            "heading_bin": functional.cross_entropy(bin_logits, bins),
            "heading_residual": 20 * huber((turn - batch["heading_residuals"]).abs(), 1).mean(),
            "size_template": functional.cross_entropy(size_logits, classes),
            "size_residual": 20 * huber((growth - (size - mean) / mean).norm(dim=1), 1).mean(),
            "corners": 10 * torch.minimum(*by_flip).mean(),
        }
