"""Fail if a run is slower than a saved one: `python -m bench.regressions SAVED.json NEW.json`.

pytest-benchmark's own comparison ignores ESS a second, and passes a benchmark that has vanished.
"""

import argparse
import json
import sys
from pathlib import Path


def speeds(entry):
    """Figures for which more is better."""
    info = entry["extra_info"]
    if info.get("kind") == "sampler":
        return {"ESS a second": info["ess_per_second"]} if info.get("ess_per_second") else {}
    times = {"speed": info.get("ours", entry["stats"]["median"])}
    times |= {"command-line speed": info["cli_seconds"]} if "cli_seconds" in info else {}
    return {name: 1 / seconds for name, seconds in times.items()}


def regressions(saved, new, tolerance):
    now = {entry["name"]: entry for entry in new["benchmarks"]}
    for before in saved["benchmarks"]:
        name, after = before["name"], now.get(before["name"])
        if after is None:
            yield f"{name}: missing"
            continue
        verdict = after["extra_info"].get("verdict")
        if before["extra_info"].get("verdict") == "agrees" and verdict == "disagrees":
            yield f"{name}: now disagrees"
        for figure, old in speeds(before).items():
            # A peer that was stopped has only a ceiling on its speed.
            current = speeds(after).get(figure) or after["extra_info"].get("at_most", 0)
            if current < old / tolerance:
                yield f"{name}: {figure} fell to {current / old:.0%} of the saved run's"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saved", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--tolerance", type=float, default=1.5, help="the slowdown allowed")
    arguments = parser.parse_args()
    runs = (json.loads(path.read_text()) for path in (arguments.saved, arguments.new))
    found = list(regressions(*runs, arguments.tolerance))
    print("\n".join(found) or "No regression.")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
