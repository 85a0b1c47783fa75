# What torch.compile logs from 2.1 on, and what to do about it. Within a topic, the first phrase
# that matches wins. Lines have no indentation. The topics are matched against:
#
#   compile, compile-line              a message's first line, and its later ones
#   guard                              a failed guard, with L['x'] written as x
#   graph-break                        torch's reason and explanation; `none` leaves the break out
#   compile-error, compile-operation   the lines of a failed compile
#   compile-dump                       the header of a line that the explorer collapses
version: 1
phrases:
  # The first line of a message

  - id: compile.failure
    means: compile.failure
    match:
      - '(?:torch\._(?:dynamo|inductor)\.exc\.(?:(?P<break>Unsupported)|(?P<limit>FailOn\w+LimitHit)|\w+)|GuardOnDataDependentSymNode|ConstraintViolationError): \S'
      - '(?:\w+: )?Please convert all Tensors to FakeTensors'
    examples: ['torch._dynamo.exc.BackendCompilerFailed: backend=''inductor'' raised:']
    counterexamples: ['except torch._dynamo.exc.Unsupported:']

  - id: compile.fallback
    means: compile.fallback
    match: 'WON''T CONVERT (?P<function><[^>]+>|\S+) (?P<file>.+) line (?P<line>\d+)'
    examples: ['WON''T CONVERT forward /proj/model.py line 41']

  - id: compile.recompile
    means: compile.recompile
    match:
      # 2.1 logs a tuple of two strings.
      - 'Recompiling function (?P<function><[^>]+>|\S+) in (?P<file>.+?):(?P<line>\d+)'', [''"](?:triggered by the following guard failure: )?(?P<guard>.*)[''"]\)'
      - 'Recompiling function (?P<function><[^>]+>|\S+) in (?P<file>.+?)(?::(?P<line>\d+)\b|$)'
    examples:
      - 'Recompiling function forward in /proj/model.py:25'
      - '(''Recompiling function f in /proj/a.py:3'', "triggered by the following guard failure: L[''n''] == 1")'

  - id: compile.limit
    means: compile.limit
    match: 'torch\._dynamo hit config\.(?P<setting>\w+_limit) \((?P<limit>\d+)\)'
    hint: &limit-hint >-
      Remove the reason for recompiling. If that many versions are really needed, raise
      torch._dynamo.config.{setting}.
    examples: ['torch._dynamo hit config.recompile_limit (8)']

  - id: compile.break-warning
    means: compile.break-warning
    match: 'Graph break from `(?P<reason>[^`]+)`, consider setting'
    examples: ['Graph break from `Tensor.item()`, consider setting:']

  - id: compile.break
    means: compile.break
    match:
      - 'Graph break (?:\(user stack suppressed[^)]*\) )?in user code at (?P<file>.+):(?P<line>\d+)'
      - 'Graph break: (?:(?P<skips>skip: |torch\.compile cannot properly resume.*)|(?P<reason>.*?) ??)(?:from user code at|$)'
      # Until 2.5, the only sign of a branch on a tensor.
      - 'COMPILING GRAPH due to GraphCompileReason\(reason=''(?P<reason>generic_jump)[^<]*<FrameSummary file (?P<file>[^<>]+), line (?P<line>\d+) in '
    examples:
      - 'Graph break in user code at /proj/train.py:33'
      - 'Graph break: from user code at:'
      - 'Graph break: Tensor.item from user code at:'

  - id: compile.start
    means: compile.start
    match: 'torchdynamo start tracing (?P<function><[^>]+>|\S+)(?: (?P<file>.+):(?P<line>\d+))?'
    examples: ['Step 1: torchdynamo start tracing forward /proj/model.py:15']

  - id: compile.end
    means: compile.end
    match: ['Step \d+: done compiler function ', 'run_gc_after_compile: running gc']
    examples: ['Step 2: done compiler function inductor']

  - id: compile.buckets
    means: compile.buckets
    match: 'DDPOptimizer used bucket cap (?P<cap>\d+) and created (?P<count>\d+) buckets'
    examples: ['DDPOptimizer used bucket cap 26214400 and created 2 buckets.']

  - id: compile.bucket-table
    means: compile.bucket-table
    match: 'DDPOptimizer produced the following bucket assignments'
    examples: ['DDPOptimizer produced the following bucket assignments:']

  - id: compile.dump
    means: compile.dump
    match: ['GUARDS:$', 'TRACED GRAPH$']
    examples: ['GUARDS:']

  # The records of a TORCH_TRACE file. `frame` is the number of the function.

  - id: compile.traced-limit
    means: compile.limit
    match:
      - '\{"compilation_metrics": \{"compile_id": "(?P<frame>\d+)/.* exceeding the (?P<setting>\w+_limit) cache size limit \(currently set to (?P<limit>\d+)'
      - '\{"compilation_metrics": \{"compile_id": "(?P<frame>\d+)/.*"fail_type": "(?P<raised>FailOnRecompileLimitHit)"'
    hint: *limit-hint
    examples: ['{"compilation_metrics": {"compile_id": "0/8", "fail_reason": "too many times, exceeding the recompile_limit cache size limit (currently set to 8)."']

  - id: compile.traced-function
    means: compile.function
    match: '\{"compilation_metrics": \{"compile_id": "(?P<frame>\d+)/[^{]*"co_name": "(?P<function>[^"]+)", "co_filename": "(?P<file>[^"]+)", "co_firstlineno": (?P<line>\d+)'
    examples: ['{"compilation_metrics": {"compile_id": "0/0", "frame_key": "1", "co_name": "f", "co_filename": "/a.py", "co_firstlineno": 4,']

  - id: compile.traced-recompile
    means: compile.recompile
    match: '\{"artifact": \{"name": "recompile_reasons", .*"frame_id": (?P<frame>\d+)'
    examples: ['{"artifact": {"name": "recompile_reasons", "encoding": "json"}, "rank": 1, "frame_id": 0, "frame_compile_id": 1']

  # Later lines of a message

  - id: compile-line.guard
    means: compile-line.guard
    match: '^(?:-|last reason:|reasons:) +(?:reasons: +)?(?:(?P<entry>!?\d+(?:/\d+)*): )?(?P<guard>.+?)(?: +# .*)?$'
    examples: ['- 0/1: step == 3   # return x * step  # a.py:3 in f', 'last reason: L[''n''] == 8']

  # Where there are several, they are a list of JSON strings.
  - id: compile-line.traced-guard
    means: compile-line.guard
    match: '^"?(?P<entry>\d+/\d+): (?P<guard>.+?)(?: +# .*|\\n.*|",?)?$'
    examples: ['0/0: n == 3   # return x * n', '"0/1: n == 4",']

  - id: compile-line.guard-heading
    means: compile-line.guard-heading
    match: '^(?:triggered by the following guard|guard \d+ failures:)'
    examples: ['triggered by the following guard failure(s):']

  - id: compile-line.function
    means: compile-line.function
    match: '^function: ''(?P<function>[^'']+)'' \((?P<file>.+):(?P<line>\d+)\)'
    examples: ['function: ''augment'' (/proj/train.py:20)']

  - id: compile-line.skips
    means: compile-line.skips
    match: 'Skipping the function and falling back to eager|will skip tracing the frame'
    examples: ['torch.compile will skip tracing the frame f (a.py line 3) and fall back to eager.']

  - id: compile-line.reason
    means: compile-line.reason
    match: '^(?:(?:Graph Break )?Reason: (?:Unsupported: )?|torch\._dynamo\.exc\.Unsupported: )(?P<reason>.+)'
    examples: ['Graph Break Reason: Data-dependent branching', 'Reason: Unsupported: Tensor.item']

  - id: compile-line.explanation
    means: compile-line.explanation
    match: '^Explanation: (?P<text>.*)'
    examples: ['Explanation: User-inserted graph break.']

  - id: compile-line.hint
    means: compile-line.hint
    match: '^Hint: (?P<text>.+)'
    examples: ['Hint: Use `torch.cond` to express dynamic control flow.']

  - id: compile-line.user-stack
    means: compile-line.user-stack
    match: 'from user code(?: at)?:$|^User code traceback:|^User Stack \(most|in the following user code:$|^Original traceback:'
    examples: ['from user code:', 'User code traceback:']

  - id: compile-line.chained
    means: compile-line.chained
    match: '^(?:The above exception was the direct cause|During handling of the above exception)'
    examples: ['The above exception was the direct cause of the following exception:']

  - id: compile-line.end
    means: compile-line.end
    match: '^Set (?:TORCHDYNAMO_VERBOSE=|TORCH_LOGS=|torch\._dynamo\.config\.verbose=)|^To diagnose recompilation'
    examples: ['Set TORCHDYNAMO_VERBOSE=1 for the internal stack trace']

  - id: compile-line.bucket
    means: compile-line.bucket
    match: '^│ *(?P<index>\d*) *│ *(?P<size>\d*) *│ *(?P<parameter>\S+) *│'
    examples: ['│       0 │     262144 │ L_self_modules_tok_parameters_weight_ │']

  # The error and the operation of a failed compile

  - id: compile-error.fake-run
    means: compile-error.error
    match: '\}\): got (?P<error>\w+\(.*)'
    examples: ['size=(3, 3))), **{}): got RuntimeError(''a and b must have same reduction dim'')']

  - id: compile-operation.aten
    means: compile-operation.name
    match: '(?:Found in|^target:|Propagation for) (?P<operation>\w+\.[\w.]*\w)'
    examples: ['Found in aten.copy_.default(*(tensor([', 'target: aten.convolution.default']

  - id: compile-operation.call
    means: compile-operation.name
    match: '(?:fake tensors:|Failed running) call_(?:function|method|module) (?:<(?:built-in )?(?:function|method) )?(?P<operation>[\w.]+)'
    examples: ['Failed running call_function <built-in method matmul of type object at 0x7f>(*(']

  # Failed guards. `name` is what the guard looks at, and `was` and `now` are its values.

  - id: guard.size
    means: guard.reason
    title: size of {name} at dimension {dimension}
    match: '^tensor ''(?P<name>.+)'' size mismatch at index (?P<dimension>\d+)\. expected (?P<was>\d+), actual (?P<now>\d+)'
    hint: >-
      Pad to a few fixed sizes, or call torch._dynamo.mark_dynamic({name}, {dimension}) before the
      first call. dynamic=False recompiles for every size.
    examples: ['tensor ''x'' size mismatch at index 0. expected 32, actual 24']

  - id: guard.size-below-two
    means: guard.reason
    title: size of {name} at dimension {dimension}
    match: '^2 <= (?P<name>\S+)\.size\(\)\[(?P<dimension>\d+)\](?: <= \d{10,})?$'
    hint: Sizes 0 and 1 get a graph of their own even when dynamic. Drop or pad a batch of one.
    examples: ['2 <= x.size()[0]']

  - id: guard.size-condition
    means: guard.reason
    title: size of {name} at dimension {dimension}
    match: '^(?P<guard>.*?(?P<name>[A-Za-z_][\w.\[\]'']*)\.size\(\)\[(?P<dimension>\d+)\].*)'
    hint: >-
      The graph holds only while {guard}. Keep sizes on one side of that, or remove the branch
      that depends on it.
    examples: ['(x.size()[0] % 8) == 0']

  - id: guard.stride
    means: guard.reason
    title: strides of {name}
    match:
      - '^tensor ''(?P<name>.+)'' strides? mismatch at index \d+\. expected (?P<was>\d+), actual (?P<now>\d+)'
      - '(?P<name>[A-Za-z_][\w.\[\]'']*)\.(?:stride|storage_offset)\(\)'
    hint: Its layout in memory changes. Pass {name}.contiguous(), or keep to one memory format.
    examples: ['tensor ''x'' stride mismatch at index 0. expected 4, actual 1']

  - id: guard.dimensions
    means: guard.reason
    title: number of dimensions of {name}
    match: '^tensor ''(?P<name>.+)'' rank mismatch\. expected (?P<was>\d+), actual (?P<now>\d+)'
    hint: Reshape it to one number of dimensions before the call.
    examples: ['tensor ''x'' rank mismatch. expected 2, actual 1']

  - id: guard.dtype
    means: guard.reason
    title: dtype of {name}
    match: '^tensor ''(?P<name>.+)'' dtype mismatch\. expected (?P<was>\w+), actual (?P<now>\w+)'
    hint: Cast it before the call, and keep autocast the same for every call.
    examples: ['tensor ''x'' dtype mismatch. expected Float, actual Half']

  - id: guard.requires-grad
    means: guard.reason
    title: requires_grad of {name}
    match: '^tensor ''(?P<name>.+)'' requires_grad mismatch'
    hint: One recompile is normal, as for a first layer or for evaluation.
    examples: ['tensor ''x'' requires_grad mismatch. expected requires_grad=0']

  - id: guard.device
    means: guard.reason
    title: device or dispatch keys of {name}
    match: '^tensor ''(?P<name>.+)'' (?:dispatch key set|Tensor device index) mismatch'
    hint: Keep it on one device, and keep autocast and inference_mode the same for every call.
    examples: ['tensor ''x'' dispatch key set mismatch. expected DispatchKeySet(CPU)']

  - id: guard.global-state
    means: guard.reason
    title: global state
    match: '^(?:GLOBAL_STATE changed: (?P<now>.*\S)|___check_global_state\(|___is_grad_enabled\(|not ___is_grad_enabled\()'
    hint: >-
      no_grad, autocast or a similar switch differs between calls. One recompile for evaluation is
      normal.
    examples: ['GLOBAL_STATE changed: grad_mode']

  - id: guard.type
    means: guard.reason
    title: type of {name}
    match:
      - '^___check_type_id\((?P<name>.+), \d+\)(?:, type=<class ''(?P<was>[^'']+))?'
      - '^expected type of ''(?P<name>.+)'' to be a tensor type, (?:.*<class ''(?P<now>[^'']+))?'
    hint: Convert it to one type before the call.
    examples: ['___check_type_id(xs, 140069084427072), type=<class ''list''>']

  - id: guard.training
    means: guard.reason
    title: train or eval mode
    match: '^(?:___check_obj_id\()?\S+\.training(?:, | == )'
    hint: One recompile for evaluation is normal.
    examples: ['self.drop.training == True']

  - id: guard.identity
    means: guard.reason
    title: which object {name} is
    match: '^___check_obj_id\((?P<name>.+?)(?:\.__code__)?, \d+\)'
    hint: >-
      It is another object than before: None and then a value, a flipped flag, or a new function or
      module. One recompile for each case is normal; create functions and modules only once.
    examples: ['___check_obj_id(past_key_values, 8825760)']

  - id: guard.none
    means: guard.reason
    title: whether {name} is None
    match: '^(?P<name>\S+) is (?:not )?None$'
    hint: One recompile is normal. To avoid it, pass an empty or neutral tensor in place of None.
    examples: ['mask is None']

  - id: guard.aliasing
    means: guard.reason
    title: which inputs are the same tensor
    match: '^Duplicate tensors? found|^\S+ is (?:not )?\S+$'
    hint: One tensor is sometimes passed twice. Clone one of them, or always pass it the same way.
    examples: ['Duplicate tensors found: ["a", "b"]', 'a is b']

  - id: guard.length
    means: guard.reason
    title: length of {name}
    match: '^(?:len|___tuple_iterator_len)\((?P<name>.+)\) [=!]= (?P<was>\d+)$'
    hint: Each length needs its own graph. Stack the items into one tensor, or pad to one length.
    examples: ['len(xs) == 1']

  - id: guard.members
    means: guard.reason
    title: keys or attributes of {name}
    match:
      - '^(?:not )?___dict_contains\(.+, (?P<name>[^ ]+?)(?:\.__dict__)?\)$'
      - '^(?:not )?hasattr\((?P<name>[^,]+),'
      - '^(?:KeyError on|IndexError on|getattr failed on source) (?P<name>\S+)'
      - '^___dict_version\((?P<name>.+)\) == '
    hint: Give it all its keys and attributes before the first call.
    examples: ['not hasattr(o, ''k'')', 'not ___dict_contains(''z'', o.d)']

  - id: guard.flag
    means: guard.reason
    title: value of {name}
    match: '^(?P<name>\S+) == (?P<was>True|False)$'
    hint: One recompile for each setting is normal.
    examples: ['use_cache == True']

  - id: guard.number
    means: guard.reason
    title: value of {name}
    match: '^(?P<name>\S+) == (?P<was>-?\d[\d.e+-]*)$'
    hint: >-
      A Python number is compiled in as a constant. Pass it as a tensor, or keep it in a buffer if
      it belongs to a module.
    examples: ['self.step == 3', 'lr == 1e-05']

  - id: guard.value
    means: guard.reason
    title: value of {name}
    match: '^(?P<name>\S+) == (?P<was>.+)'
    hint: Each value needs its own graph. Act on it outside the compiled function.
    examples: ['tag == ''easy-1''']

  - id: guard.freed
    means: guard.reason
    title: an object that the graph needs was freed
    match: '^Cache line invalidated because|___guarded_code\.valid'
    hint: Create modules and functions once, outside the loop, and keep them.
    examples: ['Cache line invalidated because fn got deallocated']

  - id: guard.backend
    means: guard.reason
    title: the backend or its options
    match: '^BACKEND_MATCH failure'
    hint: Call torch.compile once for each function, and keep what it returns.
    examples: ['BACKEND_MATCH failure: torch.compile detected different backend callables.']

  - id: guard.not-logged
    means: guard.reason
    title: not logged
    match: '^set env var TORCHDYNAMO_REPORT_GUARD_FAILURES'
    hint: This PyTorch names the guard only with TORCHDYNAMO_REPORT_GUARD_FAILURES=1.
    examples: ['set env var TORCHDYNAMO_REPORT_GUARD_FAILURES=1 to debug further']

  # Graph breaks, by torch's reason and explanation. Any other keeps torch's own words and hint.

  - id: graph-break.limit
    means: graph-break.none
    match: '(?:cache_size|recompile)[_ ]limit (?:reached|exceeded)'
    examples: ['cache_size_limit reached']

  - id: graph-break.item
    means: graph-break.reason
    title: Tensor.item()
    match: 'Tensor\.item\b|_local_scalar_dense'
    hint: >-
      Keep the value as a tensor, read it outside the compiled function, or set
      torch._dynamo.config.capture_scalar_outputs = True.
    examples: ['Unsupported Tensor.item() call with capture_scalar_outputs=False']

  - id: graph-break.branch
    means: graph-break.reason
    title: A branch on a tensor's value
    match: 'Data-dependent (?:branching|jump)|generic_jump|Dynamic control flow is not supported'
    hint: Use torch.where or torch.cond, or move the test out of the compiled function.
    examples: ['Data-dependent branching']

  - id: graph-break.print
    means: graph-break.reason
    title: A call to print or a logger
    match: 'builtin(?::| operator) `?print\b|BuiltinVariable\(print\)|Logger (?:method )?not supported'
    hint: Move it out of the compiled function, or skip it while torch.compiler.is_compiling().
    examples: ['builtin: print [] True', 'trace builtin operator `print` with argument types']

  - id: graph-break.dynamic-shape
    means: graph-break.reason
    title: An op whose output size depends on the data
    match: '[Dd]ynamic shape operator'
    hint: >-
      Replace nonzero(), unique() or a boolean index with torch.where and a mask, or set
      torch._dynamo.config.capture_dynamic_output_shape_ops = True.
    examples: ['Dynamic shape operator']

  - id: graph-break.asked-for
    means: graph-break.reason
    title: Asked for, by graph_break() or disable()
    match: '\bdisable\(\)|graph_break\(\)|(?:call_function|skip function) graph_break in'
    hint: Nothing to do if it is meant.
    examples: ['Skip calling `torch.compiler.disable()`d function']

  # Dumps that the explorer collapses, by the name of the artifact in each line's header

  - id: compile-dump.guards
    means: compile-dump.kind
    title: guards
    match: '__(?:verbose_)?guards(?:\]|: \[DEBUG)'
    examples: ['guards.py:4483] [0/0] [__guards]', 'torch._dynamo.guards.__guards: [DEBUG]']

  - id: compile-dump.graph
    means: compile-dump.kind
    title: graph
    match: '__(?:graph|graph_code|graph_code_verbose|graph_sizes|\w+_graphs|aot_joint_graph)(?:\]|: \[(?:DEBUG|INFO))'
    examples: ['output_graph.py:2835] [0/0] [__graph_code]']
    counterexamples: ['[0/0] [__graph_breaks]']

  - id: compile-dump.code
    means: compile-dump.kind
    title: generated code
    match: '__(?:output_code|kernel_code|bytecode)(?:\]|: \[(?:DEBUG|INFO))'
    examples: ['graph.py:2345] [0/0] [__output_code]']
