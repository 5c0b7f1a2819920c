"""Downloads from the hub, against servers that the tests start. Nothing here judges a time."""

import fcntl
import os
import pwd
import resource
import shutil
import socket
import subprocess
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import pytest
from conftest import BUILD, program
from hub_server import WEIGHTS, Hub, hash_of, own_certificate
from safetensors.numpy import save

PROBE = BUILD / "tests/hub_probe"
DETR = "facebook/detr-resnet-50"
KNOWN_COMMIT = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
TIMM = "timm/resnet18.test"
FILES = {
    "config.json": b'{"model_type": "detr"}',
    "preprocessor_config.json": b'{"size": 800}',
    WEIGHTS: save({"weight": np.arange(850_000, dtype=np.float32)}),
}


class User:
    """Someone with an empty home folder, whose HF_ENDPOINT is a test's server."""

    def __init__(self, home, hub):
        self.home = home
        self.cache = home / ".cache/huggingface/hub"
        self.detr = self.cache / "models--facebook--detr-resnet-50"
        self.env = {"HOME": str(home), "HF_ENDPOINT": hub.url}

    def fetch(self, name="detr", status=0, probe=PROBE, preexec_fn=None, **variables):
        env = self.env | {key: str(value) for key, value in variables.items()}
        done = program(probe)(name, status=status, env=env, preexec_fn=preexec_fn, timeout=300)
        self.said = done.stderr
        return Path(done.stdout)

    def start(self, name):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([PROBE, name], env=self.env, text=True, **pipes)

    def contents(self):
        """Those of all regular files, but for the locks, which are empty."""
        paths = [path for path in self.home.rglob("*") if path.is_file() and not path.is_symlink()]
        return sorted(path.read_bytes() for path in paths if not path.name.endswith(".lock"))

    def assert_has_no_weights(self):
        assert set(self.contents()) <= {FILES["config.json"], FILES["preprocessor_config.json"]}


@pytest.fixture
def hub(monkeypatch):
    # Whatever the caller's variables, huggingface_hub is to talk to this server and to no other.
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if "FRUSTUM_WITH_CURL:BOOL=ON" not in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("this build has no libcurl")
    with Hub(FILES) as server:
        yield server


@pytest.fixture
def user(hub, tmp_path):
    return User(tmp_path / "my hòme", hub)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def wait_for(process, words):
    assert any(words in line for line in process.stderr)


def python_fetch(user, hub, name, model=DETR, **options):
    options |= {"cache_dir": user.cache, "endpoint": hub.url, "token": False}
    return Path(huggingface_hub.hf_hub_download(model, name, **options))


def test_the_first_use_downloads_and_the_second_needs_no_server_or_extension(user, hub, tmp_path):
    folder = user.fetch()
    assert folder == user.detr / "snapshots" / hub.commit
    assert files_in(folder) == FILES
    assert user.said.splitlines() == [
        f"note: Downloading {DETR} (4 MB, under the Apache-2.0 licence) from {hub.url} "
        f"into {user.detr}",
        *(f"progress: {done}/4" for done in range(5)),
    ]

    hub.requests.clear()
    (tmp_path / "bin").mkdir()
    bare = shutil.copy(PROBE, tmp_path / "bin")
    assert user.fetch(probe=bare) == user.fetch() == user.fetch(HF_HUB_OFFLINE=1) == folder
    assert (user.said, hub.requests) == ("", [])
    user.fetch(probe=bare, status=1, HF_HOME=tmp_path / "empty")
    assert "FRUSTUM_WITH_CURL=ON" in user.said
    assert "--detector FOLDER" in user.said


def test_huggingface_hub_finds_what_frustum_fetched(user, hub):
    folder = user.fetch()
    for name, content in FILES.items():
        assert python_fetch(user, hub, name, local_files_only=True) == folder / name
        assert (folder / name).readlink() == Path("../../blobs", hash_of(name, content))
    scan = huggingface_hub.scan_cache_dir(user.cache)
    assert not scan.warnings
    assert [(repo.repo_id, set(repo.refs), repo.nb_files) for repo in scan.repos] == [
        (DETR, {"main"}, 3)
    ]


