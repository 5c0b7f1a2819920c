"""The pages of `frustum infer` and of the trainers, and the unfiltered level of `frustum eval`."""

import base64
import io
import json
import re
import shutil
import signal
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pytest
from browser import CHROMIUM, chromium
from PIL import Image
from reference_kitti import Scene, read_labels
from runs import QUICK, fault, lines

ODD_NAME = '<b>&"x'


class Page(HTMLParser):
    """A page as a tree. Every tag must be closed in order."""

    def __init__(self, folder):
        super().__init__()
        self.open = [Element("root")]
        self.feed((folder / "index.html").read_text())
        (self.root,) = self.open

    def handle_starttag(self, tag, attrs):
        element = SubElement(self.open[-1], tag, {key: value or "" for key, value in attrs})
        if tag not in ("meta", "link", "img", "input"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        SubElement(self.open[-1], "data").text = data

    def section(self, title):
        return self.root.find(f".//section[@id='{title.replace(' ', '-')}']")

    def cards(self, kind):
        return self.root.findall(f".//article[@class='card {kind}']")


def text(element):
    return "".join(element.itertext())


def rows(table):
    return {text(row[0]): [text(cell) for cell in row[1:]] for row in table.iter("tr")}


def pixels(view):
    data = view.find("img").get("src").removeprefix("data:image/jpeg;base64,")
    return np.array(Image.open(io.BytesIO(base64.b64decode(data, validate=True)))).astype(int)


def places(path):
    return np.array(re.findall(r"-?[\d.]+", path), float).reshape(-1, 2)


def instance(view, number):
    return next(g for g in view.iter("g") if text(g).startswith(f"Instance {number}:"))


def edit_labels(folder, change):
    for path in folder.glob("label_2/*"):
        words = map(str.split, path.read_text().splitlines())
        path.write_text("".join(" ".join(change(line)) + "\n" for line in words))


@pytest.fixture(scope="module")
def infer(frustum):
    """With a bundled model, which is good enough for the pictures to mean something."""

    def run(data, out, *arguments, boxes="labels", status=0):
        flags = ["--model", "sim", "--boxes", boxes, *arguments]
        frustum("infer", data, "--out", out, *flags, status=status)
        return Page(out)

    return run


@pytest.fixture(scope="module")
def out(infer, scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    infer(scenes, folder)
    return folder


@pytest.fixture
def detections(own_scenes, tmp_path):
    """The labels, a pixel off and without each scene's first; and a weak false box."""
    (tmp_path / "detections").mkdir()
    for path in own_scenes.glob("label_2/*"):
        boxes = [(label.name, label.rectangle + 1, 0.9) for label in read_labels(path)[1:]]
        (tmp_path / "detections" / path.name).write_text(
            "".join(
                f"{name} -1 -1 -10 {a} {b} {c} {d} -1 -1 -1 -1000 -1000 -1000 -10 {score}\n"
                for name, (a, b, c, d), score in [*boxes, ("Car", (500, 300, 700, 370), 0.01)]
            )
        )
    return tmp_path / "detections"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("there is no Chromium")
    with chromium(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture(scope="module")
def odd_run(frustum, train, scenes, tmp_path_factory):
    """A training run and its results in `out`, with markup for the names of a class and a scene."""
    root = tmp_path_factory.mktemp("odd")
    data, val = root / "<i>data", root / "val"
    for folder, stems in [(data, "00000[01]"), (val, "00000[23]")]:
        for path in scenes.glob(f"training/*/{stems}.*"):
            (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / path.parent.name / path.name.replace("000000", "<u>'&amp;"))
        edit_labels(folder, lambda line: [line[0].replace("Car", ODD_NAME), *line[1:]])
    flags = ["--classes", f"{ODD_NAME},Van", "--steps", 2, "--out", root / "run"]
    train("--train", data, "--val", val, *QUICK, *flags)
    frustum("infer", data, "--boxes", "labels", "--model", root / "run", "--out", root / "out")
    return root


def test_the_figures_are_those_of_eval(frustum, scenes, out, tmp_path):
    frustum("eval", scenes, out, "--json", tmp_path / "s.json", "--objects", tmp_path / "o.jsonl")
    car = json.loads((tmp_path / "s.json").read_text())["Car"]
    page = Page(out)
    section = page.section("AP on true 2D boxes")
    assert "not comparable with a detector's" in text(section)
    table = rows(section.find(".//table"))
    assert "2D" not in table
    for name, key in [("3D", "3d"), ("Bird's-eye", "bev")]:
        assert table[name] == [
            f"{ap:.2f}" for ap in [*car[key]["r40"], car["unfiltered"][key]["r40"]]
        ]
    assert rows(page.section("Range and occlusion").find(".//table"))["all"] == [
        str(car["objects"]),
        *(f"{car[key]:.1f}" for key in ("point_accuracy", "mask_iou", "box_accuracy")),
    ]
    sums = {
        (o["scene"], str(o["label"])): o["mask_iou"] + o["box_iou"]
        for o in lines(tmp_path / "o.jsonl")
    }
    shown = []
    for card in page.cards("object"):
        stem, label = re.match(r"(\d+) · label (\d+)", text(card.find("p"))).groups()
        shown.append(sums.pop((stem, label)))
        scene = page.root.find(f".//article[@id='{card.find('.//a').get('href')[1:]}']")
        assert text(scene).startswith(stem)
    assert len(shown) == 24
    assert shown == sorted(shown)
    assert shown[-1] <= min(sums.values())


def test_range_and_occlusion_agree_with_numpy(scenes, out):
    cars = []
    for path in scenes.glob("training/label_2/*"):
        scene = Scene(scenes / "training", path.stem)
        results = {tuple(r.rectangle): r for r in read_labels(out / "boxes" / path.name)}
        counted = set(map(id, scene.objects()))
        for label, line in zip(scene.labels, path.read_text().splitlines(), strict=True):
            if label.name == "Car" and id(label) in counted:
                hit = label.iou(results[tuple(label.rectangle)]) >= 0.7
                cars.append((np.hypot(*label.base[::2]), int(line.split()[2]), hit))
    distance, occlusion, hits = np.array(cars).T
    by_range, by_occlusion = Page(out).section("Range and occlusion").findall(".//table")[:2]
    table = rows(by_range) | rows(by_occlusion)
    for name, chosen in {
        "0\N{EN DASH}10 m": distance < 10,
        "20\N{EN DASH}30 m": (distance >= 20) & (distance < 30),
        "fully visible": occlusion == 0,
        "largely occluded": occlusion == 2,
    }.items():
        assert int(table[name][0]) == chosen.sum()
        assert float(table[name][-1]) == pytest.approx(100 * hits[chosen].mean(), abs=0.051)


def test_boxes_and_points_lie_where_numpy_projects_them(scenes, out):
    scene = Scene(scenes / "training", "000000")
    claims = np.fromfile(out / "points/000000.label", np.uint32) >> 16
    results = read_labels(out / "boxes/000000.txt")
    far = [k + 1 for k, result in enumerate(results) if result.base[2] > 6]
    number = max(far, key=lambda k: (claims == k).sum())
    box = results[number - 1]
    cameras, above = Page(out).cards("scene")[0].find("div")
    camera = cameras[0][0]
    picture = pixels(camera)
    scale = picture.shape[1] / scene.image.shape[1]

    ground = np.array(box.footprint().exterior.coords)[:4]
    corners = [(x, box.base[1] - up, z, 1) for x, z in ground for up in (0, box.size[2])]
    projected = np.array(corners) @ scene.projection.T
    drawn = np.unique(places(instance(camera, number).find("path").get("d")), axis=0)
    apart = np.linalg.norm(drawn[:, None] - scale * projected[:, :2] / projected[:, 2:], axis=2)
    assert apart.shape == (8, 8)
    assert apart.min(0).max() < 0.1

    color = list(bytes.fromhex(instance(camera, number).get("color")[1:]))
    u, v = (scale * scene.pixels[claims == number]).astype(int).T
    assert abs(np.median(picture[v.clip(max=len(picture) - 1), u], axis=0) - color).max() < 45

    # The first ring gives the camera's place, and the scale.
    rings = above.find(".//g[@class='rings']")
    x, y, radius = (float(rings.find("circle").get(key)) for key in ("cx", "cy", "r"))
    metres = min(float(text(name).removesuffix(" m")) for name in rings.iter("text"))
    drawn = places(instance(above, number).find("path").get("d"))[:4]
    in_metres = (drawn - [x, y]) * [1, -1] * metres / radius
    assert np.linalg.norm(in_metres[:, None] - ground, axis=2).min(0).max() < 0.1


def test_a_detectors_run_counts_its_misses(infer, frustum, own_scenes, detections, tmp_path):
    page = infer(own_scenes, tmp_path / "out", boxes=detections)
    frustum("eval", own_scenes, tmp_path / "out", "--json", tmp_path / "s.json")
    car = json.loads((tmp_path / "s.json").read_text())["Car"]
    table = rows(page.section("Average precision").find(".//table"))
    assert table["2D"][2] == f"{car['2d']['r40'][2]:.2f}"
    assert "true 2D boxes" not in text(page.root)
    assert "no result" in text(page.section("Worst objects"))
    assert all("1 weak" in text(card.find("h3")) for card in page.cards("scene"))


def test_labels_passed_as_a_detectors_boxes_are_still_called_true(infer, own_scenes, tmp_path):
    page = infer(own_scenes, tmp_path / "out", boxes=own_scenes / "label_2")
    assert page.section("Average precision") is None
    assert page.section("AP on true 2D boxes") is not None


def test_missing_and_broken_labels_are_only_noted(infer, own_scenes, detections, tmp_path):
    (own_scenes / "label_2/000000.txt").unlink()
    (own_scenes / "label_2/000001.txt").write_text("Car 1 2 3\n")
    (own_scenes / "image_2/000002.png").unlink()
    page = infer(own_scenes, tmp_path / "out", boxes=detections)
    assert "label_2/000001.txt:1: expected" in text(page.section("Left out"))
    assert "on 2 of the run's 3 labelled scenes" in text(page.section("Average precision"))
    cards = page.cards("scene")
    labelled = [card.find(".//g[@class='truth']") is not None for card in cards]
    assert labelled == [False, False, True, True]
    assert "no image" in text(cards[2])
    assert pixels(cards[2].find(".//figure")[0]).std() > 10

    shutil.rmtree(own_scenes / "label_2")
    page = infer(own_scenes, tmp_path / "out", boxes=detections)
    assert [text(link) for link in page.root.find(".//nav")][-1] == "Scenes"
    assert "no labels" in text(page.section("Summary"))
    assert not page.cards("object")
    assert len(page.cards("scene")) == 4


def test_what_a_run_left_out_is_not_scored(infer, own_scenes, tmp_path):
    (own_scenes / "velodyne/000001.bin").write_bytes(b"odd")
    page = infer(own_scenes, tmp_path / "out", "--no-points", "--classes", "Car", status=3)
    assert [text(card)[:6] for card in page.cards("scene")] == ["000000", "000002", "000003"]
    assert "000001.bin" in text(page.section("Left out"))
    assert "could not read" not in text(page.root)
    assert "mask iou" not in text(page.root).lower()
    assert "Pedestrian" not in text(page.section("Range and occlusion"))


def test_a_resumed_run_has_the_same_pictures(infer, own_scenes, tmp_path):
    first = infer(own_scenes, tmp_path / "out")
    (tmp_path / "out/boxes/000002.txt").unlink()
    second = infer(own_scenes, tmp_path / "out", "--threads", 1)
    assert "3 were kept" in text(second.section("Summary"))
    images = [[image.get("src") for image in page.root.iter("img")] for page in (first, second)]
    assert images[0] == images[1]
    assert len(images[0]) > 8


def test_a_users_own_page_is_kept(frustum, train, own_scenes, store, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    done = frustum("infer", own_scenes, "--boxes", "labels", "--out", tmp_path)
    assert "index.html is not a report" in done.stderr
    done = train("--train", store, *QUICK, "--steps", 4, "--checkpoint-every", 1, "--out", tmp_path)
    assert done.stderr.count("index.html is not a training run's page") == 1
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_page_names_no_folder_of_the_machine(infer, own_scenes, detections, tmp_path):
    (own_scenes / "velodyne/000001.bin").write_bytes(b"cut")
    (own_scenes / "label_2/000002.txt").write_text("Car 0")
    infer(own_scenes, tmp_path / "out", boxes=detections, status=3)
    page = (tmp_path / "out/index.html").read_text()
    assert "velodyne/000001.bin" in page
    assert tmp_path.name not in page


def test_names_stay_text(odd_run):
    report, training = Page(odd_run / "out"), Page(odd_run / "run")
    for title in ("Summary", "AP on true 2D boxes", "Range and occlusion", "Worst objects"):
        assert ODD_NAME in text(report.section(title))
    assert any(text(name).startswith(ODD_NAME) for name in report.section("Scenes").iter("text"))
    assert any(text(card).startswith("<u>'&amp;") for card in report.cards("scene"))
    assert "<i>data" in text(report.section("Summary"))
    assert ODD_NAME in text(training.section("Validation"))


def test_the_browser_would_hear_of_a_fault(browser, tmp_path):
    (tmp_path / "bad.html").write_text('<img src="gone.png"><svg><path d="Mnan 1"/></svg>')
    browser.open(tmp_path / "bad.html")
    assert (tmp_path / "gone.png").as_uri() in browser.requests()
    assert "attribute d" in str(browser.messages())


@pytest.mark.parametrize("name", ["out", "run"])
def test_a_browser_opens_the_page_offline_and_without_a_fault(name, browser, odd_run):
    path = odd_run / name / "index.html"
    browser.open(path)
    browser.value(
        "Promise.all([...document.images].map(i => { i.loading = 'eager'; return i.decode() }))"
    )
    assert ODD_NAME in browser.value("document.body.innerText")
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    assert browser.requests() == [path.as_uri()]
    assert browser.messages() == []


def test_a_switch_hides_its_layer(browser, out):
    browser.open(out / "index.html")
    shown = "getComputedStyle(document.querySelector('.scene .truth')).display != 'none'"
    assert browser.value(shown)
    browser.value("document.getElementById('show-truth').click()")
    assert not browser.value(shown)
    assert browser.messages() == []


def curves(run):
    """The points of each chart's first series, which is drawn last."""
    return {
        text(figure.find("figcaption")).removesuffix(" (log scale)"): places(
            figure.findall(".//polyline")[-1].get("points")
        ).tolist()
        for figure in Page(run).root.iter("figure")
    }


def test_a_training_page_draws_the_metrics_across_a_crash(train, store, tmp_path):
    flags = ["--train", store, *QUICK, "--steps", 40, "--checkpoint-every", 10, "--restarts", 0]
    train(*flags, "--out", tmp_path / "whole")
    drawn = curves(tmp_path / "whole")
    logged = lines(tmp_path / "whole/metrics.jsonl")
    for title, key in [("learning_rate", "learning_rate"), ("mask_iou", "val/mask_iou")]:
        steps, values = np.array([(line["step"], line[key]) for line in logged if key in line]).T
        x, y = np.array(drawn[title]).T
        assert np.corrcoef(x, steps)[0, 1] > 0.9999
        assert len(values) < 3 or np.corrcoef(y, values)[0, 1] < -0.9999
    assert {key for key in logged[0] if key.startswith("loss")} < drawn.keys()
    assert "Finished" in text(Page(tmp_path / "whole").section("Summary"))

    train(*flags, "--out", tmp_path / "cut", env=fault("crash@27"), status=-signal.SIGSEGV)
    assert "20of 40 steps" in text(Page(tmp_path / "cut").section("Summary"))
    train(*flags, "--out", tmp_path / "cut", "--resume")
    assert curves(tmp_path / "cut") == drawn


def test_a_run_that_diverges_says_so_on_its_page(train, store, tmp_path):
    flags = [*QUICK, "train.max_skipped=0", "--steps", 9]
    train("--train", store, *flags, "--out", tmp_path, env=fault("nan@5"), status=1)
    assert "Failed: training diverged by step 5" in text(Page(tmp_path).section("Summary"))
    assert len(curves(tmp_path)["loss"]) == 2


def test_the_unfiltered_level_ignores_a_misused_truncation(frustum, scenes, out, tmp_path):
    def score(*flags):
        done = frustum("eval", tmp_path / "label_2", out, "--json", tmp_path / "s.json", *flags)
        return done, json.loads((tmp_path / "s.json").read_text())["Car"]

    shutil.copytree(scenes / "training/label_2", tmp_path / "label_2")
    plain, before = score()
    labels = [label for path in tmp_path.glob("label_2/*") for label in read_labels(path)]
    assert before["unfiltered"]["valid_objects"] == sum(label.name == "Car" for label in labels)
    assert "unfiltered" not in plain.stdout
    assert score("--unfiltered")[0].stdout.startswith(plain.stdout)

    edit_labels(tmp_path, lambda line: [line[0], "7", *line[2:]])
    done, after = score()
    assert after["valid_objects"] == [0, 0, 0]
    assert "--unfiltered scores them all" in done.stderr
    assert after["unfiltered"] == before["unfiltered"]
    ap = after["unfiltered"]["3d"]
    assert ap["r40"] > 30
    assert f"3D         {ap['r11']:9.2f}{ap['r40']:9.2f}\n" in score("--unfiltered")[0].stdout


def test_a_drives_page_has_every_camera_and_the_figures_of_eval(frustum, drive, browser, tmp_path):
    frustum("infer", drive, "--boxes", "labels", "--model", "sim", "--out", tmp_path)
    printed = frustum("eval", drive, tmp_path).stdout.splitlines()
    page = Page(tmp_path)
    figures = next(rows(table) for table in page.root.iter("table") if "PQ" in text(table))
    assert ["all", *figures["all"]] in [line.split() for line in printed]

    card = page.cards("scene")[0]
    assert sorted(text(one) for one in card.iter("figcaption")) == [f"c0{k}" for k in range(6)]
    browser.open(tmp_path / "index.html")
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    assert browser.messages() == []
