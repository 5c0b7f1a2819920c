"""Pack the libraries of a conda environment as a prefix for CMake, which works in any folder.

    pack_libraries.py ENVIRONMENT_FILE PREFIX EXTRA ARCHIVE

It packs the packages that the environment's file lists, less those that the offline build leaves
unused, and the shared libraries that they load. It adds all that is in the prefix EXTRA.
"""

import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

LEFT_OUT = {
    # The other machine has its own.
    *("gxx_linux-64", "cmake", "ninja", "ccache", "libtorch", "openmpi"),
    # The offline preset turns off what needs these.
    *("libcurl", "openssl", "onnxruntime-cpp", "libprotobuf", "pcl", "librerun-sdk", "libzip"),
    "onednn",
}
# What a build reads of a package: headers, CMake's package files and shared libraries.
BUILD_FILE = re.compile(r"include/.*|.*/cmake/.*|lib/[^/]*\.so[.0-9]*")
# Other interfaces than the C ones of HDF5 and libjpeg.
UNUSED_FILE = re.compile(r".*\.mod|lib/libhdf5[^.].*|.*turbojpeg.*|.*/cmake/libjpeg-turbo/.*")


def files_of_listed_packages(description: Path, prefix: Path) -> set[Path]:
    dependencies = description.read_text().partition("\ndependencies:")[2]
    names = set(re.findall(r"^ +- ([\w.-]+)", dependencies, re.MULTILINE)) - LEFT_OUT
    records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    return {
        prefix / file
        for record in records
        if record["name"] in names
        for file in record["files"]
        if BUILD_FILE.fullmatch(file) and not UNUSED_FILE.fullmatch(file)
    }


def with_link_targets(files: set[Path]) -> set[Path]:
    targets = {file.parent / file.readlink() for file in files if file.is_symlink()}
    return files | with_link_targets(targets) if targets else files


def with_loaded_libraries(files: set[Path], prefix: Path) -> set[Path]:
    """Adds what the shared libraries load from the prefix, also under the linker's names."""
    shared = [file for file in with_link_targets(files) if ".so" in file.name]
    listing = subprocess.run(["ldd", *shared], capture_output=True, text=True).stdout
    names = {Path(path).name for path in re.findall(f"=> ({re.escape(str(prefix))}/.*) ", listing)}
    names |= {name.partition(".so")[0] + ".so" for name in names}
    loaded = {prefix / "lib" / name for name in names}
    return with_link_targets(files | {file for file in loaded if file.exists()})


def content_of(file: Path, prefix: Path) -> bytes:
    if ".so" in file.name and file.read_bytes().startswith(b"\x7fELF"):
        with tempfile.NamedTemporaryFile() as stripped:
            strip = prefix / "bin/x86_64-conda-linux-gnu-strip"
            subprocess.run([strip, "--strip-debug", "-o", stripped.name, file], check=True)
            return Path(stripped.name).read_bytes()
    return file.read_bytes()


def main() -> None:
    description, prefix, extra, target = map(Path, sys.argv[1:])
    files = with_loaded_libraries(files_of_listed_packages(description, prefix), prefix)
    temporary = target.with_name(f".{target.name}.tmp")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(temporary, "w:xz") as archive:
        for folder in sorted(extra.iterdir()):
            archive.add(folder, folder.name)
        for file in sorted(files):
            entry = tarfile.TarInfo(str(file.relative_to(prefix)))
            if file.is_symlink():
                entry.type, entry.linkname = tarfile.SYMTYPE, str(file.readlink())
                archive.addfile(entry)
                continue
            content = content_of(file, prefix)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    temporary.replace(target)
    print(f"Wrote {target}: {len(files)} files, {target.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
