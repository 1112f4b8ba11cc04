import pytest

from tests.analytics.shop import COMPLAINTS, SHOP, obey


@pytest.fixture
async def open_shop(serve, fake):
    async def start(**settings):
        server = await serve(COMPLAINTS, SHOP, warm=False, predict=False, **settings)
        obey(fake)
        return server

    return start


@pytest.fixture
async def shop(open_shop):
    return await open_shop()


@pytest.fixture
async def any_shop(open_shop, database_url):
    """On each kind of database."""
    return await open_shop(database_url=database_url)
