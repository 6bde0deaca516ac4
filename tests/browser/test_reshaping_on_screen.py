"""Merging, splitting and keeping, in a real browser."""


def test_segments_are_merged_split_kept_and_compared(demo):
    plain = demo.visit("segments").names()
    demo.control("Merge segment 2", "select").select_option("3")
    demo.settle().choose("Split segment 1", "into 3")
    edited = demo.names()
    assert len(edited) == len(plain) + 1
    # Each menu is ready for another use.
    assert set(demo.page.locator(".reshape option:checked").all_inner_texts()) == {"Merge", "Split"}
    assert demo.press("Keep this solution").press("Back to the 3 fitted segments").names() == plain
    demo.visit("segments/compare").type("Name of solution 1", "For the board")
    assert demo.text("h1").startswith('"Shown now" and "For the board" have')
    assert demo.press("Reopen").names() == edited
