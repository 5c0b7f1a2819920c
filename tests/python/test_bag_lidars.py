"""The points' times, several LiDARs, and clouds that are only parts of scans."""

import numpy as np
import pytest
from bag_drives import BASE_FROM_LIDAR, changed, on, read_pcd, recording, without
from bag_recordings import SECOND, START, at, cloud, link, placed, pose_values
from numpy.lib import recfunctions

BASE_FROM_LEFT = placed((1, 0.9, 0.8), yaw=70, pitch=10)
MAIN_FROM_LEFT = np.linalg.inv(BASE_FROM_LIDAR) @ BASE_FROM_LEFT
LEFT = "/sensing/lidar/left/pointcloud_raw"
AXES = ["x", "y", "z"]


def turn(seed, count=720):
    """A whole scan, in the order of its bearings."""
    bearings = np.radians((np.arange(count) + 0.5) * 360 / count)
    ranges, heights = np.random.default_rng(seed).uniform([[4], [-2]], [[40], [2]], (2, count))
    columns = [ranges * np.cos(bearings), ranges * np.sin(bearings), heights, ranges]
    return np.rec.fromarrays(np.float32(columns), names=[*AXES, "intensity"]).view(np.ndarray)


def moved(points, transform):
    points, positions = points.copy(), np.array(points[AXES].tolist())
    points["x"], points["y"], points["z"] = (positions @ transform[:3, :3].T + transform[:3, 3]).T
    return points


def with_field(points, name, values, kind):
    return recfunctions.append_fields(points, name, np.asarray(values, kind), usemask=False)


def clouds(topic, frame, make=turn, delay=0.0, scans=range(6)):
    return [cloud(topic, at(k / 10 + delay), frame, make(k)) for k in scans]


def vehicle(*added, scans=6):
    mount = link("/tf_static", at(0), "base_link", "left", BASE_FROM_LEFT)
    return [*without(recording(scans), "/points"), mount, *(one for some in added for one in some)]


def left_turn(k):
    return turn(100 + k, 500)


def further_scans(drive, name):
    return {int(path.stem): read_pcd(path) for path in drive.path.glob(f"lidars/{name}/*")}


SWEEP = np.linspace(0, 0.1, 720)


@pytest.mark.parametrize(
    ("name", "kind", "values", "expected"),
    [
        pytest.param("time", "f4", SWEEP, SWEEP, id="velodyne"),
        pytest.param("time", "f4", SWEEP - 0.1, SWEEP - 0.1, id="velodyne, stamped last"),
        pytest.param("t", "u4", SWEEP * 1e9, SWEEP, id="ouster"),
        pytest.param("t", "u4", SWEEP * 2e6, SWEEP / 500, id="ouster, one packet"),
        pytest.param("timestamp", "f8", START / SECOND + SWEEP, SWEEP, id="hesai"),
        pytest.param("timestamp", "f8", START / SECOND - SWEEP, -SWEEP, id="robosense"),
        pytest.param("timestamp", "f8", 1.5e9 + SWEEP, SWEEP, id="a clock of its own"),
        pytest.param("timestamp", "f8", START + SWEEP * 1e9, SWEEP, id="livox"),
        pytest.param("time_stamp", "u4", SWEEP * 1e9, SWEEP, id="nebula"),
        pytest.param("time", "f4", SWEEP * 2e3, 2 * SWEEP, id="milliseconds at 5 Hz"),
        pytest.param("Time", "u4", SWEEP * 1e6, SWEEP, id="microseconds"),
    ],
)
def test_point_times_become_seconds_after_the_frame(bags, name, kind, values, expected):
    points = with_field(turn(0), name, values, kind)
    points["x"][5], points[name][5] = np.nan, 0
    (read,) = bags.imports(vehicle([cloud("/points", at(0), "lidar", points)], scans=1)).scans
    assert read.dtype == np.dtype([(field, "<f4") for field in [*AXES, "intensity", "time"]])
    np.testing.assert_allclose(np.delete(read["time"], 5), np.delete(expected, 5), atol=2e-6)
    assert abs(read["time"][5]) <= 0.2


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("u4", 0 * SWEEP),
        ("f4", np.nan * SWEEP),
        ("f4", START / SECOND + 63.95 + SWEEP),
        ("f8", SWEEP * 1e12),
    ],
    ids=["zeros", "nan", "rounded to minutes", "no unit fits"],
)
def test_times_of_no_use_are_dropped(bags, kind, values):
    entries = clouds("/points", "lidar", lambda k: with_field(turn(k), "time", values, kind))
    assert np.array_equal(bags.imports(vehicle(entries)).scans[2], turn(2))


