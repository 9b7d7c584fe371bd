import pytest

from tests.pickup.exchange import Exchange


@pytest.fixture
def exchange(feedport, remote):
    return Exchange(feedport, remote)


@pytest.fixture
def folder_exchange(feedport, folder_remote):
    return Exchange(feedport, folder_remote)
