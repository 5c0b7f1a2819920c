"""Split, compressed and unfinished bags: every part is read, or is named."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import zstandard
from bag_drives import Imported, drive_files_in, files_in, recording, scan
from bag_recordings import FORMS, TF, Entry, at, write, write_parts

CUTS = [at(0.25), at(0.45)]


@pytest.fixture
def is_whole(bags):
    """Whether an import gives the drive of the recording in one file."""
    expected = drive_files_in(bags.imports(recording()).path)
    return lambda *bag, **how: drive_files_in(bags.imports(*bag, **how).path) == expected


def pack(file, keep=False):
    packed = file.with_name(f"{file.name}.zstd")
    small_blocks = zstandard.ZstdCompressionParameters(window_log=13)
    packer = zstandard.ZstdCompressor(compression_params=small_blocks)
    packed.write_bytes(packer.compress(file.read_bytes()))
    if not keep:
        file.unlink()
    return packed


def cut(file, share):
    os.truncate(file, int(file.stat().st_size * share))


def list_in_metadata(folder, *names):
    text = f"rosbag2_bagfile_information:\n  relative_file_paths: {list(names)}\n"
    (folder / "metadata.yaml").write_text(text)


def assert_is_the_start(drive, least):
    assert least <= len(drive.scans)
    assert all(np.array_equal(points, scan(k)) for k, points in enumerate(drive.scans))
    assert all(red == 3 * k % 256 for k, red in drive.reds().items())


@pytest.mark.parametrize("form", FORMS)
def test_parts_may_be_plain_or_compressed(is_whole, tmp_path, form):
    folder = write_parts(tmp_path / "run", recording(), CUTS, form)
    first, second, third = sorted(folder.iterdir())
    assert is_whole(folder)
    assert is_whole(third, first, second, first)
    pack(first)
    pack(second, keep=True)
    assert is_whole(folder)
    assert is_whole(*folder.iterdir())


@pytest.mark.parametrize("form", ["ros2", "ros2-mcap"])
@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
def test_the_metadata_is_not_needed(is_whole, tmp_path, form, compression):
    folder = write(tmp_path / "a", recording(), form, compression)
    metadata, file = folder / "metadata.yaml", next(folder.glob("a.*"))
    assert is_whole(metadata)
    assert is_whole(file)
    file.rename(folder / f"renamed{file.name[1:]}")
    assert is_whole(folder)
    for text in [metadata.read_text().replace("storage_identifier", "x"), "", "[", "\0\0"]:
        metadata.write_text(text)
        assert is_whole(folder)


@pytest.mark.parametrize("damaged", ["run_1.db3", "run_1.db3.zstd"])
def test_of_two_copies_the_whole_one_is_read(is_whole, tmp_path, damaged):
    folder = write_parts(tmp_path / "run", recording(), CUTS, "ros2")
    pack(folder / "run_1.db3", keep=True)
    cut(folder / damaged, 0.6)
    assert is_whole(folder)


def test_backups_conversions_and_exports_are_not_read_twice(is_whole, tmp_path):
    folder = write_parts(tmp_path / "run", recording(), CUTS, "ros1")
    cut(shutil.copy(folder / "run_1.bag", folder / "run_1.orig.bag"), 0.9)
    shutil.copy(folder / "run_0.bag", folder / "copy of run_0.bag")
    (folder / "run_2.bag").rename(folder / "run_2.bag.active")
    write(folder / "last.mcap", [one for one in recording() if one.time >= CUTS[1]], "mcap")
    exported = [Entry(f"/frustum/{name}", TF, at(0), {}) for name in ("points", "markers")]
    write(folder / "labelled.mcap", exported, "mcap")
    assert is_whole(folder)


def test_parts_are_in_natural_order(is_whole, tmp_path):
    folder = write_parts(tmp_path / "run", recording(), [at(k / 20) for k in range(1, 12)], "ros1")
    assert is_whole(folder)


def test_unlisted_parts_are_read_and_missing_ones_named(bags, is_whole, tmp_path):
    folder = write_parts(tmp_path / "run", recording(), CUTS, "ros2")
    list_in_metadata(folder, "run/run_0.db3")
    assert is_whole(folder)
    list_in_metadata(folder, *(f"run_{k}.db3" for k in range(4)))
    assert is_whole(folder, warns="lists run_3.db3, which the folder lacks")
    (folder / "run_3.db3").touch()
    assert is_whole(folder, warns="run_3.db3 is left out: it is empty")
    for name in ("metadata.yaml", "run_1.db3", "run_3.db3"):
        (folder / name).unlink()
    drive = bags.imports(folder, "--no-poses", "--max-time-gap", 1, warns="missing between")
    assert len(drive.scans) == 4


def test_messages_that_the_metadata_lists_in_vain_are_counted(bags, tmp_path):
    folder = write(tmp_path / "a", recording(), "ros2")
    with closing(sqlite3.connect(folder / "a.db3")) as database, database:
        database.execute("DELETE FROM messages WHERE timestamp = ?", [at(0.3)])
    bags.imports(folder, warns="the bag lists 6 messages on /points, but holds only 5")


@pytest.mark.parametrize(("form", "compression"), [("ros1", None), ("ros2", "FILE")])
def test_the_other_parts_of_a_named_part_are_named(bags, tmp_path, form, compression):
    folder = write_parts(tmp_path / "run", recording(), CUTS[:1], form, compression)
    first, second = sorted(folder.iterdir())
    bags.imports(first, warns=f"{second.name} seems to be another part")
    assert f"{second.name} seems to be" in bags("info", first).stderr
    bags.refuses(second, says=[f"{first.name} seems to be another part", "TF has no transform"])


def test_numbered_recordings_are_no_parts(bags, tmp_path):
    later = recording()
    for entry in later:
        entry.time += at(3600) - at(0)
    write(tmp_path / "scene_2.bag", later)
    bags.imports(write(tmp_path / "scene_1.bag", recording()))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("is_packed", [False, True])
def test_a_cut_last_part_is_read_up_to_the_cut(bags, tmp_path, form, is_packed):
    """The last part is several chunks long."""
    folder = write_parts(tmp_path / "run", recording(130), [at(1)], form)
    last = max(folder.iterdir())
    last = pack(last) if is_packed else last
    cut(last, 0.8)
    before = files_in(folder)
    drive = bags.imports(folder, warns=f"{last} is cut off after {last.stat().st_size:,} bytes")
    assert_is_the_start(drive, least=40)
    assert files_in(folder) == before


@pytest.mark.parametrize("form", FORMS)
def test_a_bag_that_lacks_only_its_end_is_read(is_whole, tmp_path, form):
    folder = write_parts(tmp_path / "run", recording(), [], form)
    (file,) = folder.iterdir()
    if form == "ros2":  # A database has its index of times among its last pages.
        with closing(sqlite3.connect(file)) as database:
            database.execute("CREATE INDEX last ON messages (topic_id)")
    os.truncate(file, file.stat().st_size - 5)
    assert is_whole(file, warns="is cut off")
    os.truncate(file, 60)
    with pytest.raises(AssertionError, match=f"error: {file}: "):
        is_whole(file)


@pytest.mark.parametrize("compression", [None, "LZ4", "BZ2"])
def test_a_ros1_bag_that_is_still_active_is_read(is_whole, tmp_path, compression):
    content = write(tmp_path / "a.bag", recording(), "ros1", compression).read_bytes()
    place = content.index(b"index_pos=") + 10
    index = int.from_bytes(content[place : place + 8], "little")
    (tmp_path / "b.bag.active").write_bytes(content[:place] + bytes(8) + content[place + 8 : index])
    assert is_whole(tmp_path / "b.bag.active", warns="its recorder did not finish")


@pytest.mark.parametrize("form", FORMS)
def test_a_last_part_that_ends_in_zeros_is_read_up_to_them(bags, tmp_path, form):
    folder = write_parts(tmp_path / "run", recording(130), [at(1)], form)
    last = max(folder.iterdir())
    size = last.stat().st_size
    os.truncate(last, size * 4 // 5 // 4096 * 4096)
    os.truncate(last, size)
    said = bags("import", folder, "--out", tmp_path / "drive")
    assert f"warning: {last} is cut off" in said.stderr
    assert_is_the_start(Imported(tmp_path / "drive", said), least=40)


def test_messages_in_a_databases_log_are_read(is_whole, tmp_path):
    file = write(tmp_path / "a", recording(), "ros2") / "a.db3"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()
        database.execute("DELETE FROM messages")
        database.execute("PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        left = shutil.copytree(file.parent, tmp_path / "left")
    before = files_in(left)
    assert is_whole(left)
    assert files_in(left) == before


def test_an_mcap_of_ros1_messages_needs_no_index(is_whole, tmp_path):
    assert is_whole(write(tmp_path / "a.mcap", recording(), "ros1-mcap", use_chunking=False))
