"""The axes chosen on Targets are those of the files."""

import io

from pptx import Presentation


def test_chosen_axes_outlive_a_restart_and_reach_the_slides_and_the_command(demo):
    demo.visit("segments/targets")
    across, up = demo.values("targets.set_axis")
    assert across != up
    demo.use("targets.set_axis", across, side="up").use("targets.set_axis", up, side="across")
    assert demo.restart().values("targets.set_axis") == [up, across]
    said = demo.text()
    deck = Presentation(io.BytesIO(demo.download("slides.pptx")))
    assert "is highest in" in (title := deck.slides[3].shapes.title.text)
    assert title in said
    assert f"--across {up}" in demo.code()[0]
