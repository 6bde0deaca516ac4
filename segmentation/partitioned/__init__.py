"""Tables too large for one process, through Dask. Needs the `dask` extra."""

from importlib.util import find_spec

from segmentation.core.notices import SegmentationError

if find_spec("dask") is None or find_spec("distributed") is None:
    raise SegmentationError(
        'A folder of Parquet files needs Dask; run: pip install "dask[dataframe,distributed]"'
    )
