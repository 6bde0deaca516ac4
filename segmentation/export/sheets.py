from segmentation.core.sheets import *  # noqa: F403
