import pytest

from deap_logpoly.desirability import LargerIsBetter, OnTarget, Overall, SmallerIsBetter


def test_the_three_shapes():
    values = [-1, 0, 1, 2, 3, 4, 5]
    assert LargerIsBetter(0, 4)(values).tolist() == [0, 0, 0.25, 0.5, 0.75, 1, 1]
    assert SmallerIsBetter(0, 2, shape=2)(values).tolist() == [1, 1, 0.25, 0, 0, 0, 0]
    assert OnTarget(0, 2, 4, high_shape=3)(values).tolist() == [0, 0, 0.5, 1, 0.125, 0, 0]


def test_overall_is_the_geometric_mean():
    overall = Overall(LargerIsBetter(0.5, 1), SmallerIsBetter(1, 215))
    assert overall(0.93, 8) == pytest.approx((0.86 * 207 / 214) ** 0.5)


def test_a_zero_vetoes_unless_it_has_a_floor():
    assert Overall(LargerIsBetter(0, 1), SmallerIsBetter(1, 9))(1, 9) == 0
    assert Overall(LargerIsBetter(0, 1), SmallerIsBetter(1, 9, floor=0.04))(1, 9) == pytest.approx(
        0.2
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: LargerIsBetter(1, 1), "below high"),
        (lambda: SmallerIsBetter(0, 1, shape=0), "shape"),
        (lambda: OnTarget(0, 3, 2), "between"),
        (lambda: Overall(LargerIsBetter(0, 1))(1, 2), "Expected 1"),
    ],
)
def test_bad_arguments_name_the_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
