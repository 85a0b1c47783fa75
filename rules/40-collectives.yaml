# Collectives in NCCL, gloo and Horovod.
version: 1
signatures:
  - id: collective.mismatch
    title: Ranks called different collectives
    role: cause
    action: fix
    traits: [mismatch]
    match: 'Detected mismatch between collectives on ranks'
    capture:
      - 'Rank (?P<rank>\d+) is running collective: CollectiveFingerPrint\((?:SequenceNumber=(?P<seq>\d+),? ?)?OpType=(?P<op>\w+)(?:, TensorShape=(?P<shape>\[[\d, ]*\]))?'
      - 'but Rank (?P<other_rank>\d+) is running collective: CollectiveFingerPrint\((?:SequenceNumber=(?P<other_seq>\d+),? ?)?OpType=(?P<other_op>\w+)(?:, TensorShape=(?P<other_shape>\[[\d, ]*\]))?'
    hint: >-
      Every rank must call the same collectives in the same order. Look for a branch on the rank or
      on data, or a caught exception that skipped one.
    examples:
      - 'RuntimeError: Detected mismatch between collectives on ranks. Rank 0 is running collective: CollectiveFingerPrint(SequenceNumber=31, OpType=ALLREDUCE, TensorShape=[]), but Rank 3 is running collective: CollectiveFingerPrint(SequenceNumber=31, OpType=BROADCAST, TensorShape=[4]).'

  - id: collective.size-mismatch
    title: Ranks sent different sizes
    role: cause
    action: fix
    traits: [mismatch]
    match:
      - 'op\.preamble\.length <= op\.nbytes'
      - '[Mm]essage truncated ?: receiving \d+ bytes instead of'
      - 'mismatch in collective sizes'
      - 'collective mismatch error, local size'
      - 'Cannot apply desired operation due to shape mismatches'
    capture: 'SeqNum=(?P<seq>\d+), OpType=(?P<op>\w+)'
    hint: >-
      The ranks passed tensors of different sizes, or were in different collectives.
      TORCH_DISTRIBUTED_DEBUG=DETAIL names the call and the shapes.
    examples:
      - '  what():  [enforce fail at pair.cc:446] op.preamble.length <= op.nbytes. 4096 vs 4'
      - 'NCCL WARN NET/Socket : peer 10.0.0.7<40112> message truncated : receiving 4096 bytes instead of 16.'

  - id: collective.barrier-absent
    title: Some ranks never reached a monitored barrier
    role: symptom
    traits: [waited, names-absent]
    match: 'Ranks? (?P<absent>\d[\d, ]*) failed to pass monitoredBarrier'
    capture: 'monitoredBarrier in (?P<timeout_ms>\d+) ms'
    hint: >-
      Rank {absent} did not arrive in time. Read its last lines, or take its stack with py-spy.
    examples:
      - 'RuntimeError: [Rank 0]: Rank 1 failed to pass monitoredBarrier in 5000 ms'
      - 'RuntimeError: [Rank 0]: Ranks 1, 3 failed to pass monitoredBarrier in 5000 ms'

  - id: collective.barrier-reached
    title: A monitored barrier failed elsewhere
    role: symptom
    traits: [waited]
    match: 'successfully reached monitoredBarrier, but received errors'
    hint: >-
      This rank arrived. Rank 0's log names the one that did not.
    examples:
      - 'RuntimeError: Rank 2 successfully reached monitoredBarrier, but received errors while waiting for send/recv from rank 0.'

  - id: nccl.desync-report
    title: Some ranks never joined a collective
    role: symptom
    traits: [names-absent]
    match: 'but didn''t join collective #(?P<seq>\d+)'
    capture: '\[(?P<absent>\d[\d, ]*)\] finished collective #'
    hint: >-
      Rank {absent} never called collective {seq}. Read its last lines, or take its stack with
      py-spy.
    examples:
      - '[1, 5] finished collective #16, but didn''t join collective #17 (count from 1)'

  - id: nccl.timeout
    title: A collective timed out
    role: symptom
    traits: [fatal, waited]
    match: '(?:Watchdog c|C)aught collective operation timeout'
    capture:
      - 'SeqNum=(?P<seq>\d+)'
      - 'OpType=(?P<op>\w+)'
      - 'NumelIn=(?P<size>\d+)'
      - 'Timeout\(ms\)=(?P<timeout_ms>\d+)'
      - '\[Rank (?P<group_rank>\d+)\]'
      - '\[PG (?:ID \d+ PG GUID )?(?P<group>\d+)'
    hint: >-
      The ranks that report this waited for a peer, which is seldom the network's fault. The stall
      began {timeout} before this line. Look there for work on one rank only, such as saving
      or evaluation, or for uneven batch counts.
    examples:
      - '[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=17, OpType=ALLREDUCE, NumelIn=528512, NumelOut=528512, Timeout(ms)=15000) ran for 15002 milliseconds before timing out.'
      - '[Rank 1] Watchdog caught collective operation timeout: WorkNCCL(OpType=BROADCAST, Timeout(ms)=1800000) ran for 1800412 milliseconds before timing out.'

  - id: nccl.work-counters
    title: Where this rank stood when a collective failed
    role: symptom
    traits: [counters]
    match:
      - 'Timeout at [NH]CCL work: (?P<seq>\d+)'
      - 'detected by watchdog at work(?: sequence id)?: (?P<seq>\d+)'
    capture:
      - '[Ll]ast enqueued (?:[NH]CCL )?work: (?P<enqueued>-?\d+)'
      - 'last completed (?:[NH]CCL )?work: (?P<completed>-?\d+)'
      - '\[PG (?:ID \d+ PG GUID )?(?P<group>\d+)'
    hint: >-
      This rank had queued collective {enqueued} and finished {completed}. Within one group, the
      rank that queued the fewest held up the others.
    examples:
      - '[PG ID 0 PG GUID 0(default_pg) Rank 0]  failure detected by watchdog at work sequence id: 17 PG status: last enqueued work: 17, last completed work: 16'
      - '[PG 1 Rank 2] Timeout at NCCL work: 808, last enqueued NCCL work: 811, last completed NCCL work: 807.'

  - id: nccl.dump-signal
    title: Told of a timeout on another rank
    role: symptom
    traits: [counters]
    match:
      - 'Received a (?:global )?(?:dump|timeout) signal'
      - 'Observed flight recorder dump signal'
    capture:
      - '[Ll]ast enqueued NCCL work: (?P<enqueued>-?\d+)'
      - 'last completed NCCL work: (?P<completed>-?\d+)'
      - '\[PG (?:ID \d+ PG GUID )?(?P<group>\d+)'
    hint: >-
      The rank that it names is one that waited. If this rank has no timeout of its own, it may be
      the one that they waited for.
    examples:
      - '[PG ID 0 PG GUID 0(default_pg) Rank 2] Received a dump signal due to a collective timeout from  rank 1 and we will try our best to dump the debug info. Last enqueued NCCL work: 807, last completed NCCL work: 807.'

  - id: nccl.teardown
    title: The watchdog ended the process
    role: symptom
    traits: [fatal]
    match: 'we are taking the entire process down'
    hint: >-
      A collective failed or timed out just above. The SIGABRT that follows is deliberate.
    examples:
      - '[Rank 1] To avoid data inconsistency, we are taking the entire process down.'

  - id: nccl.operations-failed
    title: Some collectives failed or timed out
    role: symptom
    match: 'Some [NH]CCL operations have failed or timed out'
    hint: >-
      The watchdog's own message, just above or below, has the collective or the error.
    examples:
      - '[Rank 1] Some NCCL operations have failed or timed out. Due to the asynchronous nature of CUDA kernels, subsequent GPU operations might run on corrupted/incomplete data.'

  - id: nccl.watchdog-stuck
    title: NCCL's watchdog itself hung
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'watchdog got stuck for'
      - 'Heartbeat monitor timed out'
      - 'due to ProcessGroupNCCL watchdog hang'
    hint: >-
      A CUDA call or a thread holding the GIL blocked the watchdog. Take stacks with `py-spy dump
      --native`; raise TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC if the call is only slow.
    next: >-
      Take the stacks of that rank while it hangs, with tlog stacks --attach.
    examples:
      - '[PG ID 0 PG GUID 0(default_pg) Rank 3] ProcessGroupNCCL''s watchdog got stuck for 480 seconds without making progress in monitoring enqueued collectives.'

  - id: nccl.duplicate-gpu
    title: Two ranks share one GPU
    role: cause
    action: fix
    match:
      - 'Duplicate GPU detected'
      - 'Multiple Ranks are using the same GPU'
    hint: >-
      Call torch.cuda.set_device(local_rank) before the first collective, and start no more ranks
      per node than it has GPUs.
    examples:
      - 'NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 1b000'

  - id: nccl.shared-memory
    title: NCCL ran out of shared memory
    role: cause
    action: fix
    match:
      - 'Error while (?:creating|attaching to) shared memory segment'
      - 'failed to extend /dev/shm/nccl'
      - 'posix_fallocate failed ?: No space left'
    hint: >-
      Enlarge /dev/shm, which is small by default in a container.
    examples:
      - 'NCCL WARN Error while creating shared memory segment /dev/shm/nccl-Xb3k (size 9637888)'

  - id: collective.no-interface
    title: No usable network interface
    role: cause
    action: fix
    match:
      - '[Nn]o socket interface found'
      - 'Unable to find (?:address|interface) for'
    hint: >-
      Set NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME to an interface that exists on every node; `ip
      -br addr` lists them.
    examples:
      - 'NCCL WARN Bootstrap : no socket interface found'

  - id: nccl.peer-access
    title: GPUs cannot reach each other directly
    role: cause
    action: fix
    match:
      - 'peer access is not supported between these two devices'
      - 'doesn''t support faster communication broadband via P2P'
    hint: >-
      Set NCCL_P2P_DISABLE=1, or give the job GPUs that share a switch.
    examples:
      - 'NCCL WARN Cuda failure 217 ''peer access is not supported between these two devices'''

  - id: nccl.peer-lost
    title: NCCL lost a peer
    role: symptom
    match:
      - 'ncclRemoteError: '
      - 'remote process exited or there was a network error'
      - 'Connection closed by remote peer'
      - 'NCCL WARN .*Connection reset by peer'
      - 'socket(?:Progress\w*|StartConnect|PollConnect): .*(?:Connection (?:refused|reset)|Broken pipe|connection abort)'
    capture:
      - 'SeqNum=(?P<seq>\d+), OpType=(?P<op>\w+)'
      - '(?:remote peer|[Cc]onnect to|from peer) (?P<peer_host>[\w.:%-]+)<\d+>'
    hint: >-
      Another rank ended first; find its error. Suspect the network only if every rank was alive.
    examples:
      - 'ncclRemoteError: A call failed possibly due to a network error or a remote process exiting prematurely.'
      - 'NCCL WARN socketProgress: Connection closed by remote peer node02<48128>'

  - id: nccl.aborted
    title: The communicator had been aborted
    role: symptom
    match: '[NH]CCL communicator was aborted'
    hint: >-
      An earlier timeout or error closed it. Find the first one, on any rank.
    examples:
      - 'torch.distributed.DistBackendError: NCCL communicator was aborted on rank 2.'

  - id: nccl.unique-id
    title: The group's first rank never answered
    role: symptom
    traits: [waited]
    match: 'retrieving [nh]cclUniqueId from \[0\]'
    capture:
      - 'wait timeout after (?P<timeout_ms>\d+)ms'
      - '\[(?P<group_rank>\d+)\] is setting up .* from \[(?P<culprit>0)\]'
    hint: >-
      Rank 0 of this group died, or had not reached the group's first collective. Read its log.
    examples:
      - 'torch.distributed.DistBackendError: [3] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key ''0'', but store->get(''0'') got error: Connection reset by peer'

  - id: nccl.cuda-error
    title: A CUDA call failed inside NCCL
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'ncclUnhandledCudaError: '
      - 'NCCL [Ee]rror.*unhandled cuda error'
      - 'NCCL WARN (?:Cuda|CUDA|HIP) failure'
    hint: >-
      Rerun with NCCL_DEBUG=WARN to see CUDA's own message. A full GPU or a driver that is too old
      are the usual reasons.
    next: >-
      Rerun with NCCL_DEBUG=WARN to see CUDA's own message.
    examples:
      - 'ncclUnhandledCudaError: Call to CUDA function failed.'

  - id: nccl.system-error
    title: A system call failed inside NCCL
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'ncclSystemError: '
      - 'NCCL [Ee]rror.*unhandled system error'
    hint: >-
      Read the line after "Last error", or rerun with NCCL_DEBUG=WARN. If no peer died first, check
      NCCL_SOCKET_IFNAME and the size of /dev/shm.
    next: >-
      Rerun with NCCL_DEBUG=WARN to see which call failed.
    examples:
      - 'ncclSystemError: System call (e.g. socket, malloc) or external library call failed or device error.'

  - id: nccl.invalid-usage
    title: NCCL was used wrongly
    role: cause
    action: fix
    traits: [vague]
    match:
      - 'ncclInvalid(?:Usage|Argument): '
      - 'NCCL [Ee]rror.*invalid (?:usage|argument)'
    hint: >-
      Read the line after "Last error", or rerun with NCCL_DEBUG=WARN. Two ranks on one GPU, or
      ranks in different collectives, are the usual reasons.
    examples:
      - 'ncclInvalidUsage: This usually reflects invalid usage of NCCL library.'

  - id: nccl.internal-error
    title: An internal check failed in NCCL
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'ncclInternalError: '
      - 'NCCL [Ee]rror.*internal error'
    hint: >-
      A peer's crash can surface like this, so check the other ranks first. Then rerun with
      NCCL_DEBUG=INFO.
    next: >-
      Rerun with NCCL_DEBUG=INFO to see which check failed.
    examples:
      - 'ncclInternalError: Internal check failed.'

  - id: gloo.timeout
    title: A gloo operation timed out
    role: symptom
    traits: [waited]
    match: 'Timed out waiting (?P<timeout_ms>\d+)ms for'
    hint: >-
      The ranks that report this waited {timeout} for a peer. Find the rank that has no such message, and see
      what it was doing.
    examples:
      - 'RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 6000ms for recv operation to complete'

  - id: gloo.connect-failed
    title: gloo could not connect the ranks
    role: cause
    action: inspect
    traits: [vague]
    match: 'connectFullMesh failed'
    capture: 'remote=\[(?P<peer_host>[^\]]+)\]'
    hint: >-
      A peer died during start-up, or the host name resolves to the wrong address. Check the other
      ranks, then set GLOO_SOCKET_IFNAME.
    next: >-
      Check that every rank was alive, and that the nodes can reach each other.
    examples:
      - 'RuntimeError: Gloo connectFullMesh failed with [gloo/transport/tcp/pair.cc:144] no error'

  - id: gloo.peer-closed
    title: A peer closed the connection
    role: symptom
    match:
      - 'Connection closed by peer'
      - '(?:Read error|writev?) \[[^\]]*\]:\d+: (?:Connection reset by peer|Broken pipe)'
      - 'Application timeout caused pair closure'
      - 'pair\.cc:\d+\] Socket (?:unexpectedly )?closed'
    capture: '(?:by peer|Read error|writev?) \[(?P<peer_host>[^\]]+)\]:\d+'
    hint: >-
      Another rank ended first. Find its error, or the signal that killed it.
    examples:
      - 'RuntimeError: [gloo/transport/tcp/pair.cc:553] Connection closed by peer [10.0.0.7]:29575.'
      - 'RuntimeError: [gloo/transport/tcp/pair.cc:537] Read error [10.0.0.7]:47011: Connection reset by peer.'

  - id: horovod.shut-down
    title: Horovod was shut down by another rank
    role: symptom
    match: 'Horovod has been shut down'
    hint: >-
      One rank raised an exception or finished early. Find the first error.
    examples:
      - 'horovod.common.exceptions.HorovodInternalError: Horovod has been shut down. This was caused by an exception on one of the ranks'

  - id: horovod.stalled
    title: Horovod is waiting for some ranks
    role: warning
    match: 'are waiting for remainder of ranks for more than'
    hint: >-
      The list that follows names the missing ranks. It is a deadlock only if it keeps repeating.
    examples:
      - 'One or more tensors were submitted to be reduced, gathered or broadcasted by subset of ranks and are waiting for remainder of ranks for more than 60 seconds.'
