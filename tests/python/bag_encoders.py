"""What a video encoder and a Velodyne VLP-16 would send."""

import struct
from fractions import Fraction

import av
import numpy as np
from bag_recordings import SECOND, Entry, compressed

from frustum.bags.composing import header
from frustum.bags.messages import FFMPEG_VIDEO, FOXGLOVE_VIDEO, VELODYNE

COLUMNS = 1800
"""Of a VLP-16's turn at 10 Hz."""
_COLUMNS_IN_PACKET = 24
_BLOCK = np.dtype([("flag", "<u2"), ("azimuth", "<u2"), ("echoes", "<u2,u1", 32)])
_STRONGEST, _VLP_16 = 0x37, 0x22


def video_packets(pictures, codec="h264", key_every=5, b_frames=0):
    """In the order of decoding, each with the number of its picture."""
    encoder = av.CodecContext.create({"h264": "libx264", "h265": "libx265"}[codec], "w")
    encoder.height, encoder.width = pictures[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 30), 1
    settings = f"keyint={key_every}:bframes={b_frames}:b-adapt=0:scenecut=0:qp=10"
    quiet = ":log-level=none:pools=none" if codec == "h265" else ""
    encoder.options = {f"x{codec[1:]}-params": settings + quiet}
    frames = [av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in pictures]
    for number, frame in enumerate(frames):
        frame.pts = number
    return [(one.pts, bytes(one)) for frame in [*frames, None] for one in encoder.encode(frame)]


def video(topic, stamp, frame, content, codec="h264", kind="foxglove"):
    if kind == "compressed":
        return compressed(topic, stamp, frame, content, codec)
    if kind == "foxglove":
        values = {"timestamp": divmod(stamp, SECOND), "frame_id": frame, "format": codec}
    else:
        encoder = {"h264": "libx264", "h265": "hevc_nvenc"}[codec]
        values = {"header": header(stamp, frame), "encoding": encoder}
    name = FOXGLOVE_VIDEO if kind == "foxglove" else FFMPEG_VIDEO
    return Entry(topic, name, stamp + SECOND // 50, values | {"data": np.frombuffer(content, "u1")})


def velodyne_scan(topic, stamp, frame, positions, seconds=0.1, model=_VLP_16):
    """Each point goes to the nearest beam. The turn starts at `stamp`, and takes `seconds`."""
    x, y, z = positions.T
    ranges = np.linalg.norm(positions, axis=1)
    rings = np.rint((np.degrees(np.arcsin(z / ranges)) + 15) / 2).astype(int)
    lasers = np.where(rings < 8, 2 * rings, 2 * rings - 15)
    # It turns clockwise, and goes on turning while its lasers fire one after the other.
    columns = np.rint(np.arctan2(-y, x) / (2 * np.pi) * COLUMNS - lasers / 24).astype(int)
    steps = np.zeros((COLUMNS, 16))
    steps[columns % COLUMNS, lasers] = np.where(ranges < 130, np.rint(ranges / 0.002), 0)
    blocks = np.zeros(COLUMNS // 2, _BLOCK)
    blocks["flag"], blocks["azimuth"] = 0xEEFF, np.arange(0, 36000, 2 * 36000 // COLUMNS)
    blocks["echoes"]["f0"], blocks["echoes"]["f1"] = steps.reshape(-1, 32), 60
    packets, parts = [], np.split(blocks, COLUMNS // _COLUMNS_IN_PACKET)
    for number, part in enumerate(parts):
        time = stamp + round(seconds * SECOND * number / len(parts))
        tail = struct.pack("<I2B", time // 1000 % 3_600_000_000, _STRONGEST, model)
        packets.append((divmod(time, SECOND), np.frombuffer(part.tobytes() + tail, "u1")))
    values = {"header": header(stamp, frame), "packets": packets}
    return Entry(topic, VELODYNE, stamp + SECOND // 10, values)
