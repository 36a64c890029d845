from ..pages import without_figures  # noqa: F401
