"""Each explanation turns the evidence into candidates, and knows nothing of the others."""

from tlog.diagnosis.explanations.dead_thread import dead_thread
from tlog.diagnosis.explanations.detailed_error import detailed_error
from tlog.diagnosis.explanations.ended_from_outside import ended_from_outside
from tlog.diagnosis.explanations.exited import exited
from tlog.diagnosis.explanations.held_up import held_up
from tlog.diagnosis.explanations.killed import killed
from tlog.diagnosis.explanations.lost_peer import lost_peer
from tlog.diagnosis.explanations.own_error import own_error

EXPLANATIONS = (
    own_error,
    detailed_error,
    dead_thread,
    killed,
    held_up,
    ended_from_outside,
    exited,
    lost_peer,
)
