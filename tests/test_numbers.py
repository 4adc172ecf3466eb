import pytest
from hypothesis import given
from hypothesis import strategies as st

from compare.report import numbers


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.271034, 0.00007, "0.27103"),
        (-9.26402, 0.04, "-9.26"),
        (1234.5, 30, "1230"),
        (3.12843e-06, 3e-8, "3.13e-06"),
        (-0.0004, 0.01, "0.00"),
    ],
)
def test_a_number_stops_at_its_errors_first_digit(value, error, text):
    assert numbers.measured(value, error) == text


@given(st.floats(-1e6, 1e6), st.floats(1e-9, 1e3))
def test_rounding_never_costs_more_than_the_error(value, error):
    assert abs(float(numbers.measured(value, error)) - value) <= error


@given(st.floats(0.1, 9e8))
def test_a_compact_number_fits_its_column(value):
    assert len(numbers.compact(value)) <= 5
