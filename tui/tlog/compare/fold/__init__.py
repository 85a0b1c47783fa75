"""One line for what many ranks say alike, and a count for what repeats."""

from tlog.compare.fold.folded import Folded, FoldedLine, fold

__all__ = ["Folded", "FoldedLine", "fold"]
