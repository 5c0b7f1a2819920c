"""Which topics an import takes, and the rig file that it makes of TF and CameraInfo."""

import copy

import cv2
import numpy as np
import pytest
from bag_drives import (
    BASE_FROM_BODY,
    BASE_FROM_LIDAR,
    BODY_FROM_OPTICAL,
    CAMERA_FROM_LIDAR,
    IMAGES,
    INFOS,
    MATRIX,
    SIZE,
    changed,
    on,
    recording,
    without,
)
from bag_recordings import at, link, placed, pose_values

BARREL = np.array([-0.2, 0.05, 0.001, -0.002, 0.01])
RECTIFIED = np.array([[50.0, 0, 32, 0], [0, 50, 24, 0], [0, 0, 1, 0]])


def copied(entries, topic, name, frame=None, **values):
    return changed(copy.deepcopy(on(entries, topic)), topic, frame, name, **values)


def assert_transform(keys, expected=CAMERA_FROM_LIDAR):
    np.testing.assert_allclose(keys["camera_from_lidar"], expected, atol=1e-8)


def transform_flag(parent, child, pose):
    return ["--transform", parent, child, *(f"{one:e}" for one in np.r_[pose_values(pose)])]


def test_a_bag_with_no_lidar_is_refused(bags):
    bags.refuses(without(recording(2), "/points"), says="has no LiDAR scans")


def test_a_bag_with_no_usable_camera_gives_a_drive_of_scans(bags):
    entries = recording(2)
    drives = [bags.imports(without(entries, IMAGES))]
    blank = changed(entries, INFOS, k=np.zeros(9), p=np.zeros(12))
    for bag, cause in (without(entries, INFOS), "no CameraInfo goes"), (blank, "is not calibrated"):
        drives.append(bags.imports(bag, warns="has no camera that can be used"))
        assert cause in drives[-1].said.stderr
    for drive in drives:
        assert len([*drive.path.glob("lidar/*")]) == 2
        assert not (drive.path / "images").exists()


def test_a_camera_with_several_topics_is_taken_once(bags):
    entries = recording(2)
    entries += copied(entries, IMAGES, "/camera/front/debug")
    entries += copied(entries, IMAGES, "/camera/front/image_mono", encoding="mono8")
    entries += copied(entries, IMAGES, "/camera/depth/image_raw", encoding="16UC1")
    drive = bags.imports(entries)
    assert "/camera/depth/image_raw is left out" in drive.said.stderr
    assert list(drive.rig["cameras"]) == ["front"]
    assert f"{IMAGES} is taken in place of /camera/front/debug" in drive.said.stderr
    entries = changed(without(entries, "/camera/front/image_mono"), IMAGES, name="/camera/front/a")
    bags.refuses(entries, says=["--camera", "\n  /camera/front/a\n  /camera/front/debug"])
    assert bags.imports(entries, "--camera", "mine=/camera/front/a").reds("mine") == {0: 0, 1: 3}


def test_cameras_get_names_from_their_topics(bags):
    entries = recording(1)
    for space in ("/sensing/camera/rear_left", "/cam0", "/camera/color", "/sensors/cam0"):
        entries += copied(entries, IMAGES, f"{space}/image_rect_color")
        entries += copied(entries, INFOS, f"{space}/camera_info")
    names = ["cam0_image_rect_color", "camera", "front", "rear_left"]
    assert list(bags.imports(entries).rig["cameras"]) == [*names, f"sensors_{names[0]}"]
    bags.refuses(entries, "--images", "back=raw", says=["names the camera back", "rear_left: /"])
    twice = ["--camera", f"a={IMAGES}", "--camera", "a=/cam0/image_rect_color"]
    bags.refuses(entries, *twice, says="two cameras have the same name")


def test_camera_info_is_found_by_its_frame_or_by_a_flag(bags):
    entries = changed(recording(1), INFOS, name="/one")
    assert bags.imports(entries).camera["focal_length"] == [60, 62]
    entries += copied(entries, "/one", "/two", k=RECTIFIED[:, :3].ravel())
    said = bags.imports(entries, warns="has no camera that can be used").said.stderr
    assert "--camera-info" in said
    assert "\n  /one\n  /two" in said
    assert bags.imports(entries, "--camera-info", "front=/two").camera["focal_length"] == [50, 50]


