"""Run a command in a fresh process and print its seconds and peak memory as JSON.

A process of its own, because a child's recorded peak starts from its parent's.
"""

import json
import resource
import subprocess
import sys
import time


def measure(*command, allowed=(0,), **options):
    """Also returns the last line that the command printed."""
    words = [sys.executable, __file__, *map(str, command)]
    found = json.loads(subprocess.run(words, capture_output=True, check=True, **options).stdout)
    assert found["status"] in allowed, found["errors"]
    return found


if __name__ == "__main__":
    start = time.perf_counter()
    done = subprocess.run(sys.argv[1:], capture_output=True, text=True, check=False)
    seconds, peak = (
        time.perf_counter() - start,
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss,
    )
    found = {
        "seconds": seconds,
        "peak_memory_mb": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }
    found |= {"status": done.returncode, "errors": done.stderr[-2000:]}
    print(json.dumps(found | {"last_line": done.stdout.strip().rpartition("\n")[2]}))
