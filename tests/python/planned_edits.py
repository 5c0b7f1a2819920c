"""The edits that a reviewer who knows the labels would make. Each key of one counts as an edit."""

from collections import Counter
from itertools import combinations

import numpy as np
from drives import read_poses, volume_iou
from reviews import axes_of, boxes_by_track, frames_of, in_box_frame

KINDS = dict.fromkeys(["Car", "Van", "Truck", "Bus"], "vehicle")
KINDS |= dict.fromkeys(["Cyclist", "Motorcycle", "Bicycle"], "two-wheeler")
KINDS |= {"Pedestrian": "person", "Cone": "cone"}


def is_right(label, one):
    kind = KINDS.get(label["class"])
    is_backwards = kind in ("vehicle", "two-wheeler") and np.cos(label["yaw"] - one["yaw"]) < 0
    return (
        kind in (None, KINDS.get(one["class"]))
        and not is_backwards
        and volume_iou(label, one) >= (0.7 if kind == "vehicle" else 0.5)
    )


def edited(one, edit):
    """Roughly, since a resize is taken to keep the centre. `move` is where the centre ends up."""
    center = one["center"] + axes_of(one) @ edit.get("move", [0, 0, 0])
    return one | edit | {"center": center, "yaw": one["yaw"] + np.pi * edit.get("flip", 0)}


def extended(boxes, poses):
    """A box in every frame, at the place in the world that the nearest frame has."""
    moved = {}
    for stem, pose in poses.items():
        nearest = min(boxes, key=lambda other: abs(int(other) - int(stem)))
        one, step = boxes[nearest], np.linalg.inv(pose) @ poses[nearest]
        yaw = one["yaw"] + np.arctan2(step[1, 0], step[0, 0])
        moved[stem] = one | {"center": step[:3] @ [*one["center"], 1], "yaw": yaw}
    return moved


def object_under(boxes, labels):
    """The track of the labels that a track's boxes mostly lie on, or None."""
    votes = Counter()
    for stem, one in boxes.items():
        offsets = {
            label["track"]: np.linalg.norm(in_box_frame(one["center"], label) / label["size"])
            for label in labels[stem]
        }
        nearest = min(offsets, key=offsets.get)
        votes[nearest if offsets[nearest] < 1 else None] += 1
    return votes.most_common(1)[0][0]


def paired(boxes, labels, track):
    return [(x, one) for stem, one in boxes.items() for x in labels[stem] if x["track"] == track]


def choices_for(pairs, start, is_kept):
    """Each way to edit a track, with the ids of the labels and the boxes that it puts right."""
    if not pairs:
        return
    first = pairs[0][0]
    changes = {"class": first["class"], "size": first["size"], "flip": True}
    changes["move"] = np.median([in_box_frame(label["center"], one) for label, one in pairs], 0)
    for count in range(len(changes) + 1):
        for names in combinations(changes, count):
            edit = start | {name: changes[name] for name in names}
            if "size" in edit and "move" not in edit:
                continue  # The page would not keep the centre.
            right = {
                id(x) for pair in pairs if is_right(pair[0], edited(pair[1], edit)) for x in pair
            }
            yield edit or ({} if is_kept else {"keep": True}), right


def plan_edits(drive, out, rows, most):
    """Those that put the most right. `rows` are from `frustum eval --objects`."""
    every, poses = frames_of(drive, "labels"), read_poses(drive)
    labels = {stem: [] for stem in every}
    for row in rows:
        if row["label"]:
            labels[row["scene"]].append(every[row["scene"]][row["label"] - 1])
    false = {(row["scene"], row["instance"]) for row in rows if not row["label"]}
    counted = {id(label) for own in labels.values() for label in own}
    tracks = {status: boxes_by_track(out, status) for status in ("kept", "weak")}
    choices, settled = [], set()
    for status, by_track in tracks.items():
        for track, boxes in by_track.items():
            under = object_under(boxes, every)
            ways = [({}, paired(boxes, labels, under))]
            if all(np.linalg.norm(one.get("velocity", 0)) <= 1 for one in boxes.values()):
                ways.append(({"extend": True}, paired(extended(boxes, poses), labels, under)))
            wrong = {id(one) for stem, one in boxes.items() if (stem, one["instance"]) in false}
            for start, pairs in ways:
                for edit, right in choices_for(pairs, start, status == "kept"):
                    choices.append((track, edit, right & (counted | wrong)))
            choices.append((track, {"delete": True}, wrong))
    right_now = {track: right for track, edit, right in choices if not edit}
    settled.update(*right_now.values())

    def worth(choice):
        """A track gets only one turn, so a dearer edit that does more for it comes first."""
        track, edit, right = choice
        return len(right - settled) - len(right_now.get(track, set()) - right) - len(edit) / 2

    while choices := [x for x in choices if 0 < len(x[1]) <= most and worth(x) > 0]:
        track, edit, right = max(choices, key=worth)
        yield {"track": track, **edit}
        settled |= right
        most -= len(edit)
        choices = [choice for choice in choices if choice[0] != track]
