"""The networks against PyTorch, on the same weights."""

import json

import numpy as np
import pytest
import torch
from reference_kitti import Scene
from reference_networks import FrustumNet, Segmenter
from safetensors import safe_open
from safetensors.torch import load_file, save_file

TINY_RUN = ["--steps", 1, "--batch", 2, "--set", "train.points=16", "--no-val", "--device", "cpu"]


def lively(net):
    """With PyTorch's first weights, ten layers leave next to nothing of the input."""
    for name, parameter in net.named_parameters():
        if parameter.dim() > 1:
            torch.nn.init.kaiming_normal_(
                parameter, nonlinearity="linear" if "conv1." in name else "relu"
            )
    return net


def tensors_of(net):
    return {name: value for name, value in net.state_dict().items() if value.is_floating_point()}


def draw_batch(count, points):
    return {
        "points": torch.randn(count, points, 9),
        "labels": torch.randint(2, (count, points)).float(),
        "classes": (torch.arange(count) % 3).float(),
        "centers": torch.randn(count, 3) * 2,
        "sizes": torch.rand(count, 3) * 3 + 0.5,
        "heading_bins": torch.randint(12, (count,)).float(),
        "heading_residuals": torch.rand(count) * 2 - 1,
    }


def assert_close(actual, expected, name):
    """To 1e-4 of the tensor's largest value, or of 0.1 for one that is zero but for rounding."""
    error = (actual - expected).abs().max() / expected.abs().max().clamp_min(0.1)
    assert error < 1e-4, name


@pytest.mark.parametrize("preset", ["plain", "v1", "default"])
def test_outputs_losses_and_gradients_agree(preset, train, net_probe, scenes, tmp_path):
    train(
        "--train",
        scenes,
        "--config",
        preset,
        "--set",
        "model.dropout=0",
        "model.refine_passes=0",
        *TINY_RUN,
        "--out",
        tmp_path,
    )
    with safe_open(tmp_path / "model.safetensors", "pt") as file:
        metadata = file.metadata()
    torch.manual_seed(0)
    net = lively(FrustumNet(preset, torch.tensor(json.loads(metadata["size_templates"]))))
    batch = draw_batch(6, 40)
    save_file(tensors_of(net), tmp_path / "net", metadata)
    save_file(batch, tmp_path / "batch")

    net_probe(tmp_path / "net", tmp_path / "batch", tmp_path / "out", 16)
    log_p, losses = net.losses(batch, 16)
    sum(losses.values()).backward()

    expected = {"log_probabilities": log_p}
    expected |= {f"loss/{name}": value for name, value in losses.items()}
    expected |= {f"gradient/{name}": value.grad for name, value in net.named_parameters()}
    expected |= {
        f"buffer/{name}": value for name, value in net.named_buffers() if "running" in name
    }
    actual = load_file(tmp_path / "out")
    assert actual.keys() == expected.keys()
    assert log_p.exp().std(1).min() > 0.01
    for name, value in expected.items():
        assert_close(actual[name], value, name)


def test_a_state_dict_of_plain_labels_points_as_pytorch_does(train, frustum, own_scenes, tmp_path):
    scene = Scene(own_scenes, "000000")
    label = max(scene.objects(), key=lambda label: scene.inside(label).sum() % 3000)
    points = torch.tensor(scene.channels(label)[1], dtype=torch.float32).T[None]
    torch.manual_seed(0)
    net = lively(Segmenter()).requires_grad_(False)
    assert sum(parameter.numel() for parameter in net.parameters()) == 887_938
    net.conv10.bias[1] -= net(points)[0].diff().median()  # So that half the points are foreground.
    save_file(net.state_dict(), tmp_path / "bare.safetensors")

    frozen = ["--init", tmp_path / "bare.safetensors", "--set", "train.learning_rate=0"]
    train("--train", own_scenes, "--config", "plain", *frozen, *TINY_RUN, "--out", tmp_path / "run")
    (tmp_path / "one.txt").write_text(f"000000.png 2 1 {' '.join(map(str, label.rectangle))}")
    boxes = ["--boxes", tmp_path / "one.txt", "--precision", "fp32"]
    frustum("infer", own_scenes, *boxes, "--model", tmp_path / "run", "--out", tmp_path / "out")

    margins = net(points)[0].diff()[:, 0].numpy()
    written = np.fromfile(tmp_path / "out/points/000000.label", np.uint32)
    clear = abs(margins) > 1e-4
    assert clear.mean() > 0.95
    assert np.array_equal(
        written[scene.inside(label)][clear], (margins[clear] > 0) * (1 << 16 | 10)
    )
    assert not written[~scene.inside(label)].any()


def test_a_state_dict_of_another_shape_is_refused(train, own_scenes, tmp_path):
    save_file(Segmenter(channels=4).state_dict(), tmp_path / "bare")
    start = ["--config", "plain", "--init", tmp_path / "bare"]
    done = train("--train", own_scenes, *start, "--out", tmp_path / "run", status=1)
    assert "'conv1.weight' has shape [64, 4, 1], but the network needs [64, 9, 1]" in done.stderr
