"""Print how well the tracks' confidence tells which of them need an edit.

    python3 scripts/measure_confidence.py DRIVE RESULTS [DRIVE RESULTS ...]

A track needs an edit if more than a fifth of its scored boxes are false or not `ready`. The drives'
tracks are ranked together: by their confidence, and for comparison by their mean score.
"""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from measure_accuracy import FRUSTUM


@dataclass
class Track:
    confidence: float = 0
    scores: list[float] = field(default_factory=list)
    are_right: list[bool] = field(default_factory=list)

    def needs_edit(self) -> bool:
        return 5 * self.are_right.count(False) > len(self.are_right)


def read_tracks(drive: Path, results: Path) -> list[Track]:
    with tempfile.TemporaryDirectory() as scratch:
        lines = Path(scratch) / "objects.jsonl"
        command = [str(FRUSTUM), "eval", str(drive), str(results), "--objects", str(lines)]
        subprocess.run(command, check=True, capture_output=True)
        matches = [json.loads(line) for line in lines.read_text().splitlines()]
    verdicts = {(match["scene"], match["instance"]): match["right"] for match in matches}
    tracks: dict[int, Track] = defaultdict(Track)
    for scene in {scene for scene, _ in verdicts}:
        objects = json.loads((results / f"lidar_boxes/{scene}.json").read_text())["objects"]
        for place, one in enumerate(objects, 1):
            if (scene, place) in verdicts:
                track = tracks[one["track"]]
                track.confidence = one.get("confidence", 0)
                track.scores.append(one["score"])
                track.are_right.append(verdicts[scene, place])
    return list(tracks.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DRIVE RESULTS")
    folders = parser.parse_args().folders
    pairs = zip(folders[::2], folders[1::2], strict=True)
    tracks = [track for drive, results in pairs for track in read_tracks(drive, results)]
    unsound = sum(track.needs_edit() for track in tracks)
    expected = sum(1 - track.confidence for track in tracks)
    print(
        f"{unsound} of {len(tracks)} tracks need an edit. Their confidence expects {expected:.0f}"
    )
    rankings = {
        "confidence": sorted(tracks, key=lambda track: track.confidence),
        "score": sorted(tracks, key=lambda track: mean(track.scores)),
    }
    for name, ranked in rankings.items():
        caught = sum(track.needs_edit() for track in ranked[: len(ranked) // 3])
        print(f"The lowest third by {name} holds {caught}, or {caught / max(unsound, 1):.0%}")


if __name__ == "__main__":
    main()
