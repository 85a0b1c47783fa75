"""Where a verdict points: in the log, and in the user's code."""

from __future__ import annotations

import re

from tlog.app.model.occurrences import Occurrences
from tlog.diagnosis.verdict import Verdict
from tlog.events.frames import Frame, read_frame
from tlog.labels.line import Line
from tlog.labels.rows import Place
from tlog.ranks.roster import StreamKey
from tlog.run import Snapshot

_FILE_AND_LINE = re.compile(r"(?<![^\s\"'(\[])([^\s\"'(\[:…]{1,400}\.py):([0-9]{1,9})\b")


def place_of_answer(snapshot: Snapshot) -> Place | None:
    """The cause, the last line of a rank that holds the job up, the first bad loss, or the stop."""
    if not (verdict := snapshot.verdict):
        return None
    for error in verdict.failures or verdict.open_errors:
        return error.first.line.place
    for rank in verdict.hang.ranks if verdict.hang else ():
        if (stream := snapshot.roster.find(StreamKey(rank))) and stream.lasts:
            return stream.lasts[0]
    if verdict.loss_went_bad and verdict.progress.line:
        return verdict.progress.line.place
    if verdict.last_output and verdict.progress.last:  # steps, and then no end
        return (snapshot.stall and snapshot.stall.last) or verdict.last_output.line.place
    return None


def frame_of_cause(verdict: Verdict | None) -> Frame | None:
    """The user's own, if there is one."""
    if verdict and verdict.hang and verdict.hang.site:
        return verdict.hang.site
    for cause in verdict.failures or verdict.open_errors if verdict else ():
        return cause.user_frame or next(reversed(cause.first.event.frames), None)
    return None


def frame_at(line: Line, occurrences: Occurrences) -> Frame | None:
    """The frame that a line belongs to or names. An error's line stands for its own frame."""
    occurrence = occurrences.around(line.place)
    for frame in occurrence.event.frames if occurrence else ():
        if any(each.place == line.place for each in frame.lines):
            return frame
    own = occurrence.event.user_frame if occurrence else None
    return read_frame(line, line.message[:2000]) or own or frame_named(line.message)


def frame_named(text: str) -> Frame | None:
    found = _FILE_AND_LINE.search(text[:2000])
    return Frame(found[1], int(found[2]), "") if found else None
