"""ONNX detectors give the boxes of their own packages, and refuse what they cannot run."""

import json
from types import SimpleNamespace

import numpy as np
import onnx
import onnx_models
import pytest
from conftest import BUILD, program
from detections import assert_same_boxes
from onnx import TensorProto, helper
from onnx_models import NAMES, Graph, query_model, run_onnx
from PIL import Image

PROBE = BUILD / "tests/onnx_probe"
INPUT_ERROR, OPTION_ERROR = 1, 2
FIVE_NAMES = [word for name in NAMES for word in ("--class", name)]
DYNAMIC = (1, 3, "height", "width")

pytestmark = pytest.mark.skipif(
    "FRUSTUM_WITH_ONNX:BOOL=ON" not in (BUILD / "CMakeCache.txt").read_text(),
    reason="this build has no ONNX Runtime",
)


def find(*arguments, **options):
    done = program(PROBE)("find", *arguments, **options)
    assert done.stderr == ""
    found = SimpleNamespace(**json.loads(done.stdout))
    found.said = "\n".join(found.messages)
    return found


def refusal(file, *arguments, status=INPUT_ERROR):
    message = program(PROBE)("find", file, *arguments, status=status).stderr
    assert message.count("\n") == 1
    assert status != INPUT_ERROR or message.startswith(str(file.parent))
    return message


def assert_depends_on_pixels(file, found, images, *arguments):
    """Otherwise a wrong resize or normalisation would pass."""
    brighter = file.with_suffix(".png")
    Image.open(images[0]).point(lambda value: min(value + 8, 255)).save(brighter)
    with pytest.raises(AssertionError):
        assert_same_boxes(
            find(file, brighter, *arguments).boxes, found.boxes[:1], images[:1], 0.1, 2e-3
        )


@pytest.fixture(scope="module")
def ultralytics(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YOLO_OFFLINE", "true")
        patch.setenv("YOLO_AUTOINSTALL", "false")
        patch.setenv("YOLO_VERBOSE", "false")
        patch.setenv("YOLO_CONFIG_DIR", str(tmp_path_factory.mktemp("ultralytics")))
        patch.setenv("CUDA_VISIBLE_DEVICES", "")  # It changes these two for the whole process.
        patch.setenv("OMP_NUM_THREADS", "1")
        import ultralytics.data.augment
        import ultralytics.nn.tasks

        ultralytics.settings.update(sync=False)
        yield ultralytics


@pytest.fixture
def file(tmp_path, monkeypatch):
    """A place for a model, with no settings in the folder above."""
    (tmp_path / "my modèl").mkdir()
    monkeypatch.chdir(tmp_path / "my modèl")
    return tmp_path / "my modèl/model.onnx"


@pytest.mark.parametrize("size", [(415, 251), (160, 97), (83, 300), (900, 333), (1, 1)])
@pytest.mark.parametrize("library", ["opencv", "pillow", "torchvision"])
def test_resizes_give_the_bytes_of_their_libraries(images, tmp_path, library, size):
    import cv2
    from torchvision.transforms.v2 import functional as transforms

    for path in images:
        program(PROBE)("resize", library, path, *size, tmp_path / "out.png")
        image = Image.open(path)
        if library == "opencv":
            expected = cv2.resize(np.array(image), size, interpolation=cv2.INTER_LINEAR)
        elif library == "pillow":
            expected = image.resize(size, Image.BILINEAR)
        else:
            expected = transforms.resize(transforms.pil_to_tensor(image), size[::-1]).permute(
                1, 2, 0
            )
        np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("design", "options"),
    [
        ("yolov8n", {}),
        ("yolov8n", {"nms": True, "conf": 0.1}),
        ("yolov8n", {"half": True}),
        ("yolo11n", {"dynamic": True}),
        ("yolo11n-seg", {}),
        ("yolov10n", {"names": NAMES[:2]}),
        ("yolo26n", {}),
        ("yolo26n-seg", {"dynamic": True}),
        ("rtdetr-l", {"names": NAMES[:2], "imgsz": 128}),
    ],
    ids=str,
)
def test_ultralytics_exports(ultralytics, file, images, design, options):
    file = onnx_models.export_ultralytics(ultralytics, file.parent, design, **options)
    size = options.get("imgsz", [160, 192])
    expected = onnx_models.ultralytics_boxes(ultralytics, file, images, conf=0.15, imgsz=size)
    found = find(file, *images, "detect.min_score=0.15")
    assert_same_boxes(found.boxes, expected, images)
    assert_depends_on_pixels(file, found, images, "detect.min_score=0.15")
    assert list(found.names.values()) == options.get("names", NAMES)
    assert ("nms=True" in found.said) if "nms" in options else not found.said
    if design == "yolo11n":
        expected = onnx_models.ultralytics_boxes(
            ultralytics, file, images, conf=0.05, imgsz=224, iou=0.5, max_det=50
        )
        found = find(file, *images, "--size", 224, "detect.nms=0.5", "detect.max_objects=50")
        assert_same_boxes(found.boxes, expected, images)
        assert "a multiple of 32" in refusal(file, "--size", 200, status=OPTION_ERROR)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("design", "task"), [("pose", "pose"), ("obb", "obb"), ("cls", "classify")]
)
def test_other_ultralytics_tasks_are_refused(ultralytics, file, design, task):
    file = onnx_models.export_ultralytics(ultralytics, file.parent, f"yolov8n-{design}", imgsz=64)
    message = refusal(file)
    assert f"the task '{task}'" in message
    assert "Inputs: 'images' float32 [1, 3, 64, 64]. Outputs: 'output0' float32 [1, " in message


