"""Reads the values in a Rerun recording, which Rerun's own SDK does only through a server."""

import struct
from collections import defaultdict

import numpy as np

RECORDING, BLUEPRINT = 1, 2
END_MESSAGE, ARROW_MESSAGE, ACTIVATION_MESSAGE = 0, 2, 3


def varint(data, at):
    value = shift = 0
    while data[at] >= 128:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(message):
    """Of a Protobuf message that has only whole numbers, strings and messages."""
    found, at = {}, 0
    while at < len(message):
        key, at = varint(message, at)
        value, at = varint(message, at)
        if key & 7 == 2:
            value, at = message[at : at + value], at + value
        found[key >> 3] = value
    return found


def messages(data):
    at = 0
    while at < len(data):
        if data[at : at + 4] == b"RRF2":  # A stream's header, or its footer.
            at += 12
            continue
        kind, size = struct.unpack_from("<QQ", data, at)
        yield kind, data[at + 16 : at + 16 + size]
        at += 16 + size
        if kind == END_MESSAGE:
            at = data.index(b"RRF2FOOT", at) + 12


class Recording:
    def __init__(self, data):
        import pyarrow as pa  # Installed with the viewer.

        self.stores = defaultdict(set)  # The recording and application ids of each kind of store.
        self.rows = defaultdict(list)  # For each entity, its (scene, components) in order.
        self.views = []
        self.has_active_layout = False
        for kind, message in messages(data):
            self.has_active_layout |= kind == ACTIVATION_MESSAGE
            if kind != ARROW_MESSAGE:
                continue
            chunk = fields(message)
            store = fields(chunk[1])
            self.stores[store[1]].add((store[2].decode(), fields(store[3])[1].decode()))
            payload = pa.decompress(chunk[5], chunk[3], "lz4_raw") if chunk[2] == 2 else chunk[5]
            table = pa.ipc.open_stream(payload).read_all()
            table.validate(full=True)
            entity = table.schema.metadata[b"rerun:entity_path"].decode().strip("/")
            for row in table.select([n for n in table.column_names if n != "log_time"]).to_pylist():
                values = {key.split(":")[-1]: one for key, one in row.items() if one is not None}
                if store[1] == RECORDING:
                    self.rows[entity].append((row.get("scene"), values))
                elif "class_identifier" in values:
                    self.views += values["display_name"]

    def scenes(self, entity):
        return sorted(
            {scene for scene, values in self.rows[entity] if "is_recursive" not in values}
        )

    def get(self, entity, component, scene=0):
        rows = [values for at, values in self.rows[entity] if at == scene and component in values]
        return rows[-1][component]

    def array(self, entity, component, scene=0):
        return np.array(self.get(entity, component, scene))

    def status(self, scene=0):
        return self.get("status", "text", scene)[0]

    def log(self, level):
        return [values["text"][0] for _, values in self.rows["log"] if values["level"] == [level]]
