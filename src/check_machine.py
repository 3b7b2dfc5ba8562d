"""Says, before `make setup` installs anything, if the locked packages cannot run here."""

import platform
import sys


def find_fault():
    if not (3, 11) <= sys.version_info < (3, 14):
        return "regsweep needs Python 3.11 to 3.13; name one, as in: make setup PYTHON=python3.12"
    if platform.system() == "Windows":
        return "regsweep's workers need Linux or macOS. On Windows, set it up inside WSL."
    if platform.system() != "Darwin":
        return None
    if platform.machine() != "arm64":
        return (
            "regsweep cannot be set up on an Intel Mac: the PyTorch that it needs has no build for "
            "one. Use Linux, for instance in a container. If this Mac has Apple silicon, this "
            "Python is an Intel build; name an arm64 one, as in: "
            "make setup PYTHON=/opt/homebrew/bin/python3.12"
        )
    release = platform.mac_ver()[0]
    if release and int(release.split(".")[0]) in (11, 12, 13):
        return "regsweep needs macOS 14 or later: its PyTorch has no build for macOS " + release
    return None


if __name__ == "__main__":
    sys.exit(find_fault())