def test_a_further_lidar_has_its_own_mount_and_times(bags):
    def timed(k):
        return with_field(left_turn(k), "t", np.arange(500) * 10**5, "u4")

    rear = link("/tf_static", at(0), "base_link", "rear", placed((-2, 0, 1), yaw=180))
    entries = vehicle(
        clouds("/points", "lidar"),
        clouds(LEFT, "left", timed, delay=-0.02, scans=[0, 1, 2, 4, 5]),
        [rear, *clouds("/rear/points", "rear", lambda k: turn(200 + k, 300), delay=0.03)],
    )
    drive = bags.imports(entries, warns=f"{LEFT} has no scan within 0.06 s of 1 of the 6")
    assert np.array_equal(drive.scans, [turn(k) for k in range(6)])
    assert (drive.rig["version"], list(drive.rig["lidars"])) == (4, ["left", "rear"])
    np.testing.assert_allclose(drive.rig["lidars"]["left"]["main_from_lidar"], MAIN_FROM_LEFT)
    left = further_scans(drive, "left")
    assert sorted(left) == [0, 1, 2, 4, 5]
    assert np.array_equal(left[4][AXES], left_turn(4)[AXES])
    np.testing.assert_allclose(left[4]["time"], np.arange(500) * 1e-4 - 0.02, atol=1e-7)
    assert (further_scans(drive, "rear")[3]["time"] == np.float32(0.03)).all()
    assert f"LiDAR left: {LEFT}, in the frame left, 5 scans, at most 20 ms" in drive.said.stdout

    (drive.path / "lidars/rear/000001.pcd").unlink()
    again = bags("import", drive.path.with_name("a.bag"), "--out", drive.path, status=1)
    assert "lacks files in lidars/rear" in again.stderr


def test_lidar_names_the_main_one_first_and_takes_no_others(bags):
    entries = vehicle(clouds("/points", "lidar"), clouds(LEFT, "left", left_turn))
    entries = [entry for entry in entries if "camera" not in entry.topic]
    drive = bags.imports(entries, "--lidar", LEFT, "--lidar", "points")
    assert np.array_equal(drive.scans[1], left_turn(1))
    mount = drive.rig["lidars"]["lidar"]["main_from_lidar"]
    np.testing.assert_allclose(mount @ MAIN_FROM_LEFT, np.eye(4), atol=1e-9)
    drive = bags.imports(entries, "--lidar", "/points")
    assert "lidars" not in drive.rig
    assert f"{LEFT} is left out: --lidar does not name it" in drive.said.stderr
    bags.refuses(entries, "--lidar", "/tf", says=["which has no scans", f"\n  {LEFT}"])


def test_the_main_lidar_runs_all_the_time_and_looks_all_around(bags):
    def main_of(*added):
        said = bags.imports(vehicle(*added, scans=30), warns=warns).said
        return said.stdout.split()[1]

    warns, whole = [], clouds("/b", "lidar", scans=range(30))
    assert (
        main_of(whole, clouds("/a", "left", lambda k: turn(k, 9000)[:3000], 0, range(30))) == "/b,"
    )
    warns = ["/a has no scan within"]
    assert main_of(whole, clouds("/a", "left", lambda k: turn(k, 9000), 0, range(12))) == "/b,"


