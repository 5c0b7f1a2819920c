"""Messages from plain values."""

from __future__ import annotations

from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

from .messages import SECOND


def compose(store: Typestore, type_name: str, values: Any) -> Any:
    """`values` has the members by name, or all of them in their order. Those left out are zero."""
    members = store.fielddefs[type_name][1]
    if not isinstance(values, dict):
        values = dict(zip((name for name, _ in members), values, strict=True))
    make: Any = store.types[type_name]
    return make(
        *(_member(store, node, detail, values.get(name)) for name, (node, detail) in members)
    )


def _member(store: Typestore, node: Nodetype, detail: Any, value: Any) -> Any:
    if node == Nodetype.NAME:
        return compose(store, detail, {} if value is None else value)
    if node == Nodetype.BASE:
        return value if value is not None else "" if detail[0] == "string" else 0
    (inner_node, inner), length = detail
    if value is None:
        value = [0] * length if node == Nodetype.ARRAY else []
    if inner_node == Nodetype.NAME:
        return [compose(store, inner, one) for one in value]
    return np.asarray(value, inner[0])


def header(stamp: int, frame: str) -> dict[str, Any]:
    return {"stamp": divmod(stamp, SECOND), "frame_id": frame}