def yolov5_model(file, batch=1, kind=TensorProto.FLOAT, masks=0, metadata=True):
    graph = Graph((batch, 3, 64, 96), kind=kind)
    outputs = {"output0": graph.shares(378, 10 + masks, times=[96, 64, 40, 40, *[1] * (6 + masks)])}
    if masks:
        outputs["output1"] = graph.logits(masks, 2, 2)
    names = {"stride": "32", "names": str(dict(enumerate(NAMES)))}
    return graph.save(file, outputs, names if metadata else {}, dict.fromkeys(outputs, kind))


@pytest.mark.parametrize(
    "options", [{}, {"batch": 3}, {"kind": TensorProto.FLOAT16}, {"masks": 2}], ids=str
)
def test_yolov5_form(ultralytics, file, images, options):
    import torch
    from torchvision.ops import batched_nms, box_convert

    yolov5_model(file, **options)
    expected = []
    for image in map(Image.open, images):
        pixels = ultralytics.data.augment.LetterBox((64, 96))(image=np.array(image))
        pixels = np.array([pixels.transpose(2, 0, 1) / 255] * options.get("batch", 1))
        pixels = pixels.astype(np.float16 if "kind" in options else np.float32)
        rows = torch.tensor(run_onnx(file, {"images": pixels})[0][0]).float()
        scores, classes = (rows[:, 4:5] * rows[:, 5:10]).max(1)
        boxes = box_convert(rows[:, :4], "cxcywh", "xyxy")
        kept = batched_nms(boxes, scores, classes, 0.45)
        scale = min(96 / image.width, 64 / image.height)
        margin = ([96, 64] - scale * np.array(image.size)) / 2
        boxes = (boxes.numpy() - np.tile(margin, 2)) / scale
        expected.append(np.column_stack([boxes, scores, classes])[kept[scores[kept] > 0.05]])
    found = find(file, *images)
    assert_same_boxes(found.boxes, expected, images)
    assert_depends_on_pixels(file, found, images)
    assert ("each image is run 3 times" in found.said) if "batch" in options else not found.said


def test_a_yolo_without_metadata_is_told_by_its_anchors(file, images):
    expected = find(yolov5_model(file), *images).boxes
    assert "does not name its 5 classes" in refusal(yolov5_model(file, metadata=False))
    found = find(file, *images, *FIVE_NAMES)
    assert found.boxes == expected
    assert "taken for the family yolov5" in found.said

    graph = Graph()
    found = find(graph.save(file, {"output0": graph.shares(84, 126)}))
    assert "taken for the family yolov8" in found.said
    assert "taken for COCO's" in found.said
    assert (found.names["0"], found.names["79"]) == ("person", "toothbrush")

    graph = Graph()  # As YOLOX, whose boxes are not yet decoded.
    assert "family=NAME" in refusal(graph.save(file, {"output": graph.shares(126, 85)}))
    assert "one of yolov5, " in refusal(file, "family=detr", status=OPTION_ERROR)


