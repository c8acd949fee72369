import csv

import pytest

from review.spreadsheets import csv_response


def round_trip(*cells):
    text = csv_response("sheet.csv", [cells]).getvalue().decode("utf-8-sig")
    return next(csv.reader(text.splitlines(keepends=True)))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", " =1", "\t1", "\r=1", "＝1+1", "＠A1"])
def test_text_that_could_start_a_formula_is_kept_as_text(text):
    assert round_trip(text) == [f"'{text}"]


def test_numbers_and_ordinary_text_are_left_alone():
    assert round_trip(-0.5, "花生", 'a "b",\nc', "", None) == ["-0.5", "花生", 'a "b",\nc', "", ""]
