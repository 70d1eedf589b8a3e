import pytest


@pytest.fixture(autouse=True)
def own_skills(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