def test_frustum_fetches_only_what_huggingface_hub_has_not(user, hub):
    python_fetch(user, hub, "config.json")
    weights = python_fetch(user, hub, WEIGHTS)
    backbone = python_fetch(user, hub, WEIGHTS, TIMM)
    hub.requests.clear()
    assert user.fetch(TIMM, HF_HUB_OFFLINE=1) == backbone
    assert user.fetch() == weights.parent
    assert hub.downloads() == ["preprocessor_config.json"]


def test_of_two_snapshots_refs_main_chooses(user, hub):
    first = user.fetch()
    (first / "config.json").unlink()
    hub.commit, hub.files["config.json"] = "c" * 40, b"{}"
    hub.requests.clear()
    second = user.fetch()
    assert files_in(second) == hub.files
    assert hub.downloads() == ["config.json"]
    (first / "config.json").write_text("{}")
    assert user.fetch(HF_HUB_OFFLINE=1) == second != first
    (user.detr / "refs/main").write_text(first.name)
    assert user.fetch(HF_HUB_OFFLINE=1) == first


def test_a_backbone_follows_refs_main_or_else_a_sole_snapshot(user, hub):
    old = python_fetch(user, hub, WEIGHTS, TIMM, revision=hub.commit)
    assert user.fetch(TIMM, HF_HUB_OFFLINE=1) == old
    hub.commit = "c" * 40
    new = python_fetch(user, hub, WEIGHTS, TIMM)
    assert user.fetch(TIMM, HF_HUB_OFFLINE=1) == new != old


def test_a_broken_link_and_a_damaged_blob_are_replaced(user):
    folder = user.fetch()
    (folder / "config.json").resolve().unlink()
    (folder / WEIGHTS).resolve().write_bytes(b"damaged")
    (folder / WEIGHTS).unlink()
    assert files_in(user.fetch()) == FILES


def test_the_variables_choose_the_cache(user, hub):
    variables = {"HF_ENDPOINT": hub.url + "/"}
    for name, value, root in [
        ("XDG_CACHE_HOME", user.home / "a", "a/huggingface/hub"),
        ("HF_HOME", "~/b", "b/hub"),
        ("HF_HUB_CACHE", user.home / "c", "c"),
    ]:
        variables[name] = value
        assert user.fetch(**variables).parents[2] == user.home / root


def test_with_no_home_variable_the_cache_is_in_the_accounts_home(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    home = Path(pwd.getpwuid(os.getuid()).pw_dir)
    folder = user.fetch(HOME="", HF_HOME="~/" + os.path.relpath(user.home / "a", home))
    assert folder.is_relative_to(home)
    assert files_in(user.home / "a" / folder.relative_to(folder.parents[3])) == FILES


@pytest.mark.parametrize(
    ("method", "faults"),
    [("HEAD", [503]), ("GET", [500, 429]), ("GET", ["cut"]), ("GET", ["cut unannounced"])],
)
def test_a_passing_fault_is_retried(method, faults, user, hub):
    hub.faults[method, WEIGHTS] = list(faults)
    assert files_in(user.fetch()) == FILES
    assert hub.requests.count((method, WEIGHTS)) == len(faults) + 1
    if isinstance(faults[0], int):
        assert f"status {faults[0]}; trying again in 1 s" in user.said  # As Retry-After asks.


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ([502, "cut", 503, "cut", 504], "status 504"),
        ([404], "status 404"),
        (["hold"], "stalled"),
        (["corrupt"], f"but must be {hash_of(WEIGHTS, FILES[WEIGHTS])}"),
    ],
)
def test_a_lasting_fault_leaves_nothing_in_the_way(faults, cause, user, hub):
    hub.faults["GET", WEIGHTS] = list(faults)
    user.fetch(status=1, **({"HF_HUB_DOWNLOAD_TIMEOUT": 2} if "hold" in faults else {}))
    assert cause in user.said.partition("error: ")[2]
    assert hub.downloads().count(WEIGHTS) == len(faults)
    user.assert_has_no_weights()
    assert not huggingface_hub.scan_cache_dir(user.cache).warnings
    assert files_in(user.fetch()) == FILES


