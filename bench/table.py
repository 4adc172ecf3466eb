"""Turn pytest-benchmark's JSON into a page: `python -m bench.table RUN.json PAGE.md`."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from compare.report.blocks import Bullets, Code, Heading, TextTable, markdown
from compare.report.numbers import BLANK, rough, seconds
from tests.known import MIXED_MODELS

TARGETS = {"pronouns": 150, "wells": 40} | dict.fromkeys(MIXED_MODELS, 10)
USUAL_TARGET = 15


def entries(run, kind):
    found = [each for each in run["benchmarks"] if each["extra_info"].get("kind") == kind]
    return [each["extra_info"] | {"median": each["stats"]["median"]} for each in found]


def megabytes(entry):
    return f"{rough(entry['peak_memory_mb'])} MB" if "peak_memory_mb" in entry else BLANK


def built_in_rate(samplers):
    rows = [
        [
            e["backend"],
            e["verdict"],
            seconds(e["seconds"]["sample"]),
            seconds(e["median"]),
            rough(e["ess_bulk"]),
            rough(e["ess_per_second"]),
        ]
        for e in samplers
        if e["case"] == "pronouns" and "seconds" in e
    ]
    return TextTable(
        ["backend", "verdict", "sampling", "with the harness", "bulk ESS", "ESS/s"], rows, 2
    )


def contests(samplers, misses):
    cases, rows = defaultdict(dict), []
    for entry in samplers:
        cases[entry["case"]][entry["backend"]] = entry
    for case, peers in cases.items():
        if "mh" not in peers or len(peers) < 2:
            continue
        ours, target = peers.pop("mh"), TARGETS.get(case, USUAL_TARGET)
        speeds = {
            label: entry.get("ess_per_second") or entry.get("at_most", 0)
            for label, entry in peers.items()
            if entry["verdict"] != "disagrees"
        }
        best = max(speeds, key=speeds.get)
        ratio, name = ours["ess_per_second"] / speeds[best], best
        theirs, times = rough(speeds[best]), f"{rough(ratio)}x"
        if peers[best]["verdict"] == "stopped":
            finished = [speed for label, speed in speeds.items() if "seeds" in peers[label]]
            others = f"; best finished: {rough(max(finished))}" if finished else ""
            name, theirs, times = f"{best} (stopped{others})", f"under {theirs}", f"over {times}"
        speed = rough(ours["ess_per_second"])
        rows.append([case, ours["verdict"], name, theirs, speed, times, f"{target}x"])
        if ratio < target or ours["verdict"] != "agrees":
            misses.append(
                f"{case}: mh {ours['verdict']}, at {rough(ratio)}x against a target of {target}x."
            )
    return TextTable(
        ["case", "mh", "best peer", "its ESS/s", "mh's ESS/s", "ratio", "target"], rows, 3
    )


def races(run, misses):
    rows = []
    for e in entries(run, "race"):
        rows.append(
            [
                e["title"],
                e["against"],
                *(seconds(e[k]) for k in ("ours", "theirs", "allowed")),
                rough(e["theirs"] and e["ours"] / e["theirs"]),
                megabytes(e),
            ]
        )
        if e["ours"] > e["allowed"]:
            misses.append(
                f"{e['title']}: {seconds(e['ours'])}, against a target of {seconds(e['allowed'])}."
            )
    return TextTable(
        ["what", "target", "ours", "theirs", "allowed", "ratio", "peak memory"], rows, 2
    )


def tasks(run):
    rows = [
        [
            e["task"],
            e["size"],
            seconds(e.get("cli_seconds")),
            BLANK if e.get("cli_only") else seconds(e["median"]),
            megabytes(e),
        ]
        for e in entries(run, "task")
    ]
    return TextTable(["task", "size", "command line", "API", "peak memory"], rows, 2)


def page(run):
    samplers, machine, misses = entries(run, "sampler"), run["machine_info"], []
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    contest_table, race_table = contests(samplers, misses), races(run, misses)
    return [
        Heading("Benchmarks", 1),
        f"Measured on {machine['hardware']}, with {versions}. Timings on this kind of shared "
        "machine move by a fifth from run to run. This page is written by:",
        Code("make bench"),
        Heading("Targets missed and cases lost"),
        Bullets(misses) if misses else "None in this run.",
        Heading("The built-in rate"),
        "Medians over five seeds, at 4 chains of 1,000 warm-up and 1,000 draws.",
        built_in_rate(samplers),
        Heading("mh against the best peer"),
        "The measure is the worst parameter's bulk ESS a second, on the same cores and settings. "
        "Compilation is left out for all; warm-up, and mh's fitting, are counted. A first call "
        "of under 0.5 s is made again for everyone, and the second is timed. Stan, nutpie and "
        "NumPyro run at the settings that suit each case, listed in bench/bench_samplers.py: "
        "diagonal, dense or low-rank metric, centred or not. On 20,000 rows only NumPyro and "
        "nutpie run. Those cases and the ones with scores of groups take one chain a core. mh and "
        "the leading peers take the median of up to five seeds, as many as fit in 2 s. A peer "
        "counts unless it disagrees. It is stopped once even an ESS of twice its draws could not "
        "make it the best peer (after 2 s at least) or bring it within a twentieth of mh (after "
        "10 s), and at the latest after 60 s. It is then credited with that ESS, so a ratio "
        "against it is a lower bound. tests/known.py defines the public cases.",
        contest_table,
        Heading("The tool against the alternatives"),
        "Whole processes are timed from start to exit, with warm caches; for ten million rows, "
        "each side's best of three counts. An adapter and its library take turns in one process "
        "(bench/direct.py), and each one's best time counts; Pyro alone runs in eager mode, "
        "since its JIT needs an older torch. One core and two take turns likewise, and the "
        "benchmark fails if two are slower.",
        race_table,
        Heading("Readers and verbs"),
        "The command line is timed from a cold start, and the API with its imports done. Memory is "
        "the largest process's; where there is no command line, it is what the call allocates. "
        "A first make run is timed only with ARGS=--first-run.",
        tasks(run),
    ]


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(markdown(page(json.loads(Path(sys.argv[1]).read_text()))))
