"""Where each start of the job begins and ends, in logs that people append to."""

from tlog.launches.finder import Launch, LaunchFinder

__all__ = ["Launch", "LaunchFinder"]
