"""The controls for a file that could not be read."""

from dashboard.views import reading
from dashboard.views.settings import set_reading
from segmentation.tables import ReadOptions


def test_a_damaged_spss_file_is_offered_no_separator():
    def card(file, **more):
        return reading.card(None, ReadOptions(), set_reading, file=file, **more)

    assert card("wave.SAV") is None
    assert "encoding" in str(card("wave.sav", named=["encoding"]))
    assert "separator" in str(card("wave.csv"))
