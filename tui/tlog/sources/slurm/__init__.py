"""`--job`: ask Slurm about jobs, and read their output."""

from tlog.sources.slurm.job import SlurmJob

__all__ = ["SlurmJob"]