def test_a_camera_never_gets_the_camera_info_of_its_stereo_partner(bags):
    entries = recording(1)
    entries += copied(entries, IMAGES, "/camera/right/image_raw")
    bags.imports(entries, warns="/camera/right/image_raw is left out: no CameraInfo")


def test_a_missing_transform_lists_the_frames_and_a_flag_adds_it(bags):
    entries = recording(2)
    del entries[1]
    frames = "  front_link\n    front_optical\n  odom\n    base_link (moves)\n      lidar"
    bags.refuses(entries, says=["--transform lidar front_optical X Y Z", frames])
    for flag in (
        transform_flag("base_link", "front_link", BASE_FROM_BODY),
        transform_flag("lidar", "front_optical", np.linalg.inv(CAMERA_FROM_LIDAR)),
    ):
        found = bags.imports(entries, *flag).camera["camera_from_lidar"]
        np.testing.assert_allclose(found, CAMERA_FROM_LIDAR, atol=1e-5)
    blind = changed(changed(entries, IMAGES, ""), INFOS, "")
    bags.refuses(blind, says="--camera-from-lidar front=FILE")


def test_conflicting_transforms_need_a_flag(bags):
    entries = [*recording(2), link("/old/tf_static", at(0), "base_link", "lidar", np.eye(4))]
    bags.refuses(entries, says=["conflicting transforms base_link -> lidar", "--transform", "--tf"])
    assert_transform(bags.imports(entries, "--tf", "/tf_static", "--tf", "/tf").camera)
    drive = bags.imports(entries, *transform_flag("base_link", "lidar", np.eye(4)))
    assert_transform(drive.camera, np.linalg.inv(BASE_FROM_BODY @ BODY_FROM_OPTICAL))


def test_a_mount_on_tf_must_stand_still(bags):
    def panned(degrees):
        mounts = [BASE_FROM_BODY @ placed(yaw=degrees * k) for k in range(4)]
        links = [link("/tf", at(k / 10), "base_link", "front_link", mounts[k]) for k in range(4)]
        return [entry for k, entry in enumerate(recording(3)) if k != 1] + links

    assert_transform(bags.imports(panned(0)).camera)
    bags.refuses(panned(1), says="base_link -> front_link moves, so the transform changes by")
    bags.refuses(changed(recording(), "/points", "odom"), says="odom -> base_link moves")


def test_a_frame_with_two_parents_that_disagree_is_refused(bags):
    entries = [*recording(2), link("/b/tf_static", at(0), "lidar", "front_link", np.eye(4))]
    bags.refuses(entries, says=["front_link the parents base_link and lidar", "--transform"])
    entries[-1] = link(
        "/b/tf_static",
        at(0),
        "lidar",
        "front_link",
        np.linalg.inv(BASE_FROM_LIDAR) @ BASE_FROM_BODY,
    )
    assert_transform(bags.imports(entries).camera)


NOMINAL = placed((1.5, 0, 1.5))


@pytest.mark.parametrize("parent", ["base_link", "lidar"])
def test_a_later_static_transform_replaces_an_earlier_one(bags, parent):
    assert_transform(
        bags.imports(
            [link("/tf_static", at(-0.05), parent, "front_link", NOMINAL), *recording()]
        ).camera
    )


def test_a_static_transform_that_changes_midway_is_named(bags):
    entries = [*recording(), link("/tf_static", at(0.35), "base_link", "front_link", NOMINAL)]
    later = np.linalg.inv(NOMINAL @ BODY_FROM_OPTICAL) @ BASE_FROM_LIDAR
    drive = bags.imports(entries, warns="/tf_static at 0.350 s replaces base_link -> front_link")
    assert_transform(drive.camera, later)
    assert_transform(bags.imports(entries, "--start", 0.35).camera, later)
    assert_transform(bags.imports(entries, "--end", 0.35).camera)


def test_static_changes_that_concern_no_sensor_draw_no_warning(bags):
    entries = recording()
    entries += [link("/tf_static", at(k / 5), "base_link", "arm", placed(yaw=k)) for k in range(3)]
    entries.append(link("/tf_static", at(0.3), "base_link", "lidar", BASE_FROM_LIDAR))
    same = np.linalg.inv(BASE_FROM_LIDAR) @ BASE_FROM_BODY
    entries.append(link("/tf_static", at(0.4), "lidar", "front_link", same))
    assert_transform(bags.imports(entries).camera)


