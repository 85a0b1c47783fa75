"""What to do about a verdict. This adds to a finished verdict, and never changes its cause."""

from tlog.diagnosis.advice.advise import advise
from tlog.diagnosis.advice.next_action import after_stall
from tlog.diagnosis.advice.rank_labels import label_advice

__all__ = ["advise", "after_stall", "label_advice"]
