"""Scans in NumPy's, LAS and text files, and the scale of intensities, against their writers."""

import json
import struct

import numpy as np
import open3d
import pytest
from conftest import results
from other_rig import pcd_bytes, table

RANDOM = np.random.default_rng(1)
XYZ = RANDOM.integers(-9000, 9000, (60, 3)) / 256
LEVEL = np.r_[RANDOM.integers(0, 256, 59), 255]


def las_bytes(minor, point_format, point_bytes, intensities):
    """As the ASPRS specifies it, with one variable-length record before the points."""
    size = 375 if minor == 4 else 227
    header = bytearray(size + 54)
    struct.pack_into("<4s20xBB", header, 0, b"LASF", 1, minor)
    counts = (size, size + 54, 1, point_format, point_bytes, 0 if minor == 4 else len(XYZ))
    struct.pack_into("<HIIBHI", header, 94, *counts)
    struct.pack_into("<6d", header, 131, *[1 / 256] * 3, 10, -20, 0)
    if minor == 4:
        struct.pack_into("<Q", header, 247, len(XYZ))
    rows = np.zeros(len(XYZ), f"3i4,u2,V{point_bytes - 14}")
    rows["f0"], rows["f1"] = (XYZ - [10, -20, 0]) * 256, intensities
    return bytes(header) + rows.tobytes()


@pytest.fixture
def read(run, tmp_path):
    """Each scan of the folder `scans`, as frustum reads it."""
    (tmp_path / "scans").mkdir()
    (tmp_path / "none.json").write_text("[]")

    def read_all(*flags):
        flags = ["--boxes", tmp_path / "none.json", "--export", "pcd", "--no-track", *flags]
        out = run(tmp_path / "scans", "--rig", "beams64", *flags)
        clouds = {p.stem: open3d.t.io.read_point_cloud(str(p)).point for p in out.glob("*/*.pcd")}
        assert len(clouds) == len(list((tmp_path / "scans").iterdir()))
        return {k: np.c_[v.positions.numpy(), v.intensity.numpy()] for k, v in clouds.items()}

    return read_all


def test_numpy_las_and_text_files(read, tmp_path):
    rows = np.c_[XYZ, LEVEL]
    wide = np.c_[rows, np.ones((60, 2))]
    folder = tmp_path / "scans"
    arrays = {
        "single": rows.astype("f4"),
        "big-endian": wide.astype(">f8"),
        "fortran": np.asfortranarray(wide),
        "by-field": rows.T.copy(),
        "organised": rows.reshape(4, 15, 4),
        "fields": table(
            t=XYZ[:, 0], Intensity=LEVEL.astype("u1"), x=XYZ[:, 0], y=XYZ[:, 1], z=XYZ[:, 2]
        ),
    }
    for name, array in arrays.items():
        np.save(folder / name, array)
    (folder / "old.las").write_bytes(las_bytes(2, 1, 28, LEVEL * 257))
    (folder / "new.las").write_bytes(las_bytes(4, 6, 30, LEVEL * 257))
    np.savetxt(folder / "bare.xyz", rows)
    np.savetxt(folder / "comment.xyz", wide, header="x y z intensity ring t")
    np.savetxt(folder / "cloudcompare.asc", rows, header="//X Y Z Intensity\n60", comments="")
    names = '"intensity","Points_m_XYZ:0","Points_m_XYZ:1","Points_m_XYZ:2"'
    np.savetxt(folder / "veloview.csv", np.c_[LEVEL, XYZ], delimiter=",", header=names, comments="")
    indexed = np.c_[np.arange(60), rows]
    np.savetxt(folder / "pandas.csv", indexed, delimiter=",", header=",x,y,z,i", comments="")
    np.savetxt(folder / "unnamed.csv", indexed, delimiter=",", header=",0,1,2,3", comments="")
    names = "TIMESTAMP (ns),REFLECTIVITY1 (%),X1 (m),Y1 (m),Z1 (m)"
    np.savetxt(folder / "ouster.csv", np.c_[LEVEL * 0, LEVEL, XYZ], delimiter=",", header=names)
    lines = [";".join(map(str, row)).replace(".", ",") for row in rows]
    (folder / "german.csv").write_text("\r\n".join(["X (m);Y (m);Z (m);Reflectivity", *lines]))
    for name, cloud in read().items():
        np.testing.assert_allclose(cloud, np.c_[XYZ, LEVEL / 255], atol=1e-6, err_msg=name)