def test_a_link_to_a_former_parent_serves_where_nothing_else_leads(bags):
    entries = [*recording(2), link("/tf_static", at(0.01), "map", "lidar", np.eye(4))]
    assert_transform(bags.imports(entries, warns="does not lead to base_link").camera)


def test_a_mount_in_millimetres_is_refused(bags):
    entries = recording(1)
    entries[1] = link("/tf_static", at(0), "base_link", "front_link", placed((1500, 0, 0)))
    bags.refuses(entries, says=["front_optical 1500 m from", "must be in metres"])


def test_of_two_stated_frames_the_optical_one_is_taken(bags):
    entries = changed(recording(1), IMAGES, "base_link")
    assert_transform(bags.imports(entries).camera)


def test_a_body_frame_becomes_optical(bags):
    entries = changed(changed(recording(1), IMAGES, "front_link"), INFOS, "front_link")
    assert_transform(bags.imports(entries).camera)
    del entries[2]
    drive = bags.imports(entries)
    assert_transform(drive.camera)
    assert "--camera-axes front=optical overrules" in drive.said.stderr
    assert_transform(bags.imports(entries, "--camera-axes", "body").camera)
    drive = bags.imports(entries, "--camera-axes", "front=optical")
    assert_transform(drive.camera, BODY_FROM_OPTICAL @ CAMERA_FROM_LIDAR)
    entries[1] = link("/tf_static", at(0), "base_link", "front_link", placed(roll=180))
    bags.refuses(entries, says=["is not upright", "--camera-axes front=optical", "--up"])


def test_a_tilted_lidar_gets_its_up_from_the_vehicle(bags):
    entries = recording(1)
    entries[0] = link("/tf_static", at(0), "base_link", "lidar", placed(pitch=30))
    assert bags.imports(entries).rig["lidar"]["up"] == pytest.approx([-0.5, 0, 0.75**0.5])
    entries[0] = link("/tf_static", at(0), "base_link", "lidar", placed(roll=-90))
    assert bags.imports(entries, "--up", "-y").rig["lidar"]["up"] == [0, -1, 0]


def test_raw_images_use_k_and_d_and_rectified_ones_p(bags):
    entries = changed(recording(1), INFOS, d=BARREL, p=RECTIFIED.ravel())
    raw = bags.imports(entries).camera
    assert (raw["lens"], raw["distortion"], raw["focal_length"]) == ("pinhole", [*BARREL], [60, 62])
    changed(entries, IMAGES, name="/camera/front/image")
    assert bags.imports(entries, warns="--images front=rectified").camera == raw
    flat = bags.imports(entries, "--images", "rectified").camera
    assert (flat.get("distortion"), flat["focal_length"]) == (None, [50, 50])
    changed(entries, "/camera/front/image", name="/camera/front/image_rect_color")
    assert bags.imports(entries).camera == flat


def test_rectified_images_that_are_called_raw_are_noticed(bags):
    uncropped = np.array([60, 0, 38, 0, 60, 30, 0, 0, 1])
    entries = changed(recording(1), INFOS, d=BARREL, k=uncropped, p=RECTIFIED.ravel())
    assert bags.imports(entries).camera["focal_length"] == [50, 50]
    assert bags.imports(entries, "--images", "raw").camera["focal_length"] == [60, 60]
    changed(entries, INFOS, k=[60, 0, 38, 0, 60, 24, 0, 0, 1])
    bags.imports(entries, warns="their size suits the rectified camera better")


def test_lens_models(bags):
    def lens(model, coefficients):
        return changed(recording(1), INFOS, distortion_model=model, d=coefficients)

    assert bags.imports(lens("equidistant", [0] * 5)).camera["lens"] == "fisheye"
    assert len(bags.imports(lens("rational_polynomial", [0.1] * 8)).camera["distortion"]) == 8
    for model, coefficients in [("omni", [1] * 5), ("", [0.1] * 4), ("equidistant", [0.1] * 5)]:
        bags.refuses(lens(model, coefficients), says=[INFOS, "lens model", "--calibration"])


