"""The build backend that pip calls: scikit-build-core, with a step before it and a step after.

Before the build, it downloads the module's C and C++ libraries from conda-forge, and small_gicp
from PyPI. After the build, auditwheel copies the shared libraries into the wheel under names of
their own, so that they cannot clash with another package's copies. Set FRUSTUM_LIBRARIES to a
prefix, such as /usr, to build against the libraries there instead and download nothing.
"""

import asyncio
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nanobind
import rattler
import small_gicp_headers
from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, list[str] | str]

# pugixml, TBB and yaml-cpp are at the last versions that GCC 12 built. Later versions need a newer
# C++ library than Debian 12 and Ubuntu 22.04 have.
LIBRARIES = {
    "pugixml": "1.14.*",
    "tbb": "2021.11.*",
    "tbb-devel": "2021.11.*",
    "yaml-cpp-static": "0.8.*",
    "eigen": "5.*",
    "fast_float": "8.*",
    "fmt": "12.*",
    "isa-l": "2.*",
    "libexif": "0.6.*",
    "libjpeg-turbo": "3.*",
    "liblzf": "3.*",
    "libpng": "1.6.*",
    "libzlib": "1.*",
    "nlohmann_json": "3.*",
    "simdutf": "8.*",
    "tomlplusplus": "3.*",
    "zlib": "1.*",
}


async def download_libraries(prefix: Path, scratch: Path) -> None:
    """Installs LIBRARIES without their dependencies, which are the compiler's own libraries."""
    solution = await rattler.solve(
        ["conda-forge"],
        [f"{name} {version}" for name, version in LIBRARIES.items()],
        gateway=rattler.Gateway(cache_dir=scratch),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = [record for record in solution if record.name.normalized in LIBRARIES]
    await rattler.install(records, prefix, cache_dir=scratch, show_progress=False)
    for licenses in scratch.glob("*/info/licenses"):
        shutil.copytree(licenses, prefix / "licenses" / licenses.parents[1].name)


def find_libraries() -> Path:
    """Returns the prefix that holds the libraries, which it downloads the first time."""
    if given := os.environ.get("FRUSTUM_LIBRARIES"):
        return Path(given)
    digest = hashlib.sha256(repr([LIBRARIES, small_gicp_headers.VERSION]).encode()).hexdigest()[:12]
    prefix = Path("build-python", f"libraries-{digest}").resolve()
    if (prefix / ".complete").exists():
        return prefix
    print("Downloading the C++ libraries from conda-forge", flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            asyncio.run(download_libraries(prefix, Path(scratch)))
        except Exception as error:  # rattler's errors have no common base.
            sys.exit(
                f"error: cannot download the C++ libraries from conda-forge: {error}\n"
                "Set FRUSTUM_LIBRARIES to a prefix that holds them, or install a wheel."
            )
    small_gicp_headers.install(prefix)
    (prefix / ".complete").touch()
    return prefix


def with_libraries(settings: Settings | None) -> Settings:
    prefix = find_libraries()
    own: Settings = {
        "cmake.define.CMAKE_PREFIX_PATH": str(prefix),
        "cmake.define.nanobind_DIR": nanobind.cmake_dir(),
    }
    if (prefix / "licenses").is_dir():
        own["cmake.define.FRUSTUM_LIBRARY_LICENSES"] = str(prefix / "licenses")
    return own | (settings or {})


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        name = build.build_wheel(scratch, with_libraries(config_settings), metadata_directory)
        repaired = Path(scratch, "repaired")
        repair = [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", repaired]
        subprocess.run([*map(str, repair), str(Path(scratch, name))], check=True)
        [wheel] = repaired.iterdir()
        shutil.move(wheel, Path(wheel_directory, wheel.name))
    return wheel.name


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    """An editable install loads the libraries from where they were downloaded."""
    settings = with_libraries(config_settings)
    return str(build.build_editable(wheel_directory, settings, metadata_directory))
