"""What a ROS 2 bag's metadata.yaml lists. It only shows what is lost: the files say the rest."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

METADATA = "metadata.yaml"


@dataclass(frozen=True)
class Listing:
    path: Path
    files: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """Of the messages, by topic."""


def read_listing(path: Path) -> Listing:
    """A damaged file lists nothing."""
    try:
        stated = YAML(typ="safe").load(path.read_bytes())["rosbag2_bagfile_information"]
        counts: Counter[str] = Counter()
        for topic in stated.get("topics_with_message_count") or []:
            counts[str(topic["topic_metadata"]["name"])] += int(topic["message_count"])
        return Listing(path, [PurePath(one).name for one in stated["relative_file_paths"]], counts)
    except (YAMLError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return Listing(path)
