"""What the scan looks for besides signatures: the shapes of events, whatever their error."""

from tlog.events.compile_marks import COMPILE_MARKS
from tlog.events.stack_marks import STACK_MARKS
from tlog.scan.hits import EventPatterns

# No event starts at these. The parts that read compiles and stacks look their hits up.
READ_ELSEWHERE = (*COMPILE_MARKS, *STACK_MARKS)
SUMMARY_MARK = rb"Root Cause \(first observed"
MARKS = EventPatterns(
    lone=READ_ELSEWHERE,
    plain=(
        rb"Traceback \(most recent call last\)",
        rb"terminate called ",
        rb"Fatal Python error: ",
        rb"received signal SIG",
        SUMMARY_MARK,
        rb"-- Process \d+ terminated",
    ),
    varied=(rb"(?:Error|Exception|Interrupt): ", rb": (?:fatal )?error: "),
)
