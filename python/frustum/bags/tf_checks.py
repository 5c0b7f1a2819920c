"""What there is to say about the links of TF, once the rig and the poses have been made of them."""

from __future__ import annotations

from .bag import Bag
from .errors import BagError, Remarks
from .links import Link
from .tf import GIVEN, FrameGraph


def check_links(bag: Bag, graph: FrameGraph, running_since: int, remarks: Remarks) -> None:
    """`running_since` is the bag time from which all sensors were recorded."""
    for link in graph.links:
        if link in graph.used:
            _name_changes(bag, link, running_since, remarks)
        elif link.stamps.topic == GIVEN:
            raise BagError(
                f"{GIVEN} {link.parent} {link.child} has no effect, because that link leads from "
                f"the LiDAR to no other sensor and to no pose. {graph.describe()}"
            )


def _name_changes(bag: Bag, link: Link, running_since: int, remarks: Remarks) -> None:
    name, topic = f"{link.parent} -> {link.child}", link.stamps.topic
    if link.new_parent is not None:
        remarks.warnings.append(
            f"{topic} replaces {name} by a link from {link.new_parent}, which does not lead to "
            f"{link.parent}. So both are used. {GIVEN} states another link"
        )
    elif link.replaced_at is not None:
        change = f"{topic} at {bag.seconds(link.replaced_at):.3f} s replaces {name}"
        if link.replaced_at <= running_since:
            remarks.notes.append(f"{change}, and the new transform is used")
        else:
            remarks.warnings.append(
                f"{change}. As in tf2, the new transform is also used for the time before. If a "
                "sensor was really moved, take one side of the change with --start or --end"
            )
