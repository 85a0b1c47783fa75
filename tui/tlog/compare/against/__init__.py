"""A run against a good one: the settings that changed, and the messages that are new or gone."""

from tlog.compare.against.comparison import ChangedSetting, GoodRunComparison, Message
from tlog.compare.against.noise import NoiseMask

__all__ = ["ChangedSetting", "GoodRunComparison", "Message", "NoiseMask"]
