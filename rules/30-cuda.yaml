# CUDA, cuBLAS, cuDNN and ROCm.
version: 1
signatures:
  - id: cuda.out-of-memory
    title: GPU out of memory
    role: cause
    action: fix
    match:
      - '(?:CUDA|HIP) out of memory'
      - 'OutOfMemoryError: Allocation on device'
      - 'out of memory at \S*THCStorage\.c'  # the allocator of PyTorch 0.4
    capture:
      - 'Tried to allocate (?P<wanted>(?:more than )?[\d.]+ ?\w+)'
      - 'of which (?P<free>[\d.]+ \w+) is free'
      - '; (?P<free>[\d.]+ \w+) free;'
      - 'and (?P<idle>[\d.]+ GiB) is reserved by PyTorch but unallocated'
      - 'total capaci?ty of (?P<total>[\d.]+ \w+)'
      - '; (?P<total>[\d.]+ \w+) total capacity'
      - '(?P<held>[\d.]+ \w+) (?:is allocated by PyTorch|already allocated)'
      - '(?P<allowed>[\d.]+ \w+) allowed;'
    hint: >-
      It needed {wanted} with {free} free. PyTorch's tensors held {held} of {total}. The process was
      limited to {allowed}. If its own tensors filled {full}, lower the batch size or sequence length, or
      use activation checkpointing or sharding; if not, look for another process there, or for one
      oversized tensor. With {spare} free the GPU was not full, so look for a limit on this process,
      such as set_per_process_memory_fraction.
      Another {idle} was reserved but unused, so try
      PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.
    examples:
      - 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 79.11 GiB of which 1.12 GiB is free. Of the allocated memory 70.20 GiB is allocated by PyTorch, and 6.31 GiB is reserved by PyTorch but unallocated.'
      - 'RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 15.78 GiB total capacity; 14.56 GiB already allocated; 12.75 MiB free; 14.60 GiB reserved in total by PyTorch)'
      - 'RuntimeError: cuda runtime error (2) : out of memory at /pytorch/aten/src/THC/generic/THCStorage.cu:58'

  - id: nccl.out-of-memory
    title: GPU out of memory inside NCCL
    role: cause
    action: fix
    match:
      - '(?:Cuda|CUDA|HIP) failure (?:\d+ )?''out of memory'''
      - 'Failed to CUDA (?:calloc|malloc)'
    hint: >-
      NCCL could not get GPU memory for its buffers; the network is fine. Leave it some room, and
      check that no other process is on this GPU.
    examples:
      - 'NCCL WARN Cuda failure 2 ''out of memory'''

  - id: cuda.driver-out-of-memory
    title: GPU out of memory outside PyTorch's allocator
    role: cause
    action: inspect
    match:
      - '(?:CUDA|HIP) [Ee]rror: out of memory'
      - '\[(?:CUDA|HIP)\]: (?:Code: 2, Messs?age: )?out of memory'
      - 'cuda runtime error \(2\) ?: out of memory'
      - 'CUDA_ERROR_OUT_OF_MEMORY'
      - 'cudaErrorMemoryAllocation: '
      - 'HSA_STATUS_ERROR_OUT_OF_RESOURCES'
    hint: >-
      The GPU was already full. Check nvidia-smi for other processes, call
      torch.cuda.set_device(local_rank) first, and load checkpoints with map_location="cpu".
    next: >-
      Check what else holds memory on that GPU.
    examples:
      - 'RuntimeError: CUDA error: out of memory'

  - id: cuda.index-assert
    title: An index was out of range on the GPU
    role: cause
    action: fix
    traits: [fatal]
    match:
      - 'Assertion .srcIndex < srcSelectDimSize'
      - 'Assertion .*index out of bounds.* failed'
      - 'Assertion .idx_dim >= 0 && idx_dim < index_size'
    hint: >-
      A token id, position or gather index is beyond its table. Compare the batch's largest value
      with the embedding's size; on the CPU the error names the exact line.
    examples:
      - 'Indexing.cu:1289: indexSelectLargeIndex: block: [72,0,0], thread: [0,0,0] Assertion `srcIndex < srcSelectDimSize` failed.'
      - 'IndexKernelUtils.cu:16: vectorized_gather_kernel: block: [72,0,0], thread: [0,0,0] Assertion `ind >=0 && ind < ind_dim_size && "vectorized gather kernel index out of bounds"` failed.'

  - id: cuda.label-assert
    title: A label was out of range on the GPU
    role: cause
    action: fix
    match:
      - 'Assertion .(?:t|cur_target) >= 0 && (?:t|cur_target) < n_classes'
      - 'Assertion .(?:input|target)_val >= zero && '
    hint: >-
      Class labels must lie below the number of outputs, or equal ignore_index. For BCELoss, values
      must be between 0 and 1, which NaN is not.
    examples:
      - 'Loss.cu:250: nll_loss_forward_reduce_cuda_kernel_2d: block: [0,0,0], thread: [3,0,0] Assertion `t >= 0 && t < n_classes` failed.'

  - id: numerics.bad-probabilities
    title: Sampling from NaN probabilities
    role: cause
    action: fix
    match:
      - 'probability tensor contains either'
      - 'invalid multinomial distribution'
    hint: >-
      The logits held NaN or infinity. Use bf16 instead of fp16, and check the weights and the
      temperature.
    examples:
      - 'RuntimeError: probability tensor contains either `inf`, `nan` or element < 0'

  - id: cuda.kernel-assert
    title: An assertion failed in a GPU kernel
    role: cause
    action: fix
    match: 'thread: \[\d+,\d+,\d+\] Assertion '
    hint: >-
      The assertion says what was wrong with the kernel's input. Rerun with CUDA_LAUNCH_BLOCKING=1
      to get the right Python line.
    examples:
      - 'kernel.cu:41: route: block: [0,0,0], thread: [7,0,0] Assertion `expert < count` failed.'

  - id: cuda.device-assert
    title: A GPU kernel hit an assertion
    role: cause
    action: fix
    traits: [vague]
    match: 'device-side assert triggered'
    hint: >-
      The Python line shown is probably a later one. Look above for the assertion, usually a bad
      index or label, or rerun with CUDA_LAUNCH_BLOCKING=1.
    examples:
      - 'torch.AcceleratorError: CUDA error: device-side assert triggered'

  - id: cuda.illegal-access
    title: A GPU kernel accessed bad memory
    role: cause
    action: inspect
    match:
      - 'an illegal (?:memory access|instruction) was encountered'
      - '(?:rror|CUDA\]): misaligned address'
      - 'CUDA_ERROR_ILLEGAL_ADDRESS'
    hint: >-
      The error is reported late, so rerun with CUDA_LAUNCH_BLOCKING=1 to find the kernel. Suspect
      custom kernels and tensors with over 2^31 elements; if it is always one GPU, suspect that.
    next: >-
      Run it on another node with CUDA_LAUNCH_BLOCKING=1: a fault that comes back there is in a
      kernel.
    examples:
      - 'RuntimeError: CUDA error: an illegal memory access was encountered'

  - id: cuda.invalid-device
    title: That GPU does not exist
    role: cause
    action: fix
    match:
      - 'invalid device ordinal'
      - 'AssertionError: Invalid device id'
      - 'Attempting to deserialize object on CUDA device'
      - 'device >= 0 && device < num_gpus'
    hint: >-
      The process asked for a GPU that it cannot see. Use the local rank, not the global one, and
      compare the processes per node with CUDA_VISIBLE_DEVICES. When loading, pass map_location.
    examples:
      - 'torch.AcceleratorError: CUDA error: invalid device ordinal'

  - id: cuda.no-kernel-image
    title: This build does not support this GPU or its driver
    role: cause
    action: fix
    match:
      - 'no kernel image is available'
      - 'rror: invalid device func'
      - 'hipErrorNoBinaryForGpu'
      - 'PTX was compiled with an unsupported toolchain'
    hint: >-
      Install PyTorch and its extensions for this GPU's architecture, or rebuild them with
      TORCH_CUDA_ARCH_LIST set.
    examples:
      - 'RuntimeError: CUDA error: no kernel image is available for execution on the device'

  - id: cuda.forked
    title: CUDA used in a forked process
    role: cause
    action: fix
    match:
      - 'Cannot re-initialize (?:CUDA|XPU|NPU) in forked subprocess'
      - 'CUDA error: initialization error'
    hint: >-
      A process cannot use CUDA after it is forked from one that did. Keep datasets on the CPU, or
      use the spawn start method.
    examples:
      - 'RuntimeError: Cannot re-initialize CUDA in forked subprocess. To use CUDA with multiprocessing, you must use the ''spawn'' start method'

  - id: cuda.no-gpu
    title: No GPU is available
    role: cause
    action: inspect
    match:
      - 'No (?:CUDA|HIP) GPUs are available'
      - 'Found no NVIDIA driver'
      - 'Error: .*no CUDA-capable device is detected'
      - 'ProcessGroupNCCL is only supported with GPUs'
      - 'Attempting to deserialize object on a CUDA device but '
    hint: >-
      The process sees no GPU. Check the job's GPU request and CUDA_VISIBLE_DEVICES, and that any
      container was given the GPUs.
    next: >-
      Run nvidia-smi inside the job, to tell a missing GPU request from a broken node.
    examples:
      - 'RuntimeError: No CUDA GPUs are available'
      - 'RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False.'

  - id: cuda.device-busy
    title: The GPU is busy or unavailable
    role: cause
    action: inspect
    match: '(?:is/are|devices are) busy or unavailable'
    hint: >-
      Another process holds a GPU that is in exclusive mode, or the GPU needs a reset. Check
      nvidia-smi, and that each rank picks its own device.
    next: >-
      Run nvidia-smi on that node, to tell another process from a GPU that needs a reset.
    examples:
      - 'RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable'

  - id: cuda.driver-mismatch
    title: The GPU driver's version does not match
    role: cause
    action: fix
    match:
      - 'The NVIDIA driver on your system is too old'
      - 'CUDA driver version is insufficient'
      - 'NVRM: API mismatch'
      - 'Driver/library version mismatch'
      - 'unsupported display driver / cuda driver combination'
      - 'forward compatibility was attempted on non supported HW'
    hint: >-
      Install a PyTorch build for the CUDA version that nvidia-smi shows, or update the driver.
      After a driver update, the node needs a reboot.
    examples:
      - 'RuntimeError: The NVIDIA driver on your system is too old (found version 11040).'

  - id: cuda.launch-failure
    title: A GPU kernel or the GPU itself failed
    role: cause
    action: inspect
    match:
      - 'unspecified launch failure'
      - 'CUDA unknown error'
      - 'CUDA error: unknown error'
      - 'cuda runtime error \(\d+\) : unknown error'
      - 'the launch timed out and was terminated'
      - 'CUDA driver initialization failed'
    hint: >-
      Look for an Xid in dmesg on that node. If it follows the node it is hardware; if it follows
      the step it is a kernel bug.
    next: >-
      Look for an Xid in dmesg on that node.
    examples:
      - 'RuntimeError: CUDA error: unspecified launch failure'

  - id: cuda.bad-launch
    title: A kernel was launched with impossible sizes
    role: cause
    action: fix
    match:
      - 'invalid configuration argument'
      - 'too many resources requested for launch'
    hint: >-
      A dimension is zero or too large for the kernel's grid. Check for an empty batch, or split a
      very large one.
    examples:
      - 'RuntimeError: CUDA error: invalid configuration argument'

  - id: cuda.sync-in-capture
    title: A forbidden call during CUDA graph capture
    role: cause
    action: fix
    match: 'operation not permitted when stream is capturing'
    hint: >-
      Captured code cannot synchronise. Take item(), prints and copies to the CPU out of it.
    examples:
      - 'RuntimeError: CUDA error: operation not permitted when stream is capturing'

  - id: cuda.capture-failed
    title: CUDA graph capture had already failed
    role: symptom
    match: 'previous error during capture'
    hint: >-
      The first error during the capture, above, is the real one.
    examples:
      - 'RuntimeError: CUDA error: operation failed due to a previous error during capture'

  - id: cuda.allocator-setting
    title: The allocator's settings are not supported here
    role: cause
    action: fix
    match:
      - '(?:support|compatible with) expandable_segments'
      - 'Expandable segments are not compatible'
      - 'Unrecognized CachingAllocator option'
    hint: >-
      Remove the option from PYTORCH_CUDA_ALLOC_CONF.
    examples:
      - 'AssertionError: Expandable segments are not compatible with memory pool.'

  - id: cuda.cublas
    title: A cuBLAS call failed
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'CUBLAS_STATUS_(?P<status>(?:NOT|ALLOC|EXECUTION|INTERNAL|INVALID|MAPPING|ARCH)_[A-Z]+)\b'
      - 'HIPBLAS_STATUS_(?:NOT|ALLOC|EXECUTION|INTERNAL|INVALID)_'
      - 'cublas runtime error'
    hint: >-
      cuBLAS is often only the first to notice an earlier assertion or a full GPU. Rerun with
      CUDA_LAUNCH_BLOCKING=1, and check the memory in use.
    next: >-
      Rerun with CUDA_LAUNCH_BLOCKING=1 to see which call fails first.
    examples:
      - 'RuntimeError: CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`'

  - id: cuda.cudnn
    title: A cuDNN call failed
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'cuDNN error: CUDNN_STATUS_'
      - 'Unable to find a valid cuDNN algorithm'
      - 'was unable to find an engine'
      - 'cuDNN Frontend error'
      - 'cuDNN version incompatibility'
      - 'miopenStatus(?:Unknown|Internal)Error'
    hint: >-
      The GPU may be nearly full, or a second cuDNN may be on LD_LIBRARY_PATH. Try a smaller batch,
      then a clean library path.
    next: >-
      Try a smaller batch, to tell a full GPU from a library fault.
    examples:
      - 'RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR'

  - id: rocm.memory-fault
    title: A GPU kernel accessed bad memory on ROCm
    role: cause
    action: inspect
    traits: [fatal]
    match:
      - 'Memory access fault by GPU node-'
      - 'HSA_STATUS_ERROR_(?:MEMORY_APERTURE_VIOLATION|MEMORY_FAULT|EXCEPTION|ILLEGAL_INSTRUCTION)'
    hint: >-
      Rerun with AMD_SERIALIZE_KERNEL=3 to find the kernel, and check indices and labels.
    next: >-
      Run it on another node: a fault that comes back there is in a kernel.
    examples:
      - 'Memory access fault by GPU node-4 (Agent handle: 0x55d0) on address 0x7f1200000000. Reason: Unknown.'

  - id: rocm.gpu-hang
    title: An AMD GPU hung
    role: cause
    action: inspect
    traits: [fatal]
    match: 'HW Exception by GPU node-'
    hint: >-
      The driver reset the GPU. Check dmesg, and exclude the node if it recurs.
    next: >-
      Run it on another node: a fault that comes back there is in a kernel.
    examples:
      - 'HW Exception by GPU node-2 (Agent handle: 0x55d0) reason :GPU Hang'
