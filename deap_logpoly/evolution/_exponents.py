"""The mutation that fits exponents, and so finds ratios and power laws."""

from deap import gp

from ._guide import Guide


def mutExponents(individual: gp.PrimitiveTree, guide: Guide) -> tuple[gp.PrimitiveTree]:
    """Fit a sum of products of powers of the positive columns, if that improves on the parent.

    Products are added one at a time. Their exponents are fitted as real numbers, and rounded to
    halves. Those of the parent's terms that still pay their price are kept. The tree remains sums
    and products, of terminals that include 1/x, sqrt(x) and 1/sqrt(x).

    Parameters
    ----------
    individual
        A tree, which is changed in place.
    guide
        The ``guide`` of a toolbox that was made with ``Settings(powers=True)``.

    Examples
    --------
    >>> X, y, _ = lp.datasets.make_power_law("pendulum", 200, random_state=0)
    >>> toolbox = lp.make_regression_toolbox(X, y, lp.Settings(powers=True))
    >>> toolbox.register("mutate", lp.mutExponents, guide=toolbox.guide)
    >>> (child,) = toolbox.mutate(toolbox.individual())
    >>> toolbox.model(child).terms
    ['sqrt(L/g)']
    """
    if not guide.grammar.wants_powers:
        raise ValueError("mutExponents needs a toolbox that was made with Settings(powers=True).")
    if child := guide.with_exponents(guide.polynomial(individual)):
        guide.rewrite(individual, child)
    return (individual,)
