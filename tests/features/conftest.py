import io

import pytest

from dashboard.desk import Desk
from dashboard.workspace import Workspace


@pytest.fixture
def upload(tmp_path):
    """Store a table as the dashboard's upload does; gives the desk and the analysis's key."""

    def upload(frame):
        desk = Desk(Workspace(tmp_path / "workspace"))
        return desk, desk.workspace.create(io.BytesIO(frame.to_csv(index=False).encode()), "table.csv")

    return upload
