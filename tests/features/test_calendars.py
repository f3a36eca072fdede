import re

import pandas as pd
import pytest

from treetrial.data.checks import Checks
from treetrial.errors import InputError
from treetrial.features.forecast.holidays import days_around_holidays, note_regional_holidays


def is_holiday(day, place):
    return days_around_holidays(pd.DatetimeIndex([day]), place)[0][0] == 0


def notes(place):
    checks = Checks("data.csv")
    note_regional_holidays(pd.Series(pd.date_range("2024-01-01", "2024-12-31")), place, checks)
    return [each["message"] for each in checks.notes]


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize(
    ("place", "day"),
    [
        ("DE-Augsburg", "2024-08-08"),
        ("DE-Baden-Württemberg", "2024-01-06"),
        ("GB-England", "2024-04-01"),
        ("BR-São Paulo Capital", "2024-01-25"),
        ("AU-VIC", "2024-11-05"),
    ],
)
def test_a_region_in_any_letter_case(place, day, case):
    assert is_holiday(day, case(place))
    assert not is_holiday(day, place[:2])


@pytest.mark.parametrize(
    ("country", "name", "day"),
    [
        ("GB", "Easter Monday", "2024-04-01"),
        ("au", "King's Birthday", "2024-06-10"),
        ("DE", "Reformation Day", "2024-10-31"),
        ("ES", "Maundy Thursday", "2024-03-28"),
    ],
)
def test_a_country_alone_names_what_it_misses_and_a_region_that_has_it(country, name, day):
    [message] = notes(country)
    assert name in message
    offered = re.search(r"one of (.*?)( and \d+ more)?$", message)[1].split(", ")
    assert any(is_holiday(day, place) for place in offered)
    assert not notes(offered[0])


def test_a_country_without_regional_holidays_needs_no_note():
    assert notes("DK") == notes("JP") == []


def test_a_misspelt_region_is_offered_the_right_one():
    with pytest.raises(InputError, match="Did you mean 'DE-Augsburg'") as refusal:
        is_holiday("2024-08-08", "DE-Augsberg")
    assert is_holiday("2024-08-08", str(refusal.value).split("'")[-2])
