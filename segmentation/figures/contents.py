"""The chapters of a result, in the order of the report."""

from segmentation.figures import choosing, comparing, crosstabs, labels, method, peers, profiles, stability

CHAPTERS = (
    profiles.CHAPTER,
    crosstabs.CHAPTER,
    labels.CHAPTER,
    peers.CHAPTER,
    comparing.CHAPTER,
    stability.CHAPTER,
    choosing.CHAPTER,
    method.CHAPTER,
)
