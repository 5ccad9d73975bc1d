"""Running a page's code blocks as a reader would, in the current folder.

A block after a line such as `tune.yaml`: is saved under that name, and one after
<!-- not run --> is skipped. A page's Python blocks are one program, which runs first.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^(?P<before>.*)\n+```(?P<language>\w+)\n(?P<code>(?s:.*?))^```$", re.MULTILINE)


def run(*command, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "HOME": str(Path.cwd()), **variables}
    env.pop("COVERAGE_PROCESS_CONFIG", None)  # measuring would double a short command's time
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def follow(page, preamble="", **variables):
    """What the blocks print. They reach the server at QUANTILER_URL, also for localhost:8000."""
    url = variables.get("QUANTILER_URL") or os.environ["QUANTILER_URL"]
    programs = {"python": "", "sh": ""}
    for block in BLOCK.finditer((ROOT / page).read_text("utf-8")):
        if file := re.fullmatch(r"`([\w.]+)`:", block["before"]):
            Path(file[1]).write_text(block["code"], "utf-8")
        elif block["before"] != "<!-- not run -->":
            programs[block["language"]] += block["code"].replace(" localhost:8000", f" {url}")
    printed = ""
    if programs["python"]:
        Path("guide.py").write_text(preamble + programs["python"], "utf-8")
        printed += run(sys.executable, "guide.py", **variables)
    return printed + run("sh", "-ec", programs["sh"], **variables)
