"""Reports that pass between frustum's programs, as lines of JSON: see src/io/relay.hpp."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

VARIABLE = "FRUSTUM_RELAY"


def is_relayed() -> bool:
    return os.environ.get(VARIABLE) == "1"


def send(**report: str | int) -> None:
    line = json.dumps(report, ensure_ascii=False).encode(errors="replace").decode()
    print(line, file=sys.stderr, flush=True)


def parse(line: str) -> dict[str, Any]:
    """A line that is no report counts as a note."""
    try:
        report = json.loads(line)
    except ValueError:
        report = None
    return report if isinstance(report, dict) else {"note": line.rstrip("\n")}