@pytest.mark.parametrize("has_numbers", [False, True])
def test_both_rows_of_ultralytics_rtdetr(file, images, has_numbers):
    rows = [[0.5, 0.5, 0.2, 0.4, *([0.75, 1] if has_numbers else [0.1, 0.1, 0.75])]]
    graph = Graph()
    metadata = {"task": "detect", "head": "RTDETRDecoder", "names": str(NAMES[:3])}
    graph.save(file, {"output0": graph.node("Identity", np.float32([rows]))}, metadata)
    expected = [[28.4, 30, 42.6, 70, 0.75, 1 if has_numbers else 2]]
    np.testing.assert_allclose(find(file, images[1]).boxes[0], expected, atol=1e-4)


@pytest.mark.parametrize("family", ["detr", "rt_detr", "d_fine", "rf_detr"])
def test_transformers_exports(file, images, family):
    import transformers as hf

    square = {"height": 128, "width": 128}
    if family == "detr":
        processor = hf.DetrImageProcessor(size={"shortest_edge": 120, "longest_edge": 180})
    elif family == "rf_detr":
        processor = hf.RfDetrImageProcessor(size=square)
    else:
        processor = hf.RTDetrImageProcessor(size=square)
    processor.save_pretrained(file.parent)
    onnx_models.export_transformers(file.parent, family, dynamic=family == "detr")
    found = find(file, *images)
    assert_same_boxes(
        found.boxes, onnx_models.transformers_boxes(file, processor, images, 0.05), images
    )
    assert_depends_on_pixels(file, found, images)
    assert list(found.names.values()) == NAMES
    assert not found.said


