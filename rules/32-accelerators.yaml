# Other accelerators: Ascend NPU and HCCL, Intel XPU and oneCCL, XLA and TPU, Gaudi, Apple MPS.
version: 1
signatures:
  - id: npu.out-of-memory
    title: NPU out of memory
    role: cause
    action: fix
    match:
      - 'NPU out of memory'
      - '\bEL0004\b'
    capture: 'Tried to allocate (?P<wanted>[\d.]+ \w+)'
    hint: >-
      It needed {wanted} more. If this process filled the device, lower the batch size or sequence
      length. If not, check npu-smi for other processes.
    examples:
      - 'RuntimeError: NPU out of memory. Tried to allocate 1.50 GiB (NPU 0; 60.96 GiB total capacity; 59.10 GiB already allocated)'

  - id: npu.kernel-fault
    title: A kernel faulted on the NPU
    role: cause
    action: inspect
    match:
      - '(?:exception of|there is an?) (?:fftsplus )?(?:aivec|aivector|aicore) error'
      - 'The (?:aicore|vector core|aicpu) execution is abnormal'
      - 'address of the MTE instruction is out of range'
    hint: >-
      A kernel read out of range or overflowed. Rerun with ASCEND_LAUNCH_BLOCKING=1 to find the op,
      and read the plog files under ~/ascend/log.
    next: >-
      Rerun with ASCEND_LAUNCH_BLOCKING=1 to find the op.
    examples:
      - 'EZ9999: The error from device(chipId:3, dieId:0), serial number is 2, there is an aivec error exception, core id is 7'

  - id: hccl.timeout
    title: An HCCL operation timed out
    role: symptom
    traits: [waited]
    match:
      - '\bEI000[26]\b'
      - 'The wait execution of the Notify register times out'
      - 'Getting socket times out'
    capture: 'from remote rank \[(?P<culprit>\d+)\]'
    hint: >-
      This rank waited for a peer that was late or dead. Find the rank without this message; raise
      HCCL_EXEC_TIMEOUT or HCCL_CONNECT_TIMEOUT only if it was merely slow.
    examples:
      - 'EI0002: The wait execution of the Notify register times out. Reason: The Notify register has not received the Notify record from remote rank [3].'

  - id: hccl.error
    title: An HCCL call failed
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'HCCL (?:function )?error(?::| in:)'
      - '\bEJ0001\b'
    hint: >-
      Read the EI or EJ code that follows. Processes left over from an earlier run often hold the
      port or the device.
    next: >-
      Look up the error's code, and check for processes left from an earlier run.
    examples:
      - 'RuntimeError: HCCL function error: HcclCommInitRootInfo(numRanks, &rootInfo, rank, &(comm->hcclComm_)), error code is 7'

  - id: npu.call-failed
    title: An NPU call failed
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'ACL stream synchronize failed'
      - 'NPU function error: '
      - 'call aclnn\w+ failed'
      - 'The Inner error is reported as above'
    hint: >-
      NPU ops run asynchronously, so the Python line may be a later one. Read the first E-code
      above, or rerun with ASCEND_LAUNCH_BLOCKING=1.
    next: >-
      Rerun with ASCEND_LAUNCH_BLOCKING=1 to find the op.
    examples:
      - 'RuntimeError: ACL stream synchronize failed, error code:507035'

  - id: npu.exception-trailer
    title: torch_npu noted an exception
    role: wrapper
    match: 'ERR\d{5} (?:UNKNOWN|PTA|OPS|DIST|GRAPH|PROF) '
    hint: >-
      torch_npu adds this line to any uncaught exception. The traceback above it is the error.
    examples:
      - '[ERROR] 2026-03-04-10:00:00 (PID:4711, Device:0, RankID:0) ERR99999 UNKNOWN applicaiton exception'

  - id: xpu.out-of-memory
    title: XPU out of memory
    role: cause
    action: fix
    match:
      - 'XPU out of memory'
      - '(?:UR|PI|ZE)_(?:RESULT_)?ERROR_OUT_OF_(?:DEVICE_MEMORY|RESOURCES|HOST_MEMORY)'
    hint: >-
      If this process filled the device, lower the batch size or sequence length. If not, check that
      each rank has its own tile.
    examples:
      - 'torch.OutOfMemoryError: XPU out of memory. Tried to allocate 2.00 GiB.'

  - id: xpu.device-lost
    title: An Intel GPU faulted
    role: cause
    action: inspect
    match:
      - '(?:UR|PI|ZE)_(?:RESULT_)?ERROR_DEVICE_LOST'
      - '(?:Segmentation|Unexpected page) fault from GPU at'
    hint: >-
      A kernel accessed bad memory, or the device was reset. Check indices, and exclude the node if
      it follows the node.
    next: >-
      Run it on another node: a fault that comes back there is in a kernel.
    examples:
      - 'RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)'

  - id: oneccl.error
    title: A oneCCL call failed
    role: cause
    action: inspect
    traits: [vague]
    match:
      - '\|CCL_ERROR\|'
      - 'oneCCL: .*EXCEPTION: '
    hint: >-
      First check whether another rank died. Otherwise rerun with CCL_LOG_LEVEL=info, and check
      FI_PROVIDER.
    next: >-
      Rerun with CCL_LOG_LEVEL=info to see the reason.
    examples:
      - 'RuntimeError: oneCCL: atl_ofi.cpp:1036 prov_ep_handle_cq_err: EXCEPTION: fi_cq_readerr: err: 5'

  - id: xla.out-of-memory
    title: Out of device memory under XLA
    role: cause
    action: fix
    match:
      - 'RESOURCE_EXHAUSTED: .*(?:[Oo]ut of memory|allocat)'
      - 'Ran out of memory in memory space'
      - 'Attempting to (?:reserve|allocate) \S+ (?:at the bottom of memory\. )?That was not possible'
    hint: >-
      The message says what was asked for and what was free. If the program needs that much, lower
      the batch size or shard more.
    examples:
      - 'RuntimeError: RESOURCE_EXHAUSTED: XLA:TPU compile permanent error. Ran out of memory in memory space hbm.'
      - 'RESOURCE_EXHAUSTED: Attempting to reserve 4.00G at the bottom of memory. That was not possible.'

  - id: xla.tpu-unavailable
    title: The TPU could not be opened
    role: cause
    action: inspect
    match:
      - 'TPU is already in use by'
      - 'TPU initialization failed'
    hint: >-
      Only one process can hold a chip. End the one left from an earlier run, and check PJRT_DEVICE.
    next: >-
      Check for a process left from an earlier run.
    examples:
      - 'RuntimeError: TPU initialization failed: open(/dev/accel0): Operation not permitted'

  - id: xla.peer-lost
    title: XLA lost a peer
    role: symptom
    match:
      - 'Terminating process because the (?:JAX distributed|coordination) service detected'
      - 'DEADLINE_EXCEEDED: Barrier timed out'
      - 'SLICE_FAILURE_'
      - 'tasks are unhealthy \(stopped sending heartbeats\)'
    hint: >-
      Another host died or never arrived. Read that host's log.
    examples:
      - 'DEADLINE_EXCEEDED: Barrier timed out. Id: PjRT_Client_Connect'

  - id: device.out-of-memory
    title: Accelerator out of memory
    role: cause
    action: fix
    match:
      - '(?:MPS backend|MUSA|MLU) out of memory'
      - 'PT_DEVMEM Allocation failed'
    hint: >-
      If this process filled the device, lower the batch size or sequence length, or use activation
      checkpointing.
    examples:
      - 'RuntimeError: MPS backend out of memory (MPS allocated: 17.10 GB, other allocations: 1.02 GB, max allowed: 18.13 GB).'
