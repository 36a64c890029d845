import pytest

from ..pages import figures, without_figures  # noqa: F401
from .cases import fitted


@pytest.fixture(params=["binary", "multiclass", "regression"])
def kind(request):
    return request.param


@pytest.fixture
def model(kind):
    return fitted(kind).model_
