import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from factorscore.kernels import ascending

NUMBERS = st.lists(st.integers(0, 30) | st.integers(0, 10**6)).map(lambda some: np.array(some, int))


@given(NUMBERS, NUMBERS)
def test_sets_of_numbers_are_numpys(some, others):
    left, right = ascending.distinct(some), ascending.distinct(others)
    assert left.tolist() == np.unique(some).tolist()
    both = ascending.union(left, right)
    assert both.tolist() == np.union1d(some, others).tolist()
    assert both[ascending.places_in(both, others)].tolist() == others.tolist()