def test_a_skewed_or_faulty_matrix_is_named(bags):
    skewed = [60, 6, 31, 0, 62, 25, 0, 0, 1]
    bags.imports(changed(recording(1), INFOS, k=skewed), warns="moves points by up to 2 pixels")
    entries = changed(recording(1), INFOS, r=np.ones(9))
    bags.refuses(entries, "--calibrated-on", "rectified", says="its matrix R is no rotation")


def test_binned_cropped_and_resized_images(bags):
    whole = np.array([120, 0, 82, 0, 124, 60, 0, 0, 1])
    region = {"binning_x": 2, "binning_y": 2, "roi": (20, 10, 96, 128, False)}
    keys = bags.imports(
        changed(recording(1), INFOS, k=whole, width=160, height=120, **region)
    ).camera
    assert (keys["focal_length"], keys["principal_point"]) == ([60, 62], [31, 25])
    entries = changed(recording(1), INFOS, k=[120, 0, 62.5, 0, 124, 50.5, 0, 0, 1])
    keys = bags.imports(changed(entries, INFOS, width=128, height=96), warns="resized").camera
    assert (keys["focal_length"], keys["principal_point"]) == ([60, 62], [31, 25])
    bags.refuses(changed(entries, INFOS, height=48), says="of 128 x 48, but they are 64 x 48")


def test_a_calibration_must_not_change(bags):
    entries = recording()
    for entry in on(entries, INFOS)[9:]:
        entry.values["k"] = RECTIFIED[:, :3].ravel()
    bags.refuses(entries, says=f"{INFOS} at 0.324 s: the calibration changes")
    assert bags.imports(entries, "--end", 0.3).camera["focal_length"] == [60, 62]
    assert bags.imports(entries, "--start", 0.3).camera["focal_length"] == [50, 50]


@pytest.mark.parametrize(
    ("numbers", "matrix", "warns"),
    [
        (range(12), np.zeros(9), ()),
        ([7], np.zeros(9), ()),
        ([0], RECTIFIED[:, :3].ravel(), ()),
        ([7], RECTIFIED[:, :3].ravel(), ()),
        ([17], RECTIFIED[:, :3].ravel(), ()),
        (range(4), RECTIFIED[:, :3].ravel(), "also used for the 4 images before"),
    ],
)
def test_a_camera_may_start_without_its_calibration(bags, numbers, matrix, warns):
    entries = recording()
    for number in numbers:
        on(entries, INFOS)[number].values |= {"k": matrix, "p": np.zeros(12)}
    assert bags.imports(entries, warns=warns).camera["focal_length"] == [60, 62]


def test_a_latched_calibration_holds_until_the_next(bags):
    entries = recording(30)
    first, second = on(entries, INFOS)[:2]
    first.values["k"], first.time, second.time = RECTIFIED[:, :3].ravel(), at(0), at(0.01)
    for flags in ([], ["--start", 1.5]):
        drive = bags.imports([*without(entries, INFOS), first, second], *flags)
        assert drive.camera["focal_length"] == [60, 62]


def test_a_kitti_bag_projects_as_kittis_own_formula_does(bags):
    """Its frames are the rectified cameras' own, although R, D and the baselines are stated too."""
    entries, point = without(recording(1), IMAGES, INFOS), np.array([9.0, -2, 0.5, 1])
    lens = {"k": [66, 0, 37, 0, 66, 29, 0, 0, 1], "d": BARREL, "r": placed(pitch=2)[:3, :3].ravel()}
    projections = {}
    for name, shift in [("left", 0.06), ("right", -0.47)]:
        projections[name] = RECTIFIED @ placed((shift, 0, 0))
        entries += copied(recording(1), IMAGES, f"/{name}/image_raw", name)
        info = lens | {"p": projections[name].ravel()}
        entries += copied(recording(1), INFOS, f"/{name}/camera_info", name, **info)
        entries.append(link("/tf_static", at(0), "front_optical", name, placed((-shift, 0, 0))))
    for name, keys in bags.imports(entries).rig["cameras"].items():
        assert "distortion" not in keys
        found = RECTIFIED @ keys["camera_from_lidar"] @ point
        np.testing.assert_allclose(found, projections[name] @ CAMERA_FROM_LIDAR @ point)


