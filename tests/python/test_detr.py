"""DETR gives the boxes of the transformers package, and refuses what it would compute otherwise."""

import json
import shutil

import numpy as np
import pytest
from conftest import BUILD, program
from detections import assert_same_boxes, picture
from detr_models import detr_boxes, save_detr
from PIL import Image
from safetensors.numpy import load_file, save_file


@pytest.fixture
def find(frustum, tmp_path):
    def run(model, images, *flags, threshold=0.01):
        found = []
        for image in images:
            out = tmp_path / "out"
            settings = ["--no-overlays", "--set", f"detect.min_score={threshold}"]
            frustum("masks", image, "--model", model, "--out", out, *flags, *settings)
            rows = json.loads((out / "results.json").read_text())
            boxes = np.array([[*row["bbox"], row["score"], row["category_id"]] for row in rows])
            boxes[:, 2:4] += boxes[:, :2]
            found.append(boxes)
        return found

    return run


@pytest.fixture
def own_detr(detr, tmp_path):
    return shutil.copytree(detr, tmp_path / "own detr")


def change(path, **keys):
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


FP32 = ["--precision", "fp32"]
PADDED = {"size": {"max_height": 150, "max_width": 150}, "pad_size": {"height": 160, "width": 170}}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"backbone": "basic", "size": {"height": 96, "width": 130}, "do_normalize": False},
        {"backbone": "resnet18", "image_mean": [0.5, 0.4, 0.3], "image_std": [0.3, 0.4, 0.5]},
        PADDED,
    ],
    ids=["plain", "stretched", "timm", "padded"],
)
def test_a_saved_model_gives_the_packages_boxes(options, find, images, tmp_path):
    model = save_detr(tmp_path / "model", **options)
    expected = detr_boxes(model, images, 0.01)
    assert_same_boxes(find(model, images, *FP32), expected, images)
    assert_same_boxes(find(model, images, *FP32, "--no-fused"), expected, images)


def test_neither_the_threads_nor_the_images_before_change_a_result(frustum, detr, tmp_path):
    def results(source, threads):
        flags = ["--no-overlays", "--device", "cpu", "--set", "detect.min_score=0.01"]
        out = tmp_path / "out"
        frustum("masks", source, "--model", detr, "--out", out, "--threads", threads, *flags)
        return json.loads((out / "results.json").read_text())

    folder = tmp_path / "images"
    folder.mkdir()
    for k, height in enumerate([90, 200, 7, 33, 150]):
        picture(300, height, k).save(folder / f"{k}.png")
    alone = [row for path in sorted(folder.iterdir()) for row in results(path, 3)]
    assert len(alone) > 100
    assert results(folder, 1) == results(folder, 4) == alone


@pytest.fixture
def outputs(detr, tmp_path):
    """The logits and the boxes of three images, computed in one of detr_probe's ways."""
    paths = [tmp_path / f"{seed}.png" for seed in range(3)]
    for seed, path in enumerate(paths):
        picture(200, 130, seed).save(path)

    def run(way):
        found = json.loads(program(BUILD / "tests/detr_probe")(detr, way, *paths).stdout)
        return np.hstack([found["logits"], found["boxes"]])

    return run


def test_a_batch_as_on_a_gpu_gives_the_engines_outputs(outputs):
    expected = outputs("engine")
    assert abs(expected[0] - expected[1]).max() > 0.01
    np.testing.assert_allclose(outputs("batch"), expected, atol=1e-4)


def test_the_engines_bf16_changes_the_outputs_a_little(outputs):
    exact = outputs("engine")
    assert 0 < np.linalg.norm(outputs("rounded") - exact) < 0.01 * np.linalg.norm(exact)


def test_boxes_that_were_kept_in_one_precision_are_not_used_in_another(
    frustum, detr, plain, tmp_path
):
    def kept(out, precision):
        flags = ["--device", "cpu", "--no-fused", "--precision", precision, "--out", tmp_path / out]
        frustum("infer", plain, "--detector", detr, *flags)
        return [path.read_text() for path in sorted((tmp_path / out).glob("detections/**/0*.txt"))]

    assert kept("a", "fp32") != kept("a", "bf16") == kept("b", "bf16")


def test_the_comparison_sees_a_slightly_brighter_image(detr, find, images, tmp_path):
    Image.open(images[0]).point(lambda value: min(value + 8, 255)).save(tmp_path / "bright.png")
    found = find(detr, [tmp_path / "bright.png"], *FP32)
    with pytest.raises(AssertionError):
        assert_same_boxes(found, detr_boxes(detr, images[:1], 0.01), images[:1])


def test_bf16_moves_the_boxes_a_little(detr, find, images):
    exact, rough = (find(detr, images, "--no-fused", "--precision", p) for p in ("fp32", "bf16"))
    assert not np.array_equal(exact[0], rough[0])
    assert_same_boxes(rough, exact, images, pixels=4, score=0.05)


def test_the_published_weights_give_the_packages_boxes(real_data, find):
    import huggingface_hub

    try:
        files = ["*.json", "model.safetensors"]
        model = huggingface_hub.snapshot_download("facebook/detr-resnet-50", allow_patterns=files)
    except OSError:
        pytest.skip("the weights of facebook/detr-resnet-50 cannot be fetched")
    images = [min(real_data.glob("pandaset/images/front/*.jpg"))]
    found = find("detr", images, *FP32, threshold=0.3)
    assert_same_boxes(found, detr_boxes(model, images, 0.3), images, pixels=1, score=0.01)


@pytest.mark.parametrize(
    ("file", "keys", "words"),
    [
        ("config.json", {"model_type": "rt_detr"}, "ONNX"),
        ("config.json", {"dilation": True}, "dilation"),
        ("config.json", {"position_embedding_type": "learned"}, "position_embedding_type"),
        ("config.json", {"activation_function": "gelu"}, "activation_function"),
        ("config.json", {"encoder_attention_heads": 5}, "attention heads"),
        ("preprocessor_config.json", {"resample": 3}, "bilinear"),
        ("preprocessor_config.json", {"image_std": [1, 0, 1]}, "image_std"),
        ("preprocessor_config.json", {"size": 10**6}, "size"),
    ],
)
def test_another_design_is_refused(file, keys, words, frustum, own_detr, images, tmp_path):
    change(own_detr / file, **keys)
    done = frustum("masks", images[0], "--model", own_detr, "--out", tmp_path / "out", status=1)
    assert str(own_detr / file) in done.stderr
    assert words in done.stderr


@pytest.mark.parametrize("damage", ["cut", "missing", "extra", "shape"])
def test_damaged_weights_are_refused(damage, frustum, own_detr, images, tmp_path):
    path, name = own_detr / "model.safetensors", "bbox_predictor.layers.1.weight"
    tensors = load_file(path)
    if damage == "missing":
        del tensors[name]
    elif damage != "cut":
        tensors["mask_head.weight" if damage == "extra" else name] = np.zeros((3, 3), "f4")
    save_file(tensors, path)
    if damage == "cut":
        path.write_bytes(path.read_bytes()[:-100])
    done = frustum("masks", images[0], "--model", own_detr, "--out", tmp_path / "out", status=1)
    assert str(path) in done.stderr
