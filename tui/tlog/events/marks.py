"""Hyperscan patterns that the scan looks for besides the signatures."""

from tlog.scan.hits import EventPatterns

# torch.compile's messages, which `compiles.summarize` counts. Each pattern takes a share of the
# hits that the scan keeps, so there are few.
RECOMPILE = rb"Recompiling function \S+ in "
LIMIT = rb"torch\._dynamo hit config\."
GRAPH_BREAK = rb"Graph break(?:: | from `| in user code at | \(user stack )"
_OTHER_COMPILE_MESSAGE = (
    rb"torchdynamo start tracing |DDPOptimizer used bucket cap |WON'T CONVERT |\] GUARDS:"
    rb"|torch\._(?:dynamo|inductor)\.exc\.\w+: |Please convert all Tensors to FakeTensors"
    rb'|\{"dynamo_start": '
)
COMPILE_MARKS = (RECOMPILE, LIMIT, GRAPH_BREAK, _OTHER_COMPILE_MESSAGE)

# The first line of a stack or a report, from which `dumps` reads on.
# A job may print faulthandler's many times; the others come from a tool that somebody ran.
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

TRACEBACK_MARK = rb"Traceback \(most recent call last\)"
SUMMARY_MARK = rb"Root Cause \(first observed"
MARKS = EventPatterns(
    lone=(*COMPILE_MARKS, *STACK_MARKS),  # no event starts at these
    plain=(
        TRACEBACK_MARK,
        rb"terminate called ",
        rb"Fatal Python error: ",
        rb"received signal SIG",
        SUMMARY_MARK,
        rb"-- Process \d+ terminated",
    ),
    varied=(rb"(?:Error|Exception|Interrupt): ", rb": (?:fatal )?error: "),
)
