# torch.compile: Dynamo, FakeTensor, export, Inductor and Triton. Their wrappers are in
# 80-wrappers.yaml.
version: 1
signatures:
  - id: dynamo.real-tensor
    title: A real tensor reached FakeTensor tracing
    role: cause
    action: fix
    match: 'Please convert all Tensors to FakeTensors first'
    capture: 'Found in (?P<op>[\w.]+)'
    hint: >-
      Tracing met a tensor that it had not been given as an input. It went into {op}. Register it as
      a buffer or pass it as an argument, instead of keeping it in a global, closure or cache.
    examples:
      - 'AssertionError: Please convert all Tensors to FakeTensors first or instantiate FakeTensorMode with ''allow_non_fake_inputs''. Found in aten.add.Tensor(FakeTensor(..., size=(4,)), tensor([...], size=(4,)))'

  - id: dynamo.data-dependent-guard
    title: Compiled code branches on tensor data
    role: cause
    action: fix
    match:
      - 'Could not guard on data-dependent expression'
      - 'Could not extract specialized integer from data-dependent expression'
    hint: >-
      The tracer cannot know this value. State what is true with torch._check(), or use torch.cond
      or torch.where.
    examples:
      - 'torch._dynamo.exc.UserError: Could not guard on data-dependent expression u0 > 0 (unhinted: u0 > 0).'

  - id: dynamo.constraints-violated
    title: A dynamic dimension turned out to be fixed
    role: cause
    action: fix
    match: 'Constraints violated \('
    hint: >-
      The code forces one size on a dimension marked dynamic. Apply the suggested fixes in the
      message, or use Dim.AUTO or maybe_mark_dynamic.
    examples:
      - 'torch.fx.experimental.symbolic_shapes.ConstraintViolationError: Constraints violated (batch)! For more information, run with TORCH_LOGS="+dynamic".'

  - id: dynamo.fake-device-mismatch
    title: Tensors on different devices while tracing
    role: cause
    action: fix
    match:
      - 'Unhandled FakeTensor Device Propagation'
      - 'FakeTensorDeviceMismatchError: '
    hint: >-
      One op got tensors from two devices. Move the stray one before the compiled region.
    examples:
      - 'RuntimeError: Unhandled FakeTensor Device Propagation for aten.mm.default, found two different devices cuda:0, cpu'

  - id: dynamo.data-dependent-output
    title: An op's result depends on tensor data
    role: cause
    action: fix
    match: '(?:DataDependentOutput|DynamicOutputShape)Exception[:(]'
    hint: >-
      item(), nonzero() and boolean masks need real data. Move them out of the compiled region, or
      enable capture_scalar_outputs or capture_dynamic_output_shape_ops.
    examples:
      - 'torch._subclasses.fake_tensor.DataDependentOutputException: aten._local_scalar_dense.default'

  - id: dynamo.no-fake-kernel
    title: A custom kernel cannot be traced
    role: cause
    action: fix
    match:
      - 'Cannot access data pointer of Tensor'
      - 'There was no fake impl registered'
    hint: >-
      Wrap the kernel with torch.library.custom_op, and give it a register_fake function.
    examples:
      - 'RuntimeError: Cannot access data pointer of Tensor (e.g. FakeTensor, FunctionalTensor).'

  - id: dynamo.ddp-higher-order-op
    title: DDPOptimizer cannot split this graph
    role: cause
    action: fix
    match: 'DDPOptimizer backend: Found a higher order op'
    hint: >-
      Upgrade PyTorch, or set torch._dynamo.config.optimize_ddp = False.
    examples:
      - 'NotImplementedError: DDPOptimizer backend: Found a higher order op in the graph.'

  - id: dynamo.recompile-error
    title: Too many recompilations
    role: cause
    action: fix
    match:
      - '(?:FailOnRecompileLimitHit|FailOnCacheLimitHit|RecompileLimitExceeded|RecompileError): '
      - 'Unsupported: (?:Dynamo recompile limit exceeded|\w+_limit reached)'
    hint: >-
      A guard keeps failing, and fullgraph=True or a setting makes the recompile limit fatal.
      TORCH_LOGS=recompiles names the guard. Mark changing sizes as dynamic, or raise
      torch._dynamo.config.recompile_limit.
    examples:
      - 'torch._dynamo.exc.Unsupported: Dynamo recompile limit exceeded'
      - 'torch._dynamo.exc.FailOnRecompileLimitHit: recompile_limit reached with fullgraph=True.'

  - id: dynamo.recompile-limit
    title: Dynamo stopped recompiling a function
    role: warning
    match: 'hit config\.(?:accumulated_)?(?:recompile|cache_size)_limit'
    hint: >-
      The function now runs eagerly, which only costs speed. TORCH_LOGS=recompiles shows what keeps
      changing.
    examples:
      - 'torch._dynamo hit config.recompile_limit (8)'

  - id: dynamo.unsupported
    title: Dynamo cannot trace this code
    role: cause
    action: fix
    match: 'torch\._dynamo\.exc\.Unsupported: '
    hint: >-
      With fullgraph=True or export, a graph break is an error. Rewrite the line shown under "from
      user code", or allow graph breaks.
    examples:
      - 'torch._dynamo.exc.Unsupported: Data-dependent branching'

  - id: fx.untraceable
    title: FX cannot trace this code
    role: cause
    action: fix
    match:
      - 'symbolically traced variables cannot be used as inputs to control flow'
      - '''len'' is not supported in symbolic tracing'
      - 'Proxy object cannot be iterated'
    hint: >-
      Symbolic tracing has no values to branch or loop on. Wrap the call with torch.fx.wrap, or use
      torch.export.
    examples:
      - 'torch.fx.proxy.TraceError: symbolically traced variables cannot be used as inputs to control flow'

  - id: inductor.no-compiler
    title: No working C or C++ compiler
    role: cause
    action: fix
    match:
      - 'No working C\+\+ compiler found'
      - 'Failed to find C compiler'
      - 'fatal error: cannot execute '
      - 'error trying to exec ''\w+'''
    hint: >-
      Inductor and Triton build code at run time. Install gcc, g++ and binutils on the compute
      nodes, or point CC and CXX at them.
    examples:
      - 'torch._inductor.exc.InductorError: InvalidCxxCompiler: No working C++ compiler found in torch._inductor.config.cpp.cxx: (None, ''g++'')'
      - 'gcc: fatal error: cannot execute ''cc1plus'': execvp: No such file or directory'

  - id: inductor.cpp-compile
    title: Generated C++ did not compile
    role: cause
    action: fix
    traits: [vague]
    match: 'C\+\+ compile error'
    hint: >-
      Read the compiler's first error under "Output". An old g++ or missing Python headers are the
      usual reasons.
    examples:
      - 'torch._inductor.exc.CppCompileError: C++ compile error'

  - id: inductor.cudagraph-overwritten
    title: A CUDA graph's output was overwritten
    role: cause
    action: fix
    match: 'accessing tensor output of CUDAGraphs that has been overwritten'
    hint: >-
      Each replay reuses the same memory. Clone the outputs that you keep, or call
      torch.compiler.cudagraph_mark_step_begin() before each step.
    examples:
      - 'RuntimeError: Error: accessing tensor output of CUDAGraphs that has been overwritten by a subsequent run.'

  - id: inductor.wrong-strides
    title: A kernel's output differs from its fake kernel's
    role: cause
    action: fix
    match: 'expected size \d+==\d+, stride \d+==\d+ at dim='
    hint: >-
      The traced size or stride is not what ran. Test custom ops with torch.library.opcheck, and try
      contiguous() on the input.
    examples:
      - 'AssertionError: expected size 8==8, stride 64==1 at dim=0'

  - id: triton.unusable
    title: Triton cannot run here
    role: cause
    action: fix
    match:
      - 'Cannot find a working triton installation'
      - 'too old to be supported by the triton GPU compiler'
      - 'libcuda\.so cannot found'
      - '0 active drivers \(\[\]\)'
    hint: >-
      Install the Triton version that this PyTorch pins. It needs a visible GPU of capability 7.0 or
      more, and libcuda.so on the library path.
    examples:
      - 'torch._inductor.exc.TritonMissing: Cannot find a working triton installation.'

  - id: triton.out-of-resources
    title: A Triton kernel does not fit the GPU
    role: cause
    action: fix
    match:
      - 'out of resource: '
      - 'No valid triton configs'
    capture: 'Required: (?P<needed>\d+),? Hardware limit: ?(?P<limit>\d+)'
    hint: >-
      The kernel needs {needed} where this GPU allows {limit}. Reduce its block sizes or num_stages.
    examples:
      - 'triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 262144, Hardware limit: 232448.'

  - id: triton.compile-error
    title: A Triton kernel did not compile
    role: cause
    action: fix
    match:
      - 'CompilationError: at \d+:\d+'
      - 'PTXASError: '
      - 'Internal Triton PTX codegen error'
      - 'PassManager::run failed'
    hint: >-
      The message marks the line of the kernel. If the kernel is not yours, match Triton's version
      to PyTorch and to this GPU.
    examples:
      - 'triton.compiler.errors.CompilationError: at 4:11:'
