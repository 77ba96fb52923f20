import pytest

from support.studio_client import Client


@pytest.fixture
def preferences(tmp_path, monkeypatch):
    path = tmp_path / "config" / "studio.json"
    monkeypatch.setattr("chordwire.studio.setup.preferences_path", lambda: path)
    return path


@pytest.fixture
def client(tmp_path, preferences):
    with Client(tmp_path / "takes") as client:
        yield client
