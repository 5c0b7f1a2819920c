"""Put the headers and the licence of small_gicp into a prefix, from its source archive on PyPI.

python small_gicp_headers.py PREFIX
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

VERSION = "1.0.1"
SHA256 = "e0b1a03a87da154b53b489cce7079b5be02ba17723f89c4161f8311b564ca0b1"


def install(prefix: Path) -> None:
    """Does nothing if the prefix has them."""
    licence = prefix / "licenses" / f"small_gicp-{VERSION}" / "LICENSE"
    if licence.exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        wanted = Path(scratch, "requirements.txt")
        wanted.write_text(f"small_gicp=={VERSION} --hash=sha256:{SHA256}")
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
        flags = ["--no-deps", "--no-binary", "small_gicp", "--dest", scratch, "-r", str(wanted)]
        # An older pip that is building frustum would hand its backend's path on to this one.
        own = {name: value for name, value in os.environ.items() if "BACKEND_PATH" not in name}
        if subprocess.run(pip + flags, env=own, check=False).returncode != 0:
            sys.exit("error: cannot download small_gicp from PyPI")
        source = Path(scratch, f"small_gicp-{VERSION}")
        subprocess.run(["tar", "-xzf", f"{source}.tar.gz", "-C", scratch], check=True)
        shutil.copytree(source / "include", prefix / "include", dirs_exist_ok=True)
        licence.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / "LICENSE", licence)


if __name__ == "__main__":
    install(Path(sys.argv[1]))
