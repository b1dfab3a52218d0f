import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes as a file and returns its path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