def test_a_lidar_that_cannot_be_placed_is_named(bags):
    entries = vehicle(clouds("/points", "lidar"), clouds("/side", "side", left_turn))
    bags.imports(entries, warns="/side, in the frame side, is left out: TF does not lead there")
    bags.refuses(entries, "--lidar", "/points", "--lidar", "/side", says="--transform lidar side")
    flags = "--transform", "lidar", "side", *np.r_[pose_values(MAIN_FROM_LEFT)]
    mount = bags.imports(entries, *flags).rig["lidars"]["side"]["main_from_lidar"]
    np.testing.assert_allclose(mount, MAIN_FROM_LEFT, atol=1e-9)
    entries += [link("/tf", at(k / 10), "base_link", "side", placed(yaw=k)) for k in range(6)]
    assert "lidars" not in bags.imports(entries, warns="base_link -> side moves").rig


def test_a_lidar_on_another_clock_needs_an_offset(bags):
    entries = vehicle(clouds("/points", "lidar"), clouds(LEFT, "left", left_turn))
    for entry in on(entries, LEFT):
        entry.restamp(entry.stamp + 37 * SECOND)
    assert "lidars" not in bags.imports(entries, warns="different clocks").rig
    drive = bags.imports(entries, "--time-offset", f"{LEFT}=-36.99")
    np.testing.assert_allclose(further_scans(drive, "left")[2]["time"], 0.01, atol=1e-6)


def both_in_base(k):
    return np.r_[moved(turn(k), BASE_FROM_LIDAR), moved(left_turn(k), BASE_FROM_LEFT)]


def deskewed(k):
    return moved(turn(k), placed((0.2, 0, 0)))


@pytest.mark.parametrize(
    ("topic", "frame", "make", "says"),
    [
        ("/points_near", "lidar", lambda k: turn(k)[::3], "repeat the points of /points"),
        ("/all", "base_link", both_in_base, "repeat the points"),
        ("/points_deskewed", "lidar", deskewed, "repeat the points of /points"),
        ("/undistorted", "base_link", lambda k: moved(deskewed(k), BASE_FROM_LIDAR), "repeat"),
        ("/cloud_registered", "odom", turn, "a map"),
        ("/local_map", "base_link", turn, "a map"),
        ("/radar/points", "front_link", turn, "a radar's"),
        ("/ars548", "front_link", lambda k: with_field(turn(k), "rcs", SWEEP, "f4"), "a radar's"),
        ("/d435/points", "front_optical", turn, "a depth camera's"),
    ],
)
def test_other_clouds_are_named_and_not_taken(bags, topic, frame, make, says):
    lidars = clouds("/points", "lidar"), clouds(LEFT, "left", left_turn)
    drive = bags.imports(vehicle(*lidars, clouds(topic, frame, make)))
    (note,) = drive.said.stderr.splitlines()
    assert note.startswith(f"{topic} is left out")
    assert says in note
    assert np.array_equal(drive.scans[0], turn(0))
    assert list(drive.rig["lidars"]) == ["left"]


def test_a_doubtful_copy_draws_a_warning_and_may_be_named(bags):
    entries = vehicle(clouds("/points", "lidar"), clouds("/points_b", "lidar", deskewed))
    assert "lidars" not in bags.imports(entries, warns="/points_b is left out: it seems to").rig
    assert list(bags.imports(entries, "--lidar", "/points", "--lidar", "/points_b").rig["lidars"])
    changed(entries, "/points", "map")
    bags.refuses(changed(entries, "/points_b", "odom"), says=["--lidar", "\n  /points: 720 points"])


def test_a_joined_cloud_with_the_points_of_an_unrecorded_lidar_draws_a_warning(bags):
    entries = vehicle(
        clouds("/points", "lidar"), clouds("/concatenated", "base_link", both_in_base)
    )
    assert "lidars" not in bags.imports(entries, warns="/concatenated is left out").rig


def test_halves_in_one_frame_on_two_topics_are_two_lidars(bags):
    front = clouds("/front", "lidar", lambda k: turn(k)[:400])
    drive = bags.imports(vehicle(front, clouds("/rear", "lidar", lambda k: turn(k)[400:])))
    assert drive.rig["lidars"] == {"rear": {"main_from_lidar": np.eye(4).tolist()}}


def test_two_frames_on_one_topic_are_two_lidars(bags):
    drive = bags.imports(vehicle(clouds("/points", "lidar"), clouds("/points", "left", left_turn)))
    assert np.array_equal(drive.scans, [turn(k) for k in range(6)])
    assert np.array_equal(further_scans(drive, "left")[5][AXES], left_turn(5)[AXES])


