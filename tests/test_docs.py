"""The worked examples in the docs run, and show what the docs say."""

import json
import math
import re
import shlex
from pathlib import Path

import pytest

import compare
from compare.inputs.plan import AUDIT_PLAN, read_plan
from tests.commands import ROOT, cli
from tests.default_run import run_default_command
from tests.doc_figures import (
    assert_detectable_shift,
    assert_ess,
    assert_exact_figures,
    assert_figure,
    assert_r_hat,
    compute_ess_relative_error,
    read_figures,
)

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ESTIMATE_PAGE = "docs/estimate.md"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def follow(page):
    Path("examples").symlink_to(ROOT / "examples")
    for number, line in enumerate("".join(blocks(page, "sh")).splitlines()):
        cli(*shlex.split(line)[1:], "--out", number)
        yield compare.load(str(number))


def only_row(results):
    (row,) = results.backends.values()
    return row


def test_readme_table_matches_the_default_run(tmp_path_factory):
    record = compare.load(run_default_command(tmp_path_factory.getbasetemp())[1]).record
    exact, beta, data = record.reference.parameters["pi"], record.beta_reference, record.data
    for page in ("README.md", "docs/files.md"):
        assert_exact_figures(page, "{} accusatives among {}", data.successes, data.trials)
    assert_exact_figures("README.md", "exact posterior {} {}", exact.mean, exact.sd)
    assert_exact_figures("README.md", "Beta reference {} {}", beta.mean, beta.sd)
    assert_exact_figures("README.md", "The Beta reference, Beta({}, {})", beta.a, beta.b)
    for name, row in record.backends.items():
        template = f" {name} {row.verdict} " + "{} {} {} +/- {} {} sds {}"
        mean, sd, error, error_mcse, shift, seed_count = read_figures("README.md", template)
        pi = row.parameters["pi"]
        assert_figure(mean, pi.mean, pi.mcse)
        assert_figure(sd, pi.sd, pi.sd / math.sqrt(2 * min(pi.ess_bulk, pi.ess_tail)))
        assert_figure(error, abs(row.error.sds), max(row.error.mcse, float(error_mcse)))
        assert_detectable_shift(shift, row, int(seed_count))
        divergences = "-" if row.divergences is None else row.divergences
        ess, r_hat = read_figures("README.md", f" {name} {{}} {{}} {divergences} ")
        assert_ess(ess, row)
        assert_r_hat(r_hat, row)


def test_readme_counts_the_audit_cases():
    assert_exact_figures("README.md", "on {} hard cases", len(read_plan(AUDIT_PLAN).cases))


def test_the_tutorial_sampler_is_caught_and_fixed():
    page = "docs/your-sampler.md"
    faulty, fixed = map(only_row, follow("your-sampler.md"))
    assert (faulty.verdict, faulty.finding.feature) == ("disagrees", "location")
    assert faulty.r_hat < 1.01
    assert faulty.ess_bulk > 400
    assert fixed.verdict == "agrees", fixed.reason

    template = "its mean is {} posterior sds too high ({} Monte Carlo errors)"
    effect_size, z_score = read_figures(page, template)
    assert_figure(effect_size, faulty.finding.sds, faulty.finding.sds / faulty.finding.errors)
    assert_figure(z_score, faulty.finding.errors, standard_error=1)
    r_hat, ess = read_figures(page, "R-hat ({}) and ESS ({})")
    assert_r_hat(r_hat, faulty)
    assert_ess(ess, faulty)


def test_the_estimate_examples_lead_to_runs_on_the_same_data():
    pronouns, thinned, whole, coin, tosses = follow("estimate.md")
    assert only_row(whole).ess_bulk > 10 * only_row(thinned).ess_bulk
    for page, run in ((pronouns, thinned), (coin, tosses)):
        pi = only_row(run).parameters["pi"]
        assert page.record.data == run.record.data
        assert abs(pi.mean - page.record.posterior.mean) < 6 * pi.mcse
    assert {run.verdict for run in (thinned, whole, tosses)} == {"agrees"}
    assert_pronoun_figures(pronouns.record)
    assert_thinning_figures(thinned, whole)
    assert_coin_figures(coin.record, only_row(tosses))


def assert_pronoun_figures(record):
    template = "estimate is {}, and the exact posterior has mean {} and sd {}"
    values = record.frequentist.maximum_likelihood, record.posterior.mean, record.posterior.sd
    assert_exact_figures(ESTIMATE_PAGE, template, *values)
    assert len(record.intervals) == 6
    for interval in record.intervals.values():
        assert_exact_figures(ESTIMATE_PAGE, "six 95% intervals all round to [{}, {}]", *interval)

    template = "by over {} for {} of the {} other normal priors"
    threshold, miss_count, prior_count = read_figures(ESTIMATE_PAGE, template)
    errors = [abs(cell.monte_carlo.value - cell.log_evidence) for cell in record.prior_grid]
    assert_figure(prior_count, len(errors))
    # Only an error within a factor of two of the threshold is taken to depend on the seed.
    borderline_count = sum(0.5 < error / float(threshold) < 2 for error in errors)
    actual_count = sum(error > float(threshold) for error in errors)
    assert_figure(miss_count, actual_count, standard_error=math.sqrt(borderline_count) / 2)


def assert_thinning_figures(thinned, whole):
    for label, results in (("every 100th", thinned), ("all", whole)):
        template = f"| {label} " + "| {} | {} | {} posterior sds |"
        draw_count, ess, shift = read_figures(ESTIMATE_PAGE, template)
        (backend,) = results.backends
        assert_figure(draw_count, results.draws(backend).posterior["pi"].size)
        assert_ess(ess, only_row(results))
        assert_detectable_shift(shift, only_row(results))
    (percent_lost,) = read_figures(ESTIMATE_PAGE, "throws away {}% of the information")
    percent_kept = 100 * only_row(thinned).ess_bulk / only_row(whole).ess_bulk
    standard_error = percent_kept * compute_ess_relative_error(only_row(thinned).ess_bulk)
    assert_figure(percent_lost, 100 - percent_kept, standard_error)


def assert_coin_figures(record, row):
    beta, intervals = record.conjugate, record.intervals
    for template, values in {
        "gives {} heads": [record.data.successes],
        "Beta({}, {}): its mean of {}": [beta.a, beta.b, record.posterior.mean],
        "the observed {}": [record.frequentist.maximum_likelihood],
        "95% interval, [{}, {}]": intervals["equal_tailed"],
        "Clopper-Pearson's [{}, {}]": intervals["clopper_pearson"],
    }.items():
        assert_exact_figures(ESTIMATE_PAGE, template, *values)
    mean, ess = read_figures(ESTIMATE_PAGE, "with a mean of {} and an ESS of {}")
    assert_figure(mean, row.parameters["pi"].mean, row.parameters["pi"].mcse)
    assert_ess(ess, row)


def test_mixed_model_page_counts_its_levels():
    page = "docs/mixed-models.md"
    command = re.search(r"sampler-compare (.*--dry-run)", (ROOT / page).read_text())[1]
    terms = json.loads(cli(*shlex.split(command), "--json", cwd=ROOT).stdout)["data"]["terms"]
    assert_exact_figures(page, "their {} and {} levels", *(term["levels"] for term in terms))


def test_the_python_examples_run():
    names = {}
    exec("".join(blocks("estimate.md", "python") + blocks("results.md", "python")), names)
    assert names["results"].record.data.successes == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https://)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
