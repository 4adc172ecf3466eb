"""Only the sampler's own code and the model can decline a model. A library's error is a failure."""

from functools import partial
from pathlib import Path

import pytest

import compare
from tests.commands import EXAMPLE, cli
from tests.jobs import run_once
from tests.models import small_model

CROSSED = small_model([("subject", 3, ["intercept"]), ("item", 2, ["intercept"])])
LIBRARY = """
from functools import wraps

def solve():
    raise NotImplementedError("no solver")

def decorate(function):
    return wraps(function)(lambda *arguments: function(*arguments))

def prepare(model, settings):
    raise NotImplementedError("too wide")
"""
HEADER = """
import contextlib
import library

def decline(*_):
    raise NotImplementedError("too wide")

def convert_error():
    try:
        library.solve()
    except NotImplementedError as error:
        raise NotImplementedError("too wide") from error

def reraise():
    try:
        library.solve()
    except NotImplementedError as error:
        raise error
"""


def run_source(source):
    Path("library.py").write_text(LIBRARY)
    Path("mine.py").write_text(f"{HEADER}\n{source}\n")
    return run_once("mine.py", model=CROSSED)[0]


def define_prepare(body):
    return f"def prepare(model, settings):\n    {body}"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (define_prepare("decline()"), "too wide"),
        (define_prepare("with contextlib.nullcontext(): raise NotImplementedError"), "not imp"),
        (define_prepare("convert_error()"), "too wide"),
        (define_prepare("model.group"), "one random intercept"),
        (define_prepare("import jax; jax.jit(decline)(0.0)"), "too wide"),
        (define_prepare("import jax; jax.jit(lambda x: x[model.group])(0.0)"), "one random"),
        ("prepare = library.decorate(decline)", "too wide"),
        ("from library import prepare", "too wide"),
    ],
)
def test_error_from_sampler_or_model_declines(source, reason):
    record = run_source(source)
    assert record.declined, record.failure
    assert reason in record.failure


@pytest.mark.parametrize(
    "body",
    [
        "library.solve()",
        "reraise()",
        "return decline",  # raised while sampling
        # Raised in C, so the sampler's frame is the innermost.
        "memoryview(bytes(4)).cast('B', (2, 2))[0]",
        # JAX removes its own frames from the traceback.
        "import jax; jax.jit(lambda x: jax.numpy.pad(x[None], 1, 'unknown'))(0.0)",
    ],
)
def test_error_from_library_fails(body):
    record = run_source(define_prepare(body))
    assert not record.declined
    assert record.failure.startswith("NotImplementedError: ")
    assert "NotImplementedError" in Path("o", record.log).read_text()


def test_python_callables_can_decline():
    def prepare(model, settings, reason="function"):
        raise NotImplementedError(reason)

    class Sampler:
        def __call__(self, model, settings):
            raise NotImplementedError("object")

    results = compare.run(backends=[prepare, partial(prepare, reason="partial"), Sampler()])
    assert [(row.declined, row.reason) for row in results.backends.values()] == [
        (True, "function"),
        (True, "partial"),
        (True, "object"),
    ]


def test_audit_fails_a_sampler_whose_library_raises_on_multivariate_cases():
    Path("library.py").write_text(LIBRARY)
    body = "return mh.prepare(model, settings) if model.is_one_rate else library.solve()"
    Path("mine.py").write_text(f"import library\nfrom backends import mh\n{define_prepare(body)}")
    results = compare.audit("mine.py", cases=["coin", "funnel"])
    assert (results.verdict, results.exit_status) == ("failed", 1)
    assert "NotImplementedError: no solver" in " ".join(repr(results).split())


@pytest.mark.parametrize("command", ["audit", "sweep"])
def test_every_declined_case_is_listed_with_its_reason(command):
    Path("plan.toml").write_text(
        f"backends = ['{EXAMPLE}']\n"
        "[[data]]\nname = 'separation'\nsimulate = '0.5/20,predictors=1'\n"
        "[[data]]\nname = 'funnel'\nsimulate = '0.5/20,groups=2'\n"
    )
    audit = ["--backend", EXAMPLE, "--case", "separation", "--case", "funnel"]
    done = cli(command, *(audit if command == "audit" else ["plan.toml"]), "--out", "o")
    expected = "declined 2 cases (separation; funnel): this sampler is for one rate."
    assert expected in " ".join(done.stdout.split())
    assert expected in Path("o/report.md").read_text()
    assert done.returncode == 3
