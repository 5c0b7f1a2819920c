"""Rewrites KITTI-style scenes as another rig would have recorded them, with OpenCV as the lens."""

from dataclasses import dataclass, field

import cv2
import numpy as np

# x right, y up, z backward.
TURNED = np.array([[0.0, -1, 0], [0, 0, 1], [-1, 0, 0]])
BARREL = [-0.22, 0.07, 0.001, -0.0015, -0.008]
YOLO_NUMBERS = {"Car": 0, "Pedestrian": 1, "Cyclist": 2}
PCD_TYPES = {"f": "F", "u": "U", "i": "I"}
PLY_TYPES = {"f4": "float", "f8": "double", "u1": "uchar", "u2": "ushort", "i4": "int"}


def table(**columns):
    rows = np.zeros(len(columns["x"]), [(name, value.dtype) for name, value in columns.items()])
    for name, value in columns.items():
        rows[name] = value
    return rows


def text_of(rows):
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows.tolist()).encode()


def pcd_bytes(rows, encoding="binary", height=1):
    kinds = [rows.dtype[name] for name in rows.dtype.names]
    header = (
        f"# .PCD v0.7\nVERSION 0.7\nFIELDS {' '.join(rows.dtype.names)}\n"
        f"SIZE {' '.join(str(kind.itemsize) for kind in kinds)}\n"
        f"TYPE {' '.join(PCD_TYPES[kind.kind] for kind in kinds)}\n"
        f"COUNT {' '.join('1' for _ in kinds)}\nWIDTH {len(rows) // height}\nHEIGHT {height}\n"
        f"VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(rows)}\nDATA {encoding}\n"
    ).encode()
    if encoding != "binary_compressed":
        return header + (text_of(rows) if encoding == "ascii" else rows.tobytes())
    plain = b"".join(rows[name].tobytes() for name in rows.dtype.names)
    runs = [plain[i : i + 32] for i in range(0, len(plain), 32)]  # LZF's literal runs.
    packed = b"".join(bytes([len(run) - 1]) + run for run in runs)
    return header + np.array([len(packed), len(plain)], "<u4").tobytes() + packed


def ply_bytes(rows, encoding="binary_little_endian"):
    header = f"ply\nformat {encoding} 1.0\ncomment made by a test\nelement vertex {len(rows)}\n"
    for name in rows.dtype.names:
        header += f"property {PLY_TYPES[rows.dtype[name].str[1:]]} {name}\n"
    header += "element face 0\nproperty list uchar int vertex_indices\nend_header\n"
    if encoding == "ascii":
        return header.encode() + text_of(rows)
    return header.encode() + (rows.byteswap() if "big" in encoding else rows).tobytes()


def read_kitti_camera(path):
    """K, and the 4x4 from the LiDAR to the colour camera itself."""
    entries = {
        line.split(":")[0]: np.array(line.split()[1:], float)
        for line in path.read_text().splitlines()
        if line
    }
    projection = entries["P2"].reshape(3, 4)
    rectified = np.eye(4)
    rectified[:3] = entries["R0_rect"].reshape(3, 3) @ entries["Tr_velo_to_cam"].reshape(3, 4)
    camera = rectified.copy()
    camera[:3, 3] += np.linalg.solve(projection[:, :3], projection[:, 3])
    return projection[:, :3], camera, rectified


def kitti_objects(path):
    """The class, 2D box and seven 3D numbers of each line."""
    rows = [line.split() for line in path.read_text().splitlines()]
    return [(row[0], np.array(row[4:8], float), np.array(row[8:15], float)) for row in rows]


def lidar_pose(numbers, rectified_from_lidar):
    """A KITTI box's centre and forward direction in the LiDAR frame."""
    height, _, _, x, y, z, heading = numbers
    inverse = np.linalg.inv(rectified_from_lidar)
    forward = inverse[:3, :3] @ [np.cos(heading), 0, -np.sin(heading)]
    return (inverse @ [x, y - height / 2, z, 1])[:3], forward


