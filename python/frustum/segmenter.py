"""Labels a scan's points with their objects, and fits a 3D box to each object."""

from __future__ import annotations

import difflib
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from frustum import _core, _progress
from frustum._arrays import Pixels, as_names, as_points, as_shaped
from frustum.errors import OptionError, warn
from frustum.frame import Frame, Protocol, View, as_views, find_up
from frustum.objects import Found, from_core

Detector = Callable[[Pixels], tuple[ArrayLike, Iterable[str], ArrayLike]]
"""Takes an image, and returns its boxes, classes and scores in the forms that View takes."""

_Find = Literal["lidar", "cameras", "both"]


class Segmenter:
    """A loaded model, which runs on the CPU. Any number of threads may call it at once.

    Args:
        model: A bundled model (`road`, which is the default, `sim`, or `kitti`, which is for
            non-commercial use only), a model file, or a training run's folder.
        find: Where objects come from: "lidar", "cameras" or "both". The default is the cameras
            where the views have 2D boxes or `detector` is a function, both where the views have
            only images, and otherwise the scan.
        proposer: The model file or training run that finds objects in the scan, in place of the
            bundled one.
        reach: How far the proposer looks, in metres. The default is 80.
        detector: Finds the 2D boxes of each view that has an image and no boxes. It is a function,
            an ONNX file or a DETR's folder. The default is DETR, which is downloaded once.
        classes: Only these classes, or "all" for every class that the boxes have. `road` also
            takes classes that it was not trained on.
        min_score: An object whose 2D box scores less is rejected. The default is 0.25.
        nms_iou: If two 3D boxes of one class overlap by more than this IoU, the worse is rejected.
            The default is 0.1.
        protocol: "whole" follows an object past the image's edge, and rejects boxes that the model
            doubts. "kitti" keeps to the 2D box, as KITTI's benchmark does, and finds no duplicates
            among labels. The default is "whole", but for a Drive in one of KITTI's layouts.
        keep_classes: Never change a detector's class, even if the points show that a car is a van.
        precision: "auto", "fp32" or "bf16".
        threads: The most threads to use. By default, all cores are used.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        find: _Find | None = None,
        proposer: str | os.PathLike[str] | None = None,
        reach: float | None = None,
        detector: Detector | str | os.PathLike[str] | None = None,
        classes: Iterable[str] | Literal["all"] | None = None,
        min_score: float | None = None,
        nms_iou: float | None = None,
        protocol: Protocol | None = None,
        keep_classes: bool = False,
        precision: Literal["auto", "fp32", "bf16"] = "auto",
        threads: int | None = None,
    ) -> None:
        if not (callable(detector) or isinstance(detector, str | os.PathLike | None)):
            raise OptionError(
                "detector must be a function from an image to boxes, classes, scores, or a path"
            )
        if threads is not None and threads not in range(1, 4097):
            raise OptionError(f"threads is {threads}, but must be from 1 to 4096")
        if precision not in ("auto", "fp32", "bf16"):
            raise OptionError(f"precision is {precision!r}, but must be 'auto', 'fp32' or 'bf16'")
        if protocol not in (None, "whole", "kitti"):
            raise OptionError(f"protocol is {protocol!r}, but must be 'whole' or 'kitti'")
        if find not in (None, "lidar", "cameras", "both"):
            raise OptionError(f"find is {find!r}, but must be 'lidar', 'cameras' or 'both'")
        if find == "lidar" and detector is not None:
            raise OptionError("find='lidar' takes no detector: see find='both'")
        if find == "cameras" and (proposer is not None or reach is not None):
            raise OptionError("find='cameras' takes no proposer or reach: see find='both'")
        self.detector = detector
        self._find = find
        self._proposer = None if proposer is None else os.fspath(proposer)
        self._reach = None if reach is None else float(as_shaped("reach", reach, ()))
        self._takes_all = isinstance(classes, str) and classes == "all"
        self._chosen = [] if classes is None or self._takes_all else as_names("classes", classes)
        self._min_score = None if min_score is None else _as_fraction("min_score", min_score)
        self._nms_iou = None if nms_iou is None else _as_fraction("nms_iou", nms_iou)
        self._protocol = protocol
        self._keep_classes = bool(keep_classes)
        self._source = None if model is None else os.fspath(model)
        self._precision = precision
        self._threads = int(threads or 0)
        self._added: list[str] = []
        self._load()

    @property
    def classes(self) -> list[str]:
        """The classes that it segments. A box's class may differ from these in letter case."""
        return self._models[self._find].classes

    def __call__(
        self, points: ArrayLike | Frame, views: Iterable[View] | View | None = None
    ) -> Found:
        """Segments a frame, which is given as a Frame, or as its points and any views.

        `points` is N x 3 in metres, or N x 4 with intensities from 0 to 1.
        """
        frame = points if isinstance(points, Frame) else None
        cloud = as_points(points.points if isinstance(points, Frame) else points)
        given = as_views(views if views is not None else frame.views if frame else ())
        up = frame.up if frame and views is None else find_up(cloud, given)
        protocol = _core.Protocol[self._protocol or (frame or Frame).protocol]
        find = self._find or self._usual_find(given)
        uses_cameras = find == "cameras" or (find != "lidar" and bool(given))
        boxed = self._with_boxes(given) if uses_cameras else []
        are_labels = uses_cameras and all(view.scores is None or not view.classes for view in boxed)
        model = self._model_for(boxed, find)
        rows = [_view_row(view, model.uses_color) for view in boxed]
        listed, empty, other_classes, is_doubted = model.segment(cloud, rows, up, protocol)
        found = from_core(listed, is_from_labels=are_labels)
        found.other_classes = dict(Counter(other_classes))
        if uses_cameras and not is_doubted:
            self._warn_if_suspect(found, boxed, empty)
        return found

    def _load(self) -> None:
        self._lock = threading.Lock()
        self._models = {self._find: self._open(self._find)}
        self._finder: _core.Detector | None = None
        if not (self.detector is None or callable(self.detector)):
            self._open_finder(self.detector)

    def _usual_find(self, views: list[View]) -> _Find | None:
        """As `frustum infer` chooses. None leaves it to the model."""
        if not views or callable(self.detector) or any(view.boxes is not None for view in views):
            return None
        return "lidar" if all(view.image is None for view in views) else "both"

    def _open_finder(self, name: str | os.PathLike[str] | None) -> _core.Detector:
        with self._lock, _progress.showing():
            self._finder = self._finder or _core.Detector(name, self._precision, self._threads)
            return self._finder

    def _open(self, find: _Find | None) -> _core.Model:
        options = _core.Options()
        if self._source is not None:
            options.set_model(self._source)
        if self._proposer is not None:
            options.set_proposer(self._proposer)
        if find is not None:
            options.find = _core.Find[find]
        if self._reach is not None:
            options.reach = self._reach
        if self._min_score is not None:
            options.min_score = self._min_score
        if self._nms_iou is not None:
            options.nms_iou = self._nms_iou
        options.classes = ["all"] if self._takes_all else self._chosen
        options.more_classes = self._added
        options.corrects_classes = not self._keep_classes
        options.precision = self._precision
        return _core.Model(options, self._threads)

    def _model_for(self, views: list[View], find: _Find | None) -> _core.Model:
        """With classes="all", a new class replaces the models, which other threads may be using."""
        with self._lock:
            if self._takes_all:
                self._add_classes(views)
            if find not in self._models:
                self._models[find] = self._open(find)
            return self._models[find]

    def _add_classes(self, views: list[View]) -> None:
        names = {name.lower(): name for view in views for name in view.classes}
        new = [name for name in names.values() if name not in self._added]
        if unknown := [name for name in new if not self._models[self._find].knows(name)]:
            known = self._added
            self._added = known + unknown
            try:
                self._models = {self._find: self._open(self._find)}
            except Exception:
                self._added = known
                raise

    def _with_boxes(self, views: list[View]) -> list[View]:
        if all(view.boxes is None and view.image is None for view in views):
            raise OptionError(
                "no view has boxes, or an image for the detector: give them to View or Drive, or "
                "give Segmenter find='lidar'"
            )
        return [view if view.boxes is not None else self._detect(view) for view in views]

    def _detect(self, view: View) -> View:
        if view.image is None:
            warn(f"a view {view.name!r} has no boxes and no image, so it shows no object")
            return View(view.camera, [])
        if not callable(self.detector):
            boxed = View(view.camera, image=view.image, name=view.name)
            finder, pixels = self._open_finder(self.detector), np.ascontiguousarray(view.image)
            boxed._take(finder.detect(view.camera._calibration, pixels))
            return boxed
        answer = self.detector(view.image)
        if not isinstance(answer, tuple | list) or len(answer) != 3:
            raise OptionError("detector must return three things: boxes, classes and scores")
        try:
            return View(view.camera, *answer, view.image, name=view.name)
        except OptionError as error:
            raise OptionError(f"in what detector returned, {error}") from None

    def _warn_if_suspect(self, found: Found, views: list[View], empty: int) -> None:
        """`empty` is the number of 2D boxes of the wanted classes that hold no point."""
        is_fitted = bool(found.objects or found.rejected)
        seen = {name.lower() for view in views for name in view.classes}
        for name in self._chosen:
            near = difflib.get_close_matches(name.lower(), seen, 1, 0.85)
            if near and name.lower() not in seen:
                warn(f"classes has {name!r}, but the boxes have {near[0]!r}: is one misspelt?")
        if found.other_classes and not (is_fitted or empty) and not self._chosen:
            warn(
                f"no box is of one of the model's classes ({', '.join(self.classes)}): "
                'see found.other_classes, and classes="all"'
            )
        elif found.objects and not found.point_instances.any():
            warn("no object has a point: do the boxes, the cameras and the points belong together?")
        elif empty and not is_fitted and len(found.point_instances):
            warn(
                "no box holds a point: do the boxes, the cameras and the points belong together, "
                "and is camera_from_lidar the right way round?"
            )

    def __getstate__(self) -> dict[str, Any]:
        native = ("_lock", "_models", "_finder")
        return {key: value for key, value in vars(self).items() if key not in native}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._load()

    def __repr__(self) -> str:
        return f"<Segmenter {self._source or 'road'!r}: {', '.join(self.classes)}>"


def _as_fraction(name: str, value: float) -> float:
    fraction = float(as_shaped(name, value, ()))
    if not 0 <= fraction <= 1:
        raise OptionError(f"{name} is {value}, but must be from 0 to 1")
    return fraction


def _view_row(view: View, with_image: bool) -> _core.ViewRow:
    view._check_lengths()  # The caller may have changed the view since it was made.
    rows = np.full((len(view.classes), 9), np.nan)
    rows[:, :4] = view.boxes
    rows[:, 4] = 1 if view.scores is None else view.scores
    for row in rows if view._upright_boxes else ():
        row[5:] = (view._upright_boxes or {}).get(tuple(row[:4]), np.nan)
    image = view.image if with_image else None
    pixels = None if image is None else np.ascontiguousarray(image)
    return view.camera._calibration, pixels, rows, view.classes, view.tracks or [None] * len(rows)