@pytest.mark.parametrize(
    ("values", "scale"),
    [(LEVEL.astype("f4"), 255), (LEVEL.astype("u2"), 255), ((LEVEL * 16).astype("u4"), 4095)],
)
def test_the_scale_is_chosen_once_and_said(values, scale, read, run, tmp_path):
    x, y, z = XYZ.T
    for name, share in (("a", 1), ("b", 1), ("dark", 50)):
        rows = table(x=x, y=y, z=z, intensity=values // share)
        (tmp_path / f"scans/{name}.pcd").write_bytes(pcd_bytes(rows))
    np.testing.assert_allclose(read()["dark"][:, 3], values // 50 / scale, atol=1e-6)
    assert run.done.stderr.count(f"Intensities are divided by {scale};") == 1
    np.testing.assert_allclose(read("--intensity-max", 8000)["a"][:, 3], values / 8000, atol=1e-6)


def test_an_ousters_reflectivity_is_its_intensity(read, run, tmp_path):
    x, y, z = XYZ.T
    counts = LEVEL[::-1].astype("f4") * 9
    rows = table(x=x, y=y, z=z, intensity=counts, reflectivity=LEVEL.astype("u2"), ambient=LEVEL)
    (tmp_path / "scans/a.pcd").write_bytes(pcd_bytes(rows))
    np.testing.assert_allclose(read()["a"][:, 3], LEVEL / 255, atol=1e-6)
    assert "from the field 'reflectivity'" in run.done.stderr
    chosen = read("--intensity-field", "intensity")["a"]
    np.testing.assert_allclose(chosen[:, 3], counts / 4095, atol=1e-6)


def test_files_that_need_a_flag_or_a_conversion(read, run, tmp_path):
    path = tmp_path / "scans/a.xyz"
    np.savetxt(path, np.c_[XYZ, LEVEL, XYZ[:, :2]])
    flags = ["--rig", "beams64", "--boxes", tmp_path / "none.json"]
    run(path, *flags, status=1)
    assert "pass --point-width 6; if not, --intensity-field none" in run.done.stderr
    assert read("--point-width", 6)["a"][-1, 3] == 1
    assert not read("--intensity-field", "none")["a"][:, 3].any()
    (tmp_path / "a.csv").write_text("sep=,\nx,y,z,,\n1,2,3,,\n#N/A,5,6\n")
    run(tmp_path / "a.csv", *flags, status=1)
    assert "a.csv:4: 'x' is '#N/A'" in run.done.stderr
    (tmp_path / "a.laz").write_bytes(las_bytes(2, 0x81, 28, LEVEL))
    run(tmp_path / "a.laz", *flags, status=1)
    assert "pdal translate" in run.done.stderr


def test_a_given_width_wins_over_the_guess_and_the_rig_file(run, plain):
    azimuth = np.linspace(-0.6, 0.6, 4000).repeat(2)
    ranges, heights = np.tile([8, 40], 4000), np.tile([-1.7, 1], 4000)
    rows = np.c_[ranges * np.cos(azimuth), ranges * np.sin(azimuth), heights, ranges / 50]
    rows.astype("f4").tofile(plain / "lidar/000001.bin")
    command = [plain / "lidar/000001.bin", "--boxes", plain / "yolo"]
    run(*command, status=1)
    assert "--point-width 4 if 4 is right" in run.done.stderr
    with (plain / "rig.toml").open("a") as rig:
        rig.write("point_width = 5\n")
    out = run(*command, "--point-width", 4)
    assert (out / "points/000001.label").stat().st_size == 4 * len(rows)
    assert "floats" not in run.done.stderr


def test_coco_boxes_for_images_of_another_size(run, own_scenes, tmp_path):
    def boxes(width, height):
        box = np.array([0.25, 0.5, 0.125, 0.25]) * [width, height, width, height]
        image = {"id": 1, "file_name": "000001.png", "width": width, "height": height}
        entry = {"image_id": 1, "category_id": 3, "bbox": box.tolist()}
        (tmp_path / "b.json").write_text(json.dumps({"images": [image], "annotations": [entry]}))
        return [own_scenes / "velodyne/000001.bin", "--boxes", tmp_path / "b.json"]

    expected = results(run(*boxes(1242, 375)))
    assert results(run(*boxes(2484, 750))) == expected
    assert "2484 x 750 pixels, and are scaled" in run.done.stderr
    run(*boxes(512, 512), status=1)
    assert "512 x 512 pixels, but that of 000001 has 1242 x 375" in run.done.stderr
    assert results(run(*boxes(512, 512), "--stretch-boxes")) == expected