@pytest.mark.parametrize("calibrated_on", ["raw", "rectified"])
@pytest.mark.parametrize("kind", ["raw", "rect"])
@pytest.mark.parametrize("frame", ["front_optical", "right_optical"])
def test_a_stereo_pair_projects_as_opencv_does(bags, kind, frame, calibrated_on):
    right_from_left = placed((-0.3, 0.01, 0.02), yaw=1, pitch=2, roll=-1)
    turn, shift = right_from_left[:3, :3], right_from_left[:3, 3]
    *turns, left, right = cv2.stereoRectify(MATRIX, BARREL, MATRIX, BARREL, SIZE, turn, shift)[:4]
    entries = changed(recording(1), INFOS, d=BARREL, r=turns[0].ravel(), p=left.ravel())
    second = {"r": turns[1].ravel(), "p": right.ravel()}
    entries += copied(entries, INFOS, "/right/camera_info", frame, **second)
    entries += copied(entries, IMAGES, f"/right/image_{kind}", frame)
    turned = np.array([np.eye(4)] * 2)
    if calibrated_on == "rectified":
        turned[:, :3, :3] = turns
    left_from_right = turned[0] @ np.linalg.inv(turned[1] @ right_from_left)
    entries[2] = link(
        "/tf_static", at(0), "front_link", "front_optical", BODY_FROM_OPTICAL @ turned[0].T
    )
    entries.append(link("/tf_static", at(0), "front_optical", "right_optical", left_from_right))
    flags = [] if calibrated_on.startswith(kind) else ["--calibrated-on", calibrated_on]
    keys = bags.imports(entries, *flags).rig["cameras"]["right"]

    point = np.array([9.0, -2, 0.5, 1])
    seen = right_from_left @ CAMERA_FROM_LIDAR @ point
    pixel = cv2.projectPoints(seen[:3], np.zeros(3), np.zeros(3), MATRIX, BARREL)[0]
    if kind == "rect":
        pixel = cv2.undistortPoints(pixel, MATRIX, BARREL, R=turns[1], P=right)
    matrix = np.diag([*keys["focal_length"], 1])
    matrix[:2, 2] = keys["principal_point"]
    lens, found = np.array(keys.get("distortion", [0.0] * 5)), keys["camera_from_lidar"] @ point
    projected = cv2.projectPoints(found[:3], np.zeros(3), np.zeros(3), matrix, lens)[0]
    np.testing.assert_allclose(projected, pixel, atol=0.01)


def test_a_lone_baseline_needs_a_flag(bags):
    projection = np.c_[MATRIX, [-30, 0, 0]]
    entries = changed(recording(1), INFOS, p=projection.ravel())
    bags.refuses(entries, says=["baseline of 0.500 m", "--baseline front=apply"])
    assert_transform(bags.imports(entries, "--baseline", "ignore").camera)
    drive = bags.imports(entries, "--baseline", "apply")
    assert_transform(drive.camera, placed((-0.5, 0, 0)) @ CAMERA_FROM_LIDAR)
    flags = "--camera-from-lidar", drive.path / "times.txt"
    bags.imports(entries, *flags, warns="baseline, which is not applied")
    bags.imports(entries, *flags, "--baseline", "ignore")
    bags.refuses(entries, *flags, "--baseline", "apply", says="--baseline cannot be applied")


def test_files_take_the_place_of_camera_info_and_tf(bags, tmp_path):
    lens, mount = tmp_path / "ost.yaml", tmp_path / "mount.txt"
    entries = without(recording(1), INFOS, "/tf", "/tf_static")
    flags = ["--calibration", lens, "--lidar-from-camera", f"front={mount}"]
    bags.refuses(entries, *flags, says="ost.yaml: No such file")
    lens.write_text("lens")
    mount.write_text("mount")
    drive = bags.imports(entries, *flags)
    assert (drive.path / drive.camera["calibration"]).read_text() == "lens"
    assert (drive.path / drive.camera["lidar_from_camera"]).read_text() == "mount"
    bags.refuses(entries, *flags, "--camera-from-lidar", mount, says="not both")
    entries += copied(entries, IMAGES, "/rear/image_raw")
    bags.refuses(entries, *flags, says="has several cameras, so write --calibration CAMERA=")
