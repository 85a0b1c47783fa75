"""A terminal explorer for the logs of multi-rank PyTorch jobs. It has no public Python API."""

__version__ = "0.2.0"
