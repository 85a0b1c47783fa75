"""Hyperscan patterns for the line that starts a stack or a report. `dumps` reads on from there."""

# A job may print these again and again, where the others come from a tool that somebody ran.
FAULTHANDLER_MARK = rb"hread 0x[0-9a-f]+ (?:\[[^\n]{0,16}\] )?\(most recent call first\)"
THREAD_MARKS = (
    FAULTHANDLER_MARK,
    rb"Thread \w+ \((?:idle|active)(?:\+gil)?\)",  # py-spy
    rb"Traceback for thread \d",  # pystack
    rb"Thread \d+ \((?:Thread 0x[0-9a-f]+ \()?LWP \d",  # gdb
    rb"Stack of process \d+ on ",  # tlog stacks --save
)
RAS_MARKS = (rb"NCCL version \d\S* compiled with CUDA", rb'"communicators_count": ')
FR_TABLE_MARKS = (rb"=== FR Trace ===",)  # PyTorch's debug server
_RAS_END = rb'"collection_time_sec": '  # shows that a long file holds nothing else
STACK_MARKS = (*THREAD_MARKS, *RAS_MARKS, *FR_TABLE_MARKS, _RAS_END)