@pytest.mark.parametrize(
    ("parts", "step"), [(2, 0.003), (2, 0.05), (3, 0.1 / 3), (8, 0), (10, 0.01), (72, 0.1 / 72)]
)
def test_sectors_are_gathered_into_scans(bags, parts, step):
    sectors = [
        clouds("/points", "lidar", lambda k, n=n: np.split(turn(k), parts)[n], n * step)
        for n in range(parts)
    ]
    drive = bags.imports(
        vehicle(*sectors, clouds("/points", "lidar", lambda k: np.split(turn(k), parts)[0], 0, [6]))
    )
    assert "clouds are gathered into 6 scans" in drive.said.stderr
    assert drive.times == [f"1700000000.{k}00000000" for k in range(6)]
    for k, points in enumerate(drive.scans):
        assert np.array_equal(points[AXES], turn(k)[AXES])
    if step:
        delays = np.repeat(np.arange(parts) * step, 720 // parts)
        np.testing.assert_allclose(drive.scans[3]["time"], delays, atol=1e-7)


def test_halves_are_gathered_while_their_clocks_drift(bags):
    halves = []
    for k in range(20):
        halves.append(cloud("/points", at(k / 10), "lidar", turn(k)[:360]))
        halves.append(cloud("/points", at(k / 10 + 0.0028 * k), "lidar", turn(k)[360:]))
    del halves[7]
    scans = bags.imports(vehicle(halves, scans=20)).scans
    assert [len(points) for points in scans] == [360 if k == 3 else 720 for k in range(20)]
    assert np.array_equal(scans[19][AXES], turn(19)[AXES])


def test_sectors_are_gathered_in_a_frame_beside_the_sensor(bags):
    def sector(k, n):
        return moved(np.split(turn(k), 72)[n], BASE_FROM_LEFT)

    sectors = [
        cloud("/points", at(k / 10 + n / 720), "base_link", sector(k, n))
        for k in range(6)
        for n in range(72)
    ]
    del sectors[100]
    assert [len(points) for points in bags.imports(vehicle(sectors)).scans] == [
        720,
        710,
        *[720] * 4,
    ]


def test_sectors_need_not_divide_a_turn(bags):
    points = np.concatenate([turn(k) for k in range(6)])
    points = with_field(points, "timestamp", START / SECOND + np.arange(4320) / 7200, "f8")
    sectors = [cloud("/points", at(n / 7200), "lidar", points[n:][:70]) for n in range(0, 4320, 70)]
    drive = bags.imports(vehicle(sectors))
    assert all(len(one) in (700, 770) for one in drive.scans[:-1])
    times = [
        float(time) + one["time"].astype(float)
        for time, one in zip(drive.times, drive.scans, strict=True)
    ]
    np.testing.assert_allclose(
        np.concatenate(times), points["timestamp"][: sum(map(len, times))], 0, 1e-6
    )


def test_two_sensors_in_one_frame_are_gathered_though_they_see_the_same(bags):
    def other(k):
        return with_field(left_turn(k), "ring", np.zeros(500), "u2")

    first, second = (
        clouds("/points", "lidar", scans=[1, 2, 3, 4, 5]),
        clouds("/points", "lidar", other, 0.01),
    )
    drive = bags.imports(vehicle(first, second))
    assert drive.times == [f"1700000000.{k}00000000" for k in range(1, 6)]
    assert np.array_equal(drive.scans[0][AXES], np.r_[turn(1), left_turn(1)][AXES])


@pytest.mark.parametrize("view", [slice(None), slice(0, 140)])
def test_whole_scans_are_not_gathered(bags, view):
    """They come at 20 Hz with uneven stamps, some are lost, and all were recorded twice."""
    times = np.delete(np.arange(12) / 20 + np.tile([0, 0.01, -0.012], 4), [4, 5, 6])
    entries = [cloud("/points", at(t), "lidar", turn(k)[view]) for k, t in enumerate(times)]
    drive = bags.imports(vehicle(entries, entries), warns="9 scans with the time of an earlier")
    assert np.array_equal(drive.scans, [turn(k)[view] for k in range(9)])