def test_a_small_file_is_checked_too(user, hub):
    hub.faults["GET", "config.json"] = ["corrupt"]
    user.fetch(status=1)
    assert "config.json: its hash is" in user.said
    assert not user.contents()


@pytest.mark.parametrize(("size", "cause"), [(1000, "more than 1000"), (10**7, "of 10000000")])
def test_a_wrong_size_is_refused(size, cause, user, hub):
    hub.overrides["X-Linked-Size"] = size
    user.fetch(TIMM, status=1)
    assert cause in user.said
    assert not user.contents()


@pytest.mark.parametrize("commit", [KNOWN_COMMIT, None])
def test_the_known_commit_and_a_plain_mirror_must_have_the_known_files(commit, user, hub):
    hub.commit, hub.files["config.json"] = commit, b" " * 4592
    user.fetch(status=1)
    assert "(167 MB" in user.said
    assert "but must be 8e72455267269939d4666a169a4240311bd02ab7" in user.said


@pytest.mark.parametrize(("header", "length"), [("X-Repo-Commit", 40), ("ETag", 64)])
def test_a_servers_value_names_no_path(header, length, user, hub):
    hub.overrides[header] = "../../../".ljust(length, "a")
    user.fetch(status=1)
    assert user.fetch(TIMM) == user.home / ".cache/frustum/hub" / TIMM / WEIGHTS
    assert not list(user.home.rglob("aaa*"))


def test_a_full_disk_leaves_no_part(user):
    user.fetch(status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, [10**6] * 2))
    assert f"{user.detr}/blobs: cannot write: File too large" in user.said
    user.assert_has_no_weights()
    assert files_in(user.fetch()) == FILES


@pytest.mark.parametrize("is_plain", [False, True])
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_second_run_waits_and_takes_over_after_a_kill(is_plain, is_killed, user, hub):
    name, expected = "detr", [*FILES.values(), hub.commit.encode()]
    if is_plain:
        name, expected, hub.commit = TIMM, [FILES[WEIGHTS]], None
    hub.faults["GET", WEIGHTS] = ["hold"]
    with user.start(name) as first:
        wait_for(first, "progress: 1/4")
        assert list(user.home.rglob("*.tmp"))
        assert not list(user.home.rglob(WEIGHTS))
        with user.start(name) as second:
            wait_for(second, "Waiting for another process")
            if is_killed:
                first.kill()
            hub.release.set()
            assert (first.wait(), second.wait()) == (-9 if is_killed else 0, 0)
    assert hub.downloads().count(WEIGHTS) == 1 + is_killed
    assert user.contents() == sorted(expected)


