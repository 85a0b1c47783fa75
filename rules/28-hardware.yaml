# GPUs, links and adapters. These come before the CUDA and NCCL errors that quote them.
version: 1
signatures:
  - id: gpu.lost
    title: A GPU fell off the bus
    role: cause
    action: exclude
    match:
      - 'fallen off the bus'
      - 'NVRM: Xid \([^)]*\): 79,'
      - 'GPU is lost'
      - 'Unable to determine the device handle for GPU'
    hint: >-
      This is a hardware fault. Exclude the node and report it; it needs a reboot.
    examples:
      - 'NVRM: Xid (PCI:0000:3b:00): 79, pid=4711, GPU has fallen off the bus.'

  - id: gpu.ecc
    title: Uncorrectable GPU memory error
    role: cause
    action: exclude
    match:
      - 'uncorrectable ECC error encountered'
      - 'NVRM: Xid \([^)]*\): (?:48|64|95|140),'
    hint: >-
      The GPU's memory is faulty, not your code. Resume on another node, and have this GPU reset or
      replaced.
    examples:
      - 'RuntimeError: CUDA error: uncorrectable ECC error encountered'
      - 'NVRM: Xid (PCI:0000:3b:00): 48, pid=4711, An uncorrectable double bit error (DBE) has been detected'

  - id: gpu.contained-ecc
    title: Contained GPU memory error
    role: cause
    action: retry
    match: 'NVRM: Xid \([^)]*\): 94,'
    hint: >-
      A memory error hit this process only. Restart the job; the GPU stays usable.
    examples:
      - 'NVRM: Xid (PCI:0000:3b:00): 94, pid=4711, Contained: SM (0x1). RST: No, D-RST: No'

  - id: gpu.nvlink
    title: NVLink error
    role: cause
    action: inspect
    match:
      - 'uncorrectable NVLink error'
      - 'NVRM: Xid \([^)]*\): (?:74|14[4-9]|150),'
    hint: >-
      A link or the GPU at its far end failed, or the peer process died. Check dmesg and `nvidia-smi
      nvlink -e` on the node.
    next: >-
      Find which GPU has link errors before you exclude a host: the one that reports them may be
      sound.
    examples:
      - 'RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution'

  - id: gpu.peer-memory
    title: Another GPU's memory could not be reached
    role: cause
    action: inspect
    traits: [vague]
    match: 'over nvlink or a hardware error'
    hint: >-
      Most often the peer's process or GPU failed first. If no other rank has an error, check dmesg
      and `nvidia-smi nvlink -e` on the node.
    next: >-
      Look for an earlier error on another rank, and then for an Xid in dmesg.
    examples:
      - 'RuntimeError: CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error'

  - id: gpu.firmware
    title: GPU firmware stopped answering
    role: cause
    action: exclude
    match: 'NVRM: Xid \([^)]*\): (?:119|120),'
    hint: >-
      The GPU needs a reset. Exclude the node and report it.
    examples:
      - 'NVRM: Xid (PCI:0000:3b:00): 119, pid=4711, Timeout waiting for RPC from GSP'

  - id: gpu.program-fault
    title: The driver saw a bad GPU access
    role: cause
    action: inspect
    match: 'NVRM: Xid \([^)]*\): (?:13|31),'
    hint: >-
      This is usually a kernel reading out of bounds; run it under compute-sanitizer. Suspect the
      GPU only if other programs fail on it too.
    next: >-
      Run it on another node: a fault that comes back there is in a kernel.
    examples:
      - 'NVRM: Xid (PCI:0000:3b:00): 31, pid=4711, Ch 00000008, intr 00000000. MMU Fault'

  - id: gpu.aftermath
    title: The driver cleaned up after a fault
    role: symptom
    match: 'NVRM: Xid \([^)]*\): (?:43|45|154),'
    hint: >-
      Look for an earlier Xid, or for the error that ended the process.
    examples:
      - 'NVRM: Xid (PCI:0000:3b:00): 45, pid=4711, Ch 00000010'

  - id: gpu.xid
    title: The GPU driver reported a fault
    role: cause
    action: inspect
    traits: [vague]
    match: 'NVRM: Xid \([^)]*\): (?P<xid>\d+),'
    hint: >-
      Look up Xid {xid} in NVIDIA's catalogue, and report the node if it recurs.
    next: >-
      Look up the Xid, to tell a faulty GPU from a faulty kernel.
    examples:
      - 'NVRM: Xid (PCI:0000:3b:00): 62, pid=4711, 0000(0000) 00000000 00000000'

  - id: gpu.nvswitch
    title: NVSwitch fault
    role: cause
    action: exclude
    match: 'SXid \(PCI:'
    hint: >-
      The switch between this node's GPUs failed. Exclude the node and report it.
    examples:
      - 'nvidia-nvswitch3: SXid (PCI:0000:c1:00.0): 20034, Fatal, Link 30 LTSSM Fault Up'

  - id: gpu.fabric-manager
    title: The GPU fabric is not ready
    role: cause
    action: inspect
    match:
      - 'system not yet initialized'
      - 'Failed to bind NVLink SHARP'
    hint: >-
      nvidia-fabricmanager is stopped or does not match the driver. Report the node;
      NCCL_NVLS_ENABLE=0 avoids the SHARP error meanwhile.
    next: >-
      Check nvidia-fabricmanager on that node, and exclude the node if it is not running.
    examples:
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized'

  - id: network.ib-flushed
    title: InfiniBand requests were flushed
    role: symptom
    match: 'Got completion (?:from peer \S+ )?with (?:error |status=(?:\w+\()?)5\b'
    hint: >-
      The connection had already failed. Find the first completion error, on any node.
    examples:
      - 'NCCL WARN NET/IB : Got completion from peer 10.0.0.7<40112> with error 5, opcode 0, len 0, vendor err 249'

  - id: network.ib-completion
    title: An InfiniBand transfer failed
    role: cause
    action: inspect
    traits: [vague]
    match: 'Got completion (?:from peer \S+ )?with (?:error|status)'
    capture: 'from peer (?P<peer_host>[\w.:-]+)'
    hint: >-
      Status 12 means that the peer stopped answering: it died, or a link is bad. Check {peer_host}
      first. On a large fabric, raise NCCL_IB_TIMEOUT.
    next: >-
      Check that the peer was alive, and then the links of both ends.
    examples:
      - 'NCCL WARN NET/IB: Got completion from peer 10.0.0.7<40112> with status=IBV_WC_RETRY_EXC_ERR(12) opcode=0'

  - id: network.ib-port
    title: An InfiniBand port or adapter failed
    role: cause
    action: inspect
    match:
      - 'NET/IB ?: .*async fatal event'
      - 'Got async event ?: port error'
      - 'Port module event\[error\]'
      - 'Detected insufficient power on the PCIe slot'
    hint: >-
      Check the port with ibstat, and have the cable and adapter looked at.
    next: >-
      Check the port with ibstat, and exclude the node if it is still down.
    examples:
      - 'NCCL WARN NET/IB : mlx5_2:1 Got async event : port error'

  - id: network.ib-setup
    title: RDMA resources could not be set up
    role: cause
    action: inspect
    match: 'Call to ibv_(?:reg_mr|create_[qc]p|modify_qp)\w* failed'
    hint: >-
      Set `ulimit -l unlimited` in the job or container. If modify_qp failed, check NCCL_IB_HCA and
      NCCL_IB_GID_INDEX.
    next: >-
      Check the locked-memory limit and the adapter's settings on that node.
    examples:
      - 'NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory'

  - id: network.libfabric
    title: A libfabric transfer failed
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'NET/OFI Request \S+ completed with error'
      - 'NET/OFI Unable to register memory'
    hint: >-
      The EFA or Slingshot request failed, often because the peer had died. If no rank failed first,
      check the adapters and the locked-memory limit.
    next: >-
      Check that the peer was alive, and then the adapters of both ends.
    examples:
      - 'NCCL WARN NET/OFI Request 0x7f10 completed with error. RC: 103. Error: Unresponsive receiver'

  - id: network.efa-fork
    title: EFA refused a fork
    role: cause
    action: fix
    traits: [fatal]
    match: '[Ll]ibfabric EFA provider is operating in'
    hint: >-
      Set FI_EFA_FORK_SAFE=1, or start DataLoader workers with spawn.
    examples:
      - 'As a result, the libfabric EFA provider is operating in'
