"""No result moves unnoticed. After a deliberate change, `tests/pinned/pin.py --write` pins the new ones."""
import pytest

import pin


@pytest.mark.parametrize("case", pin.CASES)
def test_a_result_is_as_pinned(ks, case):
    assert pin.differences(pin.pinned(case), pin.result(ks.program, case)) == []


def test_no_pinned_result_has_lost_its_case():
    assert {path.stem for path in (pin.HERE / "results").iterdir()} == set(pin.CASES)


def test_a_small_change_and_a_lost_key_both_count():
    assert pin.differences({"a": 1.0, "b": None, "c": 2}, {"a": 1.0001, "c": 2.0}) == [
        "a: 1.0 -> 1.0001", "b: None -> (absent)"]