def write_config(folder, family, names=NAMES):
    config = {"model_type": family, "id2label": dict(enumerate(names))}
    (folder / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize(
    ("family", "processor", "options"),
    [
        ("detr", "Detr", None),
        ("detr", "Detr", {"size": {"max_height": 90, "max_width": 130}, "image_mean": [0, 0.2, 1]}),
        ("detr", "Detr", {"do_normalize": False, "rescale_factor": 0.005}),
        ("conditional_detr", "ConditionalDetr", None),
        ("deformable_detr", "DeformableDetr", None),
        ("rt_detr_v2", "RTDetr", None),
        ("rt_detr", "RTDetr", {"do_normalize": True, "size": {"height": 96, "width": 160}}),
    ],
    ids=str,
)
def test_preprocessors_one_folder_up(file, images, family, processor, options):
    import transformers as hf

    processor = getattr(hf, f"{processor}ImageProcessor")(**options or {})
    configs = [file.parents[1] / "config.json"]
    write_config(file.parents[1], family)
    if options:
        configs += processor.save_pretrained(file.parents[1])
    query_model(file, logits=6 if family == "detr" else 5, shape=DYNAMIC)
    found = find(file.name, *images)
    assert_same_boxes(
        found.boxes, onnx_models.transformers_boxes(file, processor, images, 0.05), images
    )
    assert found.files == [file.name, *map(str, configs)]
    assert not found.said if options else "has no preprocessor_config.json" in found.said


def test_padded_images_and_their_masks(file, images):
    import transformers as hf

    processor = hf.DetrImageProcessor(
        size={"max_height": 96, "max_width": 96}, pad_size={"height": 96, "width": 96}
    )
    processor.save_pretrained(file.parent)
    write_config(file.parent, "detr")
    graph = Graph((1, 3, 96, 96), "pixel_values")
    graph.inputs.append(helper.make_tensor_value_info("pixel_mask", TensorProto.INT64, [1, 96, 96]))
    mask = graph.node("Cast", "pixel_mask", to=TensorProto.FLOAT)
    logits = graph.node("Mul", graph.logits(40, 6), graph.node("ReduceMean", mask))
    graph.save(file, {"logits": logits, "pred_boxes": graph.shares(40, 4)})

    expected = onnx_models.transformers_boxes(file, processor, images, 0.05)
    assert_same_boxes(find(file, *images, "boxes_span_padding=false").boxes, expected, images)
    padded = {(415, 251): (415, 251 * 96 / 58), (71, 100): (71 * 96 / 68, 100)}
    expected = onnx_models.transformers_boxes(
        file, processor, images, 0.05, lambda i: padded[i.size]
    )
    found = find(file, *images)
    assert_same_boxes(found.boxes, expected, images)
    assert "boxes_span_padding=false" in found.said


def test_the_size_of_a_detr(file, images):
    import transformers as hf

    write_config(file.parent, "detr")
    query_model(file, shape=DYNAMIC)
    processor = hf.DetrImageProcessor(size={"shortest_edge": 121, "longest_edge": 200})
    expected = onnx_models.transformers_boxes(file, processor, images, 0.05)
    assert_same_boxes(find(file, *images, "--size", 200).boxes, expected, images)

    query_model(file)
    assert "stretched to 96 x 64" in find(file, "--size", 96).said
    assert "fixed at 96 x 64" in refusal(file, "--size", 200, status=OPTION_ERROR)


@pytest.mark.parametrize("has_metadata", [False, True])
def test_rfdetr_form(file, images, has_metadata):
    import torch
    from torchvision.ops import box_convert
    from torchvision.transforms import functional

    about = {"num_select": 30, "class_id_to_name": dict(enumerate(NAMES))}
    metadata = {"rfdetr_inference": json.dumps(about)} if has_metadata else {}
    query_model(file, names=("labels", "dets"), metadata=metadata)
    expected = []
    for image in map(Image.open, images):
        pixels = functional.resize(functional.to_tensor(image), [64, 96], antialias=False)
        pixels = functional.normalize(pixels, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
        logits, boxes = map(torch.tensor, run_onnx(file, {"pixel_values": pixels[None].numpy()}))
        scores, places = logits.sigmoid().flatten().topk(30 if has_metadata else 40)
        boxes = box_convert(boxes[0, places // 6], "cxcywh", "xyxy") * torch.tensor(image.size * 2)
        expected.append(np.column_stack([boxes, scores, places % 6])[places % 6 < 5])
    found = find(file, *images, *([] if has_metadata else FIVE_NAMES))
    assert_same_boxes(found.boxes, expected, images)
    assert list(found.names.values()) == NAMES
    assert not found.said if has_metadata else "the last is taken as unused" in found.said


def test_deploy_form(file, images):
    graph = Graph()
    graph.inputs.append(
        helper.make_tensor_value_info("orig_target_sizes", TensorProto.INT64, [1, 2])
    )
    sizes = graph.node("Cast", "orig_target_sizes", to=TensorProto.FLOAT)
    corners = graph.node("Add", graph.shares(40, 4, times=0.5), np.float32([0, 0, 0.5, 0.5]))
    outputs = {
        "labels": graph.shares(40, times=5),
        "boxes": graph.node("Mul", corners, graph.node("Tile", sizes, [1, 2])),
        "scores": graph.shares(40),
    }
    graph.save(file, outputs, kinds={"labels": TensorProto.INT64})
    expected = []
    for image in map(Image.open, images):
        pixels = np.float32(image.resize((96, 64), Image.BILINEAR)).transpose(2, 0, 1) / 255
        inputs = {"images": [pixels], "orig_target_sizes": [image.size]}
        [labels], [boxes], [scores] = run_onnx(file, inputs)
        expected.append(np.column_stack([boxes, scores, labels])[scores > 0.05])
    found = find(file, *images, *FIVE_NAMES)
    assert_same_boxes(found.boxes, expected, images)
    assert "normalize=true" in found.said
    assert find(file, *images, *FIVE_NAMES, "normalize=true").boxes != found.boxes
    assert "--detector-classes" in refusal(file)
    assert find(file, "class_count=80").names["2"] == "car"
    assert "but has 1 classes" in refusal(file, images[0], "--class", "car")
    assert "chooses its boxes itself" in refusal(file, "detect.nms=0.5", status=OPTION_ERROR)


def test_a_detr_without_its_config(file):
    found = find(query_model(file, logits=92))
    assert "taken for the family detr" in found.said
    assert (len(found.names), found.names["1"], found.names["90"]) == (80, "person", "toothbrush")
    assert "taken for the family rt_detr" in find(query_model(file, logits=80)).said

    assert "a softmax or a sigmoid" in refusal(query_model(file))
    assert "does not name its 5 classes" in refusal(file, "family=detr")
    assert list(find(file, "family=detr", *FIVE_NAMES).names.values()) == NAMES
    assert "a list of 6" in refusal(file, "family=d_fine", *FIVE_NAMES, status=OPTION_ERROR)


def test_configs_that_do_not_fit(file):
    query_model(file)
    write_config(file.parent, "yolos")
    assert "unknown model_type 'yolos'" in refusal(file)
    write_config(file.parent, "detr", NAMES[:3])
    assert "has logits for 5 classes" in refusal(file)
    assert list(find(file, *FIVE_NAMES).names.values()) == NAMES
    write_config(file.parent, "detr", [f"LABEL_{number}" for number in range(5)])
    assert "--detector-classes" in refusal(file)
    write_config(file.parent, "detr")
    for text, cause in [
        ('{"size": {"height": 0, "width": 9}}', "height is 0"),
        ('{"image_std": [1, 0, 1]}', "above 0"),
        ('{"image_mean": "imagenet"}', "three numbers"),
        ('{"do_normalize": 1}', "true or false"),
        ("[]", "a JSON object"),
    ]:
        (file.parent / "preprocessor_config.json").write_text(text)
        message = refusal(file)
        assert "preprocessor_config.json" in message
        assert cause in message


def test_other_models_are_refused_with_their_shapes(file):
    graph = Graph()
    message = refusal(graph.save(file, {"classes": graph.logits(10)}))
    assert "Inputs: 'images' float32 [1, 3, 64, 96]. Outputs: 'classes' float32 [1, 10]" in message
    graph = Graph(kind=TensorProto.UINT8)
    assert "'images' uint8 [1, 3, 64, 96]" in refusal(
        graph.save(file, {"a": graph.logits(84, 126)})
    )
    graph = Graph()
    graph.node("NoSuchOperator", "images")
    assert "ONNX Runtime cannot load it" in refusal(graph.save(file, {"a": graph.logits(1)}))


@pytest.mark.parametrize(
    ("factor", "cause"), [(np.nan, "not finite"), (np.inf, "not finite"), (9, "between 0 and 1")]
)
def test_senseless_outputs_are_errors(file, images, factor, cause):
    graph = Graph()
    graph.save(file, {"output0": graph.shares(84, 126, times=factor)})
    assert cause in refusal(file, images[0])


def test_damaged_files(file):
    whole = query_model(file, logits=80).read_bytes()
    for content in [
        b"",
        whole[:1],
        whole[:40],
        whole[: len(whole) // 2],
        whole[:-1],
        b"PK\3\4" * 9,
    ]:
        file.write_bytes(content)
        assert "is cut short, damaged or not an ONNX model" in refusal(file)
    file.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS" in refusal(file)


def external_model(file):
    query_model(file, logits=80, save_as_external_data=True, location="weights.bin")
    return file.with_name("weights.bin")


def test_external_data(file, images):
    expected = find(query_model(file, logits=80), *images).boxes
    data = external_model(file)
    found = find(file, *images)
    assert (found.boxes, found.files) == (expected, [str(file), str(data)])

    snapshot, blobs = file.parent / "snapshots/0123/onnx", file.parent / "blobs"
    snapshot.mkdir(parents=True)
    blobs.mkdir()
    for number, path in enumerate([file, data]):
        path.rename(blobs / str(number))
        (snapshot / path.name).symlink_to(f"../../../blobs/{number}")
    assert find(snapshot / file.name, *images).boxes == expected

    (blobs / "1").write_bytes((blobs / "1").read_bytes()[:-1])
    assert "'weights.bin' is cut short" in refusal(snapshot / file.name)
    (blobs / "1").unlink()
    assert "'weights.bin' cannot be read" in refusal(snapshot / file.name)


def test_external_data_in_the_blobs_that_a_cache_shares(file, images):
    expected = find(query_model(file, logits=80), *images).boxes
    data, repository = external_model(file), file.parent / "hub/models--a--b"
    snapshot = repository / "snapshots/0123/onnx"
    for name, path in {"1a": file, "2b": data}.items():
        shared = file.parent / "hub/blobs" / name / name
        for folder in snapshot, repository / "blobs", shared.parent:
            folder.mkdir(parents=True, exist_ok=True)
        path.rename(shared)
        (repository / "blobs" / name).symlink_to(f"../../blobs/{name}/{name}")
        (snapshot / path.name).symlink_to(f"../../../blobs/{name}")
    assert find(snapshot / file.name, *images).boxes == expected


@pytest.mark.parametrize("holder", ["initializer", "constant"])
@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
def test_external_data_outside_the_folder(file, way, holder):
    data = external_model(file)
    outside = data.rename(file.parents[1] / data.name)
    location = {"parent": "../weights.bin", "absolute": str(outside), "link": data.name}[way]
    data.symlink_to(outside)
    model = onnx.load(file, load_external_data=False)
    for tensor in model.graph.initializer:
        if tensor.external_data:
            tensor.external_data[0].value = location
        if holder == "constant":
            model.graph.node.insert(
                0, helper.make_node("Constant", [], [tensor.name], value=tensor)
            )
    if holder == "constant":
        model.graph.ClearField("initializer")
    file.write_bytes(model.SerializeToString())
    assert "outside the model's folder" in refusal(file)