def test_a_download_by_huggingface_hub_is_waited_for(user, hub):
    digest = hash_of(WEIGHTS, FILES[WEIGHTS])
    path = user.cache / ".locks" / user.detr.name / f"{digest}.lock"
    path.parent.mkdir(parents=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = user.start("detr")
        wait_for(process, "Waiting for another process")
        (user.detr / "blobs" / digest).write_bytes(FILES[WEIGHTS])
    assert files_in(Path(process.communicate()[0])) == FILES
    assert WEIGHTS not in hub.downloads()


@pytest.mark.parametrize("other", ["port", "host"])
def test_the_token_goes_to_the_endpoint_alone(other, user, hub):
    with Hub(FILES) as storage:
        storage.commit = None
        hub.storage = storage.url if other == "port" else f"http://localhost:{hub.server_port}"
        hub.faults["GET", WEIGHTS] = [500]
        assert files_in(user.fetch(HF_TOKEN="hf_secret\n")) == FILES
    assert "secret" not in user.said
    seen = {"port": ({"Bearer hf_secret"}, {None}), "host": ({"Bearer hf_secret", None}, set())}
    assert (hub.tokens, storage.tokens) == seen[other]


def test_an_error_shows_no_token_or_password(user, hub):
    user.fetch(status=1, HF_TOKEN="hf_secret\nX-Other: 1")
    assert "HF_TOKEN has a character" in user.said
    assert "secret" not in user.said
    hub.faults["GET", WEIGHTS] = [500, 401]
    user.fetch(status=1, HF_TOKEN="hf_secret", HF_ENDPOINT=hub.url.replace("//", "//me:secret@"))
    assert f"{hub.url}/{DETR}/resolve/main/{WEIGHTS}: the server answered" in user.said
    assert "secret" not in user.said


@pytest.mark.parametrize("value", ["1", "True"])
def test_offline_mode_says_what_to_fetch(value, user, hub):
    user.fetch(status=1, HF_HUB_OFFLINE=value)
    for words in ["HF_HUB_OFFLINE", "--detector FOLDER"]:
        assert words in user.said
    for name in FILES:
        assert f"  {hub.url}/{DETR}/resolve/main/{name}\n" in user.said
    assert not hub.requests
    user.fetch(HF_HUB_OFFLINE=0)


def test_no_connection_is_not_retried(user):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        user.fetch(status=1, HF_ENDPOINT=f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert user.said.startswith(f"error: cannot download {DETR}")
    assert "--detector FOLDER" in user.said
    assert not user.home.exists()


def test_a_bad_timeout_is_named(user):
    user.fetch(status=1, HF_HUB_DOWNLOAD_TIMEOUT="soon")
    assert "HF_HUB_DOWNLOAD_TIMEOUT is 'soon'" in user.said


def test_a_certificate_is_trusted_only_through_a_variable(user, tmp_path):
    certificate, tls = own_certificate(tmp_path)
    with Hub(FILES, tls) as secure:
        user.fetch(status=1, HF_ENDPOINT=secure.url)
        assert "certificate" in user.said.partition("config.json: ")[2]
        for name in ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"]:
            user.fetch(HF_ENDPOINT=secure.url, HF_HOME=tmp_path / name, **{name: certificate})


@pytest.mark.parametrize("head", [None, 403, 405, 501])
def test_a_backbone_from_a_plain_mirror_is_kept_in_frustums_cache(head, user, hub):
    hub.commit, hub.faults["HEAD", WEIGHTS] = None, [head]
    path = user.fetch(TIMM, FRUSTUM_CACHE=user.home / "own")
    assert path == user.home / "own/hub" / TIMM / WEIGHTS
    assert path.read_bytes() == FILES[WEIGHTS]
    assert f"Downloading {TIMM}" in user.said
    assert user.fetch(TIMM, FRUSTUM_CACHE=user.home / "own", HF_HUB_OFFLINE=1) == path


def test_a_mirror_may_be_a_folder(user, tmp_path):
    path = tmp_path / "mirror" / TIMM / "resolve/main" / WEIGHTS
    path.parent.mkdir(parents=True)
    path.write_bytes(FILES[WEIGHTS])
    endpoint = (tmp_path / "mirror").as_uri()
    assert user.fetch(TIMM, HF_ENDPOINT=endpoint).read_bytes() == FILES[WEIGHTS]


def test_an_error_page_is_not_kept(user, hub):
    hub.commit, hub.files[WEIGHTS] = None, b"<html>Please log in</html>"
    user.fetch(TIMM, status=1)
    assert "not a whole safetensors file" in user.said
    assert not user.contents()


def test_a_backbone_goes_into_the_shared_cache_where_that_can_be_written(user, hub):
    assert user.fetch(TIMM) == python_fetch(user, hub, WEIGHTS, TIMM, local_files_only=True)
    (user.home / "file").touch()
    path = user.fetch(TIMM, HF_HOME=user.home / "file")
    assert path == user.home / ".cache/frustum/hub" / TIMM / WEIGHTS