@dataclass
class OtherRig:
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))  # From KITTI's LiDAR frame.
    distortion: list = field(default_factory=list)
    fisheye: bool = False
    tilt: tuple = (0, 0, 0)  # The camera's turn, as a rotation vector in degrees.

    def distort(self, pixels, matrix):
        """Where this camera draws what KITTI's has at `pixels`."""
        rays = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(matrix).T
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        drawn, _ = project(rays[None], np.radians(self.tilt), np.zeros(3), matrix, self.numbers())
        return drawn.reshape(-1, 2)

    def numbers(self):
        return np.array(self.distortion or [0, 0, 0, 0], float)

    def turn(self):
        return cv2.Rodrigues(np.radians(self.tilt))[0]

    def redraw(self, image, matrix):
        height, width = image.shape[:2]
        grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).reshape(-1, 1, 2)
        undo = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        source = undo(grid.astype(float), matrix, self.numbers(), R=self.turn().T, P=matrix)
        return cv2.remap(
            image, source.reshape(height, width, 2).astype("f4"), None, cv2.INTER_LINEAR
        )

    def redraw_box(self, box, matrix, size):
        left, top, right, bottom = box
        middle = [(left + right) / 2, (top + bottom) / 2]
        # A rounded object touches its box near the middles of the sides.
        touches = [[left, middle[1]], [right, middle[1]], [middle[0], top], [middle[0], bottom]]
        drawn = self.distort(np.array(touches), matrix)
        return np.r_[drawn.min(0), drawn.max(0)].clip(0, [*size, *size])

    def camera_from_lidar(self, kitti_camera):
        moved = kitti_camera.copy()
        moved[:3] = self.turn() @ moved[:3]
        moved[:3, :3] = moved[:3, :3] @ self.axes.T
        return moved

    def write(self, source, stems, out):
        """Returns, for each scene, which points of the new scan are those of the old one."""
        for name in ("lidar", "images", "yolo"):
            (out / name).mkdir(parents=True, exist_ok=True)
        (out / "yolo/classes.txt").write_text("\n".join(YOLO_NUMBERS) + "\n")
        matrix, camera, _ = read_kitti_camera(source / f"calib/{stems[0]}.txt")
        kept = {}
        for stem in stems:
            image = cv2.imread(str(next(source.glob(f"image_2/{stem}.*"))))
            size = image.shape[1::-1]
            cv2.imwrite(str(out / f"images/{stem}.png"), self.redraw(image, matrix))
            kept[stem] = self.write_scan(source / f"velodyne/{stem}.bin", out / f"lidar/{stem}.pcd")
            lines = []
            for name, box, _ in kitti_objects(source / f"label_2/{stem}.txt"):
                if name in YOLO_NUMBERS:
                    low, high = self.redraw_box(box, matrix, size).reshape(2, 2) / size
                    numbers = [*(low + high) / 2, *(high - low)]
                    lines.append(f"{YOLO_NUMBERS[name]} " + " ".join(f"{n:.9f}" for n in numbers))
            (out / f"yolo/{stem}.txt").write_text("\n".join(lines))
        (out / "camera.yaml").write_text(self.camera_info(matrix, size))
        (out / "rig.toml").write_text(
            'version = 2\n[camera]\ncalibration = "camera.yaml"\n'
            f"camera_from_lidar = {self.camera_from_lidar(camera).tolist()}\n"
            f"[lidar]\nleft_handed = {str(np.linalg.det(self.axes) < 0).lower()}\n"
        )
        return kept

    def write_scan(self, source, path):
        scan = np.fromfile(source, "f4").reshape(-1, 4)
        rows = np.full((len(scan) // 8 * 9 + 9, 4), np.nan, "f4")
        kept = np.flatnonzero(np.arange(len(rows)) % 9 != 4)[: len(scan)]
        rows[kept] = np.c_[scan[:, :3] @ self.axes.T, scan[:, 3]]
        intensity = np.nan_to_num(rows[:, 3] * 255).round().astype("u1")
        points = table(x=rows[:, 0], y=rows[:, 1], z=rows[:, 2], intensity=intensity)
        path.write_bytes(pcd_bytes(points, "binary_compressed", height=9))
        return kept

    def camera_info(self, matrix, size):
        numbers = self.numbers().tolist()
        return (
            f"image_width: {size[0]}\nimage_height: {size[1]}\ncamera_name: front\n"
            f"camera_matrix:\n  rows: 3\n  cols: 3\n  data: {matrix.ravel().tolist()}\n"
            f"distortion_model: {'equidistant' if self.fisheye else 'plumb_bob'}\n"
            f"distortion_coefficients:\n  rows: 1\n  cols: {len(numbers)}\n  data: {numbers}\n"
        )
