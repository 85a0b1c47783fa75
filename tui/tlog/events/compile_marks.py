"""Hyperscan patterns by which the scan counts torch.compile's messages for `compiles.summarize`.

Each pattern takes a share of the hits that the scan keeps, so there are few.
"""

RECOMPILE = rb"Recompiling function \S+ in "
LIMIT = rb"torch\._dynamo hit config\."
GRAPH_BREAK = rb"Graph break(?:: | from `| in user code at | \(user stack )"
OTHER = (
    rb"torchdynamo start tracing |DDPOptimizer used bucket cap |WON'T CONVERT |\] GUARDS:"
    rb"|torch\._(?:dynamo|inductor)\.exc\.\w+: |Please convert all Tensors to FakeTensors"
    rb'|\{"dynamo_start": '
)
COMPILE_MARKS = (RECOMPILE, LIMIT, GRAPH_BREAK, OTHER)
