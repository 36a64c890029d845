import pytest

from .databases import DATABASES


@pytest.fixture(scope="session", params=DATABASES)
def database(request):
    database = DATABASES[request.param]()
    yield database
    database.close()
