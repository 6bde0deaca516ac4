"""The typing tool: the few questions that best recover the segments, and a workbook that applies them."""
