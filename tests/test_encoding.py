"""Every reader decodes UTF-8, UTF-16 and Windows-1252 alike."""

import json
from types import SimpleNamespace

import pytest

import compare
from compare.inputs.draws.files import read_draws
from compare.inputs.encoding import decode_text
from compare.inputs.plan import read_plan
from compare.inputs.tables import open_table
from tests.commands import cli

ENCODERS = {
    "utf-8": lambda text: text.encode(),
    "utf-8 with BOM": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: f"\ufeff{text}".encode("utf-16-le"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
}
LABEL = "Bœuf à 5€"


@pytest.fixture(params=ENCODERS.values(), ids=ENCODERS)
def encode(request):
    return request.param


def read_values(path, name):
    return open_table(path).load([name])[name].values.tolist()


@pytest.mark.parametrize("label", ["≥65", "Δ", "µg", "±1", "→", "½", "é", "√n", "中"])
def test_valid_utf8_is_read_as_utf8(save, label):
    rows = "".join(f"{label},{index / 7:.2f},{index % 2}\n" for index in range(30))
    assert read_values(save(f"group,x,y\n{rows}"), "group") == [label]
    assert open_table(save(f"{label}t,x,y\na,0.5,1\nb,0.7,0\n")).names[0] == f"{label}t"


def test_csv_and_json_tables(save, encode):
    assert read_values(save(encode(f"g,y\r\n{LABEL},1\r\n")), "g") == [LABEL]
    records = json.dumps([{"g": LABEL, "y": 1}], ensure_ascii=False)
    assert read_values(save(encode(records)), "g") == [LABEL]


def test_conllu(save, encode):
    text = f"# newdoc id = {LABEL}\n1\tme\t_\t_\tPRP\t_\t0\tobj\t_\t_\n\n"
    assert read_values(save(encode(text), "a.conllu"), "document") == [LABEL]


def test_plan(save, encode):
    path = save(encode(f'[[data]]\nname = "{LABEL}"\ncounts = "1/2"\n'), "plan.toml")
    assert read_plan(path).cases[0].name == LABEL


def test_cmdstan_csv(save, encode):
    text = "# stan_version_major = 2\n# method = variational\nlp__,é\n0,9\n0,0.25\n0,0.5\n"
    assert read_draws(save(encode(text))).variables["é"].values.tolist() == [0.25, 0.5]


def test_coda(save, encode):
    save(encode("1 0.25\n2 0.5\n"), "CODAchain1.txt")
    draws = read_draws(save(encode("é 1 2\n"), "CODAindex.txt"))
    assert draws.variables["é"].values.tolist() == [0.25, 0.5]


@pytest.mark.parametrize("padding", ["", "a", "aa"])
def test_sample_boundary_inside_a_character(encode, padding):
    text = padding + "€€€," * 300_000
    assert set(decode_text(encode(text))) == set(text)


def test_installed_charset_detector_is_never_consulted(monkeypatch):
    detector = SimpleNamespace(detect=lambda content: {"encoding": "koi8-r"})
    monkeypatch.setattr("bs4.dammit.chardet_module", detector)
    assert decode_text(b"K\xf6ln \x81") == "Köln \x81"


def test_empty_file_error_is_one_line(save):
    assert cli("run", save("")).stderr.count("\n") == 1


def test_utf16_html_is_refused_by_name(save):
    with pytest.raises(compare.InputError, match="HTML or XML"):
        open_table(save("<html><table>".encode("utf-16")))
