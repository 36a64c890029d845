import pytest

from .cases import fitted


@pytest.fixture(params=["binary", "multiclass", "regression"])
def kind(request):
    return request.param


@pytest.fixture
def model(kind):
    return fitted(kind).model_
