"""Labels LiDAR points with their objects, fits 3D boxes, and tracks the objects over time.

>>> camera = frustum.Camera(camera_matrix, camera_from_lidar, size=(width, height))
>>> view = frustum.View(camera, boxes=xyxy, classes=["car"])
>>> found = frustum.Segmenter()(points, [view])
"""

from frustum import _core
from frustum.camera import Camera
from frustum.drive import Drive, DriveFrame
from frustum.errors import Error, InputError, InputWarning, OptionError
from frustum.frame import Frame, View
from frustum.objects import Found, Object, Sighting
from frustum.pictures import picture
from frustum.results import Results
from frustum.segmenter import Detector, Segmenter
from frustum.tracking import Tracked, track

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
    "Results",
    "Segmenter",
    "Sighting",
    "Tracked",
    "View",
    "picture",
    "track",
]
