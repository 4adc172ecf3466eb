from bench.regressions import regressions


def saved_run(ess_per_second, seconds):
    sampler = {"kind": "sampler", "verdict": "agrees", "ess_per_second": ess_per_second}
    return {
        "benchmarks": [
            {"name": "mh", "extra_info": sampler, "stats": {"median": 1.0}},
            {"name": "read", "extra_info": {"kind": "task"}, "stats": {"median": seconds}},
        ]
    }


def test_lost_speed_lost_ess_and_lost_benchmarks_are_regressions():
    def names(new):
        return [line.split(":")[0] for line in regressions(saved_run(100, 1), new, 1.5)]

    assert names(saved_run(80, 1.2)) == []
    assert names(saved_run(50, 1)) == ["mh"]
    assert names(saved_run(100, 2)) == ["read"]
    assert names({"benchmarks": []}) == ["mh", "read"]


def test_a_stuck_sampler_has_no_speed_to_lose():
    working, stuck = saved_run(100, 1), saved_run(None, 1)
    assert list(regressions(stuck, stuck, 1.5)) == []
    assert len(list(regressions(working, stuck, 1.5))) == 1
