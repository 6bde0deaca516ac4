import io

import pytest

from dashboard.backend import Backend
from dashboard.workspace import Workspace


@pytest.fixture
def upload(tmp_path):
    """Store a table as the dashboard's upload does; gives the backend and the analysis's key."""

    def upload(frame):
        backend = Backend(Workspace(tmp_path / "workspace"))
        return backend, backend.workspace.create(io.BytesIO(frame.to_csv(index=False).encode()), "table.csv")

    return upload
