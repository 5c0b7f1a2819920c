"""The build backend that pip calls: scikit-build-core, with a step before it.

That step downloads the C and C++ libraries from conda-forge, and small_gicp from PyPI. The build
copies the shared ones into the package. Set FRUSTUM_LIBRARIES to a prefix, such as /usr, to build
against the libraries there instead, which then stay where they are.
"""

import os
from pathlib import Path

import conda_libraries
import nanobind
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


def with_libraries(settings: Settings | None) -> Settings:
    given = os.environ.get("FRUSTUM_LIBRARIES")
    prefix = Path(given) if given else conda_libraries.fetch()
    own: Settings = {
        "cmake.define.CMAKE_PREFIX_PATH": str(prefix),
        "cmake.define.FRUSTUM_PRIVATE_LIBRARIES": "" if given else str(prefix),
        "cmake.define.nanobind_DIR": nanobind.cmake_dir(),
    }
    return own | (settings or {})


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = with_libraries(config_settings)
    return str(build.build_wheel(wheel_directory, settings, metadata_directory))


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = with_libraries(config_settings)
    return str(build.build_editable(wheel_directory, settings, metadata_directory))
