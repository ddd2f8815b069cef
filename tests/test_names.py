"""Our numbering of names, against Arrow's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factorscore.io import names


@given(st.lists(st.lists(st.text("ab\0é", max_size=20), max_size=150), max_size=4))
def test_many_names_are_numbered_as_few_are(lists):
    arrays = [names.texts(["unused", *values, *values[::2]])[1:] for values in lists]
    expected_numbers, expected_names = names.number(arrays)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(names, "MANY_NAMES", 0)
        numbers, distinct = names.number(arrays)
    assert distinct.equals(expected_names)
    assert [list(part) for part in numbers] == [list(part) for part in expected_numbers]
