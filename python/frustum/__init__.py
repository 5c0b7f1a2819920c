"""Labels LiDAR points with their objects, fits 3D boxes, and tracks the objects over time.

>>> results = frustum.label("recording.bag", out="results")
>>> found = frustum.Segmenter()(points)
"""

from frustum import _core
from frustum.camera import Camera
from frustum.drive import Drive, DriveFrame
from frustum.errors import Error, InputError, InputWarning, OptionError
from frustum.frame import Frame, View
from frustum.labelling import Recordings, label
from frustum.objects import Found, Object, Sighting
from frustum.pictures import picture
from frustum.results import Results, write
from frustum.segmenter import Detector, Segmenter
from frustum.tracking import Tracked, Tracker, track

__version__ = _core.version

__all__ = [
    "Camera",
    "Detector",
    "Drive",
    "DriveFrame",
    "Error",
    "Found",
    "Frame",
    "InputError",
    "InputWarning",
    "Object",
    "OptionError",
    "Recordings",
    "Results",
    "Segmenter",
    "Sighting",
    "Tracked",
    "Tracker",
    "View",
    "label",
    "picture",
    "track",
    "write",
]
