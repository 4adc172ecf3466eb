from hypothesis import given, settings
from hypothesis import strategies as st

from compare.report.blocks import TextTable, plain_text


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("ab:=,./", min_size=1, max_size=80), min_size=1, max_size=4))
def test_a_terminal_table_fits_and_keeps_each_label_whole_and_before_its_numbers(labels):
    rows = [[label, *[f"{number}.12345"] * 8] for number, label in enumerate(labels)]
    text = plain_text([TextTable(["backend", *["value"] * 8], rows)])
    lines = text.splitlines()
    assert max(map(len, lines)) <= 80
    assert " ".join(lines[2:]).split() == [cell for row in rows for cell in row]
