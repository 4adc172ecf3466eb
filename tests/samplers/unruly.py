"""An exact sampler for a Beta posterior that misbehaves on request: `unruly.py:act=hang`."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def prepare(model, settings, act="behave", pause=0.0, needs=None):
    if act == "decline":
        raise NotImplementedError("not today")
    if act == "no-sampler":
        return None
    prior, wins = model.priors.intercept, model.successes.sum()

    def sample(seed):
        time.sleep(pause)
        if needs and not Path(needs).exists():
            raise FileNotFoundError(needs)
        shape = (settings.chains, settings.draws)
        pi = np.random.default_rng(seed).beta(
            prior.a + wins, prior.b + model.trials.sum() - wins, shape
        )
        match act:
            case "print":
                print("noise")
                os.write(1, b"more noise\n")
            case "raise":
                raise ValueError("a *bad* | step")
            case "exit":
                sys.exit(3)
            case "crash":
                ctypes.string_at(0)
            case "hang":  # with a child, and without ever letting another thread run
                subprocess.Popen(["sleep", "1000"])
                Path("hanging").touch()
                ctypes.PyDLL(None).sleep(1000)
            case "fork":
                os.fork()
            case "bytes":
                raise ValueError(os.fsdecode(b"caf\xe9"))
            case "nan":
                pi[0, 5] = np.nan
            case "transpose":
                pi = pi.T
            case "misname":
                return {"theta": pi}
        return {"pi": pi}

    return sample
