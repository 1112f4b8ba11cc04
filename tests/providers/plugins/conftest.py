import pytest

from tests.providers.plugins.vendors import serving


@pytest.fixture
async def vendors():
    async with serving() as stand_ins:
        yield stand_ins
