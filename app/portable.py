"""What differs between Linux, macOS and Windows. Only the Linux branches have been run."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

_OPEN_FILES = 10_240  # the most that macOS grants under an unlimited hard limit
_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs"),
    *("lustre", "gpfs", "beegfs", "ceph", "ceph-fuse", "glusterfs", "panfs", "wekafs"),
    *("sshfs", "s3fs", "gcsfuse", "rclone"),
}


def network_file_system(path: Path) -> str | None:
    """Return the kind of network file system that the path is on, or None for a local disk."""
    path = path.resolve()
    if path.drive.startswith("\\\\"):
        return "a Windows share"
    mounts = [x for x in psutil.disk_partitions(all=True) if path.is_relative_to(x.mountpoint)]
    if not mounts:
        return None
    # Of two mounts at one place, the later covers the earlier.
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint))
    if "remote" in mount.opts.split(","):
        return "a Windows share"
    kind = mount.fstype.removeprefix("fuse.")
    return kind if kind in _NETWORK_FILE_SYSTEMS else None


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def child_options() -> dict[str, Any]:
    """Return options for `Popen` that give the child a process group, out of Ctrl-C's reach."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"process_group": 0}


def ask_to_stop(child: subprocess.Popen[bytes]) -> None:
    """Send SIGTERM. Windows has none, so there the child ends as in a crash."""
    if sys.platform == "win32":
        kill_tree(child)
    else:
        child.terminate()


def kill_tree(child: subprocess.Popen[bytes]) -> None:
    """End a child that was started with `child_options`, and whatever it has started."""
    if sys.platform == "win32":
        if child.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
    else:
        # macOS refuses to signal a group of which only zombies are left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def allow_many_connections() -> None:
    """Raise the limit on open files: a shell's usual 256 or 1,024 are too few for requests."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
