"""Downloads the package's C and C++ libraries from conda-forge."""

import asyncio
import hashlib
import shutil
import sys
import tempfile
from pathlib import Path

import private_libraries
import rattler
import small_gicp_headers

# Protocol Buffers, pugixml, TBB and yaml-cpp are at versions that GCC 12 built. Later ones need a
# newer C++ library than Debian 12 and Ubuntu 22.04 have. Later versions of libcurl bring 30 MB of
# ICU with them.
LIBRARIES = {
    "bzip2": "1.*",
    "cli11": "2.*",
    "eigen": "5.*",
    "fast_float": "8.*",
    "fmt": "12.*",
    "isa-l": "2.*",
    "keyutils": "1.*",
    "krb5": "1.*",
    "libcurl": "8.20.*",
    "libexif": "0.6.*",
    "libjpeg-turbo": "3.*",
    "liblzf": "3.*",
    "libnghttp2": "1.*",
    "libpng": "1.6.*",
    "libprotobuf": "3.21.*",
    "libssh2": "1.*",
    "libzip": "1.*",
    "libzlib": "1.*",
    "nlohmann_json": "3.*",
    "onednn": "3.12.* threadpool*",
    "onnxruntime-cpp": "1.24.* *_cpu",
    "openssl": "3.*",
    "pugixml": "1.14.*",
    "simdutf": "8.*",
    "tbb": "2021.11.*",
    "tbb-devel": "2021.11.*",
    "tomlplusplus": "3.*",
    "yaml-cpp-static": "0.8.*",
    "zlib": "1.*",
    "zstd": "1.*",
}

# Where the libraries believe that they are. OpenSSL would otherwise take its settings and
# certificates from the build folder, which any user can make again under /tmp.
_NO_PREFIX = "/nonexistent"


async def _download(prefix: Path, scratch: Path) -> None:
    """Leaves out the dependencies that LIBRARIES does not name, such as the compiler's own."""
    solution = await rattler.solve(
        ["conda-forge"],
        [f"{name} {version}" for name, version in LIBRARIES.items()],
        gateway=rattler.Gateway(cache_dir=scratch),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = [record for record in solution if record.name.normalized in LIBRARIES]
    await rattler.install(
        records,
        prefix,
        cache_dir=scratch,
        show_progress=False,
        alternative_target_prefix=_NO_PREFIX,
    )
    for licenses in scratch.glob("*/info/licenses"):
        shutil.copytree(licenses, prefix / "licenses" / licenses.parents[1].name)


def fetch() -> Path:
    """Returns the prefix that holds the libraries, which it downloads the first time."""
    digest = hashlib.sha256(repr([LIBRARIES, small_gicp_headers.VERSION]).encode()).hexdigest()[:12]
    prefix = Path("build-python", f"libraries-{digest}").resolve()
    if (prefix / ".complete").exists():
        return prefix
    print("Downloading the C++ libraries from conda-forge", flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            asyncio.run(_download(prefix, Path(scratch)))
        except Exception as error:  # rattler's errors have no common base.
            sys.exit(
                f"error: cannot download the C++ libraries from conda-forge: {error}\n"
                "Set FRUSTUM_LIBRARIES to a prefix that holds them, or install a wheel."
            )
    private_libraries.make_private(prefix)
    small_gicp_headers.install(prefix)
    (prefix / ".complete").touch()
    return prefix
