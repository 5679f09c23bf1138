import pytest


@pytest.fixture
def anyio_backend():
    """With this, a test that is marked `anyio` may be `async`."""
    return "asyncio"
