"""Which scans an import takes, which images it pairs with them, and their poses."""

import numpy as np
import pytest
from bag_drives import (
    BASE_FROM_LIDAR,
    IMAGES,
    changed,
    on,
    picture,
    recording,
    scan,
    without,
    world_from_base,
)
from bag_recordings import (
    SECOND,
    START,
    TF,
    Entry,
    at,
    cloud,
    image,
    link,
    odometry,
    placed,
    serialized,
)

from frustum.bags.messages import Message
from frustum.bags.tf import FrameGraph


def assert_poses(drive, numbers=range(6)):
    expected = [(world_from_base(k / 10) @ BASE_FROM_LIDAR)[:3] for k in numbers]
    np.testing.assert_allclose(drive.poses, expected, rtol=0, atol=1e-6)


def driven(topic, child="base_link"):
    return [odometry(topic, at(k / 7), "map", child, world_from_base(k / 7)) for k in range(6)]


def test_a_time_range_and_every_nth_scan(bags):
    """The static transforms lie long before the range. A scan is recorded 0.1 s after its stamp."""
    drive = bags.imports(recording(60), "--start", 4.05, "--end", 4.95, "--every", 3)
    assert drive.times == [f"1700000004.{k}00000000" for k in (0, 3, 6)]
    assert np.array_equal(drive.scans[1], scan(43))
    assert drive.reds() == {0: 120, 1: 129, 2: 138}
    assert_poses(drive, (40, 43, 46))
    bags.refuses(recording(), "--start", 9, says="--start is 9 s, but the bag lasts only 0.600 s")
    bags.refuses(recording(), "--end", 0.05, says="no scan with points between --start and --end")


def test_images_are_paired_by_their_stamps_and_not_by_their_order(bags):
    entries, random = recording(), np.random.default_rng(0)
    for entry in on(entries, IMAGES, "/points"):
        entry.time = entry.stamp + int(random.integers(SECOND // 4))
    drive = bags.imports(entries)
    assert drive.reds() == {k: 3 * k for k in range(6)}
    assert all(np.array_equal(points, scan(k)) for k, points in enumerate(drive.scans))


def test_a_scan_far_from_all_images_has_none(bags):
    entries = without(recording(), IMAGES) + on(recording(), IMAGES)[::9]
    assert bags.imports(entries, warns="4 of the 6 scans").reds() == {0: 0, 3: 9}
    reds = bags.imports(entries, "--max-time-gap", 0.2).reds()
    assert reds == {0: 0, 1: 0, 2: 9, 3: 9, 4: 9, 5: 9}
    bags.refuses(entries, "--max-time-gap", 0.001, says="the nearest is 0.004 s away")


def test_a_camera_that_had_stopped_before_the_range_is_named(bags):
    entries = without(recording(25), IMAGES) + on(recording(1), IMAGES)
    bags.refuses(entries, "--start", 2, says=f"{IMAGES} has no image near the scans")


def test_empty_and_repeated_scans_are_left_out(bags):
    entries = [*recording(2), cloud("/points", at(0.05), "", scan(0, count=0))]
    assert len(bags.imports(entries, warns="1 scan with no points").scans) == 2
    entries[-1] = cloud("/points", at(0.1), "lidar", scan(7))
    drive = bags.imports(entries, warns="1 scan with the time of an earlier scan")
    assert np.array_equal(drive.scans[1], scan(1))


@pytest.mark.parametrize("offset", [37, -1_699_999_000, 2])
def test_a_lidar_on_another_clock_is_refused(bags, offset):
    entries = recording()
    for entry in on(entries, "/points"):
        entry.restamp(entry.stamp + offset * SECOND)
    said = bags.refuses(entries, says=["different clocks", "--clock bag"])
    advised = float(said.split("--time-offset /points=")[1].split()[0])
    assert advised == pytest.approx(-offset, abs=0.11)
    drive = bags.imports(entries, "--time-offset", f"/points={-offset}")
    assert drive.reds() == {k: 3 * k for k in range(6)}
    assert_poses(drive)
    assert bags.imports(entries, "--clock", "bag").times[0] == "1700000000.100000000"


def test_late_images_are_doubted_unless_the_stamps_are_trusted(bags):
    entries = recording()
    for entry in on(entries, IMAGES):
        entry.time += SECOND // 2
    assert bags.imports(entries, warns="--time-offset").reds()[1] == 3
    for entry in on(entries, IMAGES):
        entry.time += 20 * SECOND
    bags.refuses(entries, says="--clock header")
    assert bags.imports(entries, "--clock", "header").reds()[1] == 3


@pytest.mark.parametrize("topic", ["/points", IMAGES])
def test_stamps_that_stand_still_or_jump_back_are_refused(bags, topic):
    entries = recording()
    for entry in on(entries, topic):
        entry.restamp(entry.stamp - 60 * SECOND * (entry.stamp > at(0.25)))
    bags.refuses(entries, "--clock", "header", says=[topic, "jump back by 59.9"])
    for entry in on(entries, topic):
        entry.restamp(0)
    bags.refuses(entries, says=[topic, "repeat the header stamp 0.000", "--clock bag"])
    assert len(bags.imports(entries, "--clock", "bag").reds()) == 6


def test_a_long_pause_is_named(bags):
    entries = [*recording(1), cloud("/points", at(60), "lidar", scan(1))]
    entries.append(image(IMAGES, at(60), "front_optical", picture(1)))
    bags.imports(entries, "--no-poses", warns="no scan follows for 60.0 s")


def test_poses_are_in_odom_unless_another_frame_is_named(bags):
    entries = recording()
    entries += [link("/tf", at(k / 2), "map", "odom", placed((0, 0, k))) for k in range(3)]
    assert_poses(bags.imports(entries))
    heights = bags.imports(entries, "--world-frame", "/map").poses[:, 2, 3]
    np.testing.assert_allclose(heights, 31.8 + np.arange(6) / 5)
    bags.refuses(entries, "--world-frame", "earth", says=["names earth", "  map\n    odom"])
    assert not (bags.imports(entries, "--no-poses").path / "poses.txt").exists()


def test_poses_come_from_odometry_if_tf_has_none(bags):
    still = without(recording(), "/tf")
    assert "there are no poses" in bags.imports(still).said.stderr
    placeholder = link("/tf_static", at(0), "map", "base_link", np.eye(4))
    assert_poses(bags.imports([*still, placeholder, *driven("/odom")]))
    both = [*still, *driven("/odom"), *driven("/gnss", "antenna")]
    bags.refuses(both, says=["--poses", "--no-poses", "\n  /gnss\n  /odom"])
    assert_poses(bags.imports(both, "--poses", "/odom"))
    bags.refuses(both, "--poses", "/gnss", says=["--transform antenna lidar", "--pose-frame"])
    assert_poses(bags.imports(both, "--poses", "/gnss", "--pose-frame", "base_link"))


@pytest.mark.parametrize("world", ["odom_lidar", "camera_init", "robot1/odom", "map"])
@pytest.mark.parametrize("body", ["lidar", "base_link"])
@pytest.mark.parametrize("topic", ["/tf", "/odom"])
def test_poses_may_be_published_the_other_way_round(bags, topic, body, world):
    """They are many, lie between the scans' times, and are far from the origin."""
    mount = BASE_FROM_LIDAR if body == "lidar" else np.eye(4)
    entries, publish = without(recording(), "/tf"), link if topic == "/tf" else odometry
    for seconds in np.arange(-1, 200) / 333:
        pose = np.linalg.inv(world_from_base(seconds) @ mount)
        entries.append(publish(topic, at(seconds), body, world, pose))
    drive = bags.imports(entries)
    assert_poses(drive)
    assert f"in the frame {world}" in drive.said.stdout


def test_other_frames_that_move_are_no_world(bags):
    entries = without(recording(), "/tf")
    entries.append(link("/tf_static", at(0), "map", "base_link", np.eye(4)))
    for parent, child in [("lidar", "car_7"), ("map", "robot/odom")]:
        entries += [link("/tf", at(k), parent, child, world_from_base(k)) for k in (0, 1)]
    drive = bags.imports(entries)
    assert not (drive.path / "poses.txt").exists()
    assert "--world-frame can name one of car_7" in drive.said.stderr


def test_topics_that_start_and_stop_a_moment_apart_draw_no_warning(bags):
    def is_kept(entry):
        start, end = {"/tf": (0.12, 9), IMAGES: (0, 1.8)}.get(entry.topic, (0, 9))
        return at(start) <= entry.time < at(end)

    drive = bags.imports([*filter(is_kept, recording(20))])
    assert_poses(drive, range(1, 20))
    assert "no pose in odom for 1 scan" in drive.said.stderr
    assert "of 1 of the 19 scans" in drive.said.stderr


def test_unclear_poses_are_refused(bags):
    still = without(recording(), "/tf")
    bags.refuses(still, "--pose-frame", "lidar", says="name that with --poses")
    mixed = [*still, *driven("/odom"), *driven("/odom", "trailer")]
    bags.refuses(mixed, says=["mixes the poses", "\n  map -> base_link\n  map -> trailer"])
    unset = changed(driven("/odom"), "/odom", pose={})
    bags.refuses([*still, *unset], says="/odom has no valid pose")
    for world in ("site", "track"):
        still += [link("/tf", at(k), world, "base_link", world_from_base(k)) for k in (0, 1)]
    bags.refuses(still, says=["--world-frame", "\n  site\n  track"])


def test_stamped_poses_need_their_frame(bags):
    entries = without(recording(), "/tf")
    for one in driven("/pose"):
        values = {"header": one.values["header"], "pose": one.values["pose"]["pose"]}
        entries.append(Entry("/pose", "geometry_msgs/msg/PoseStamped", one.time, values))
    bags.refuses(entries, "--poses", "/pose", says="Name that frame with --pose-frame")
    assert_poses(bags.imports(entries, "--poses", "/pose", "--pose-frame", "base_link"))


def test_a_pose_is_never_made_up(bags):
    def losing(start, end):
        lost = range(at(start), at(end))
        return [one for one in recording(30) if one.topic != "/tf" or one.time not in lost]

    drive = bags.imports(losing(0, 0.35), warns="no pose in odom for 4 scans")
    assert_poses(drive, range(4, 30))
    assert drive.reds()[0] == 12
    assert_poses(bags.imports(losing(1.01, 1.3)), range(30))
    drive = bags.imports(losing(1.01, 1.99), warns="for 9 scans")
    assert_poses(drive, [*range(11), *range(20, 30)])
    bags.refuses(losing(1, 9), says=["for 19 scans of 30", "--no-poses"])


def test_poses_that_stand_still_or_jump_are_doubted(bags):
    def standing(jump):
        poses = [placed((jump * (k > 2), 0, 0)) for k in range(6)]
        messages = [odometry("/odom", at(k / 10), "odom", "lidar", poses[k]) for k in range(6)]
        return without(recording(), "/tf") + messages

    bags.imports(standing(0), warns="by /odom, the LiDAR does not move in odom")
    bags.imports(standing(40), warns="/odom at 0.400 s: the pose jumps by 40.0 m")


@pytest.mark.parametrize(
    ("hertz", "drift"),
    [
        (30, placed((2, -1.5, 0))),
        (25, placed((0, 0.5, 0))),
        (2, placed((9, 0, 0))),
        (10, placed(yaw=8)),
    ],
)
def test_two_publishers_on_one_link_give_no_poses(bags, hertz, drift):
    times = np.arange(3 * hertz) / hertz
    second = [link("/tf", at(t), "odom", "base_link", world_from_base(t) @ drift) for t in times]
    says = "two nodes seem to publish the link between odom and base_link on /tf"
    drive = bags.imports(recording(30) + second, warns=says)
    assert len(drive.scans) == 30
    assert not (drive.path / "poses.txt").exists()


def test_a_moving_link_that_is_also_static_gives_no_poses(bags):
    entries = [*recording(), link("/tf_static", at(0), "odom", "base_link", np.eye(4))]
    drive = bags.imports(
        entries, warns="conflicting transforms odom -> base_link, on /tf_static and"
    )
    assert not (drive.path / "poses.txt").exists()


def test_noise_and_corrections_are_not_two_publishers(bags):
    entries, random = without(recording(30), "/tf"), np.random.default_rng(0)
    for k in range(151):
        error = placed(random.normal(0, 0.03, 3) + 0.5 * (k // 20), yaw=random.normal(0, 0.3))
        stamp = at(k / 50 + random.uniform(-0.008, 0.008))
        entries.append(link("/tf", stamp, "odom", "base_link", world_from_base(k / 50) @ error))
    assert len(bags.imports(entries).poses) == 30


def test_a_wheels_poses_are_not_kept(tmp_path):
    graph = FrameGraph(["lidar"])
    for k in range(150):
        for parent, child in [("odom", "base"), ("base", "wheel"), ("base", "lidar")]:
            data = serialized(link("/tf", at(k), parent, child, placed(yaw=k)), is_ros1=False)
            graph.add(Message("/tf", TF, at(k), data, False, tmp_path, START))
    kept = {one.child: len(one.stamps) for one in graph.links}
    assert kept == {"base": 150, "wheel": 100, "lidar": 150}
