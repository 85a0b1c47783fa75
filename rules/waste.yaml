# Jobs that waste their GPUs: the messages that show it, and the notices that a report gives.
version: 1
signatures:
  - id: clue.nccl-sockets
    title: NCCL sends through TCP sockets
    role: harmless
    traits: [clue]
    match: '\[send\] via NET/Socket/'
    hint: >-
      This channel between two GPUs uses neither RDMA, NVLink nor shared memory.
    examples:
      - 'Channel 00/0 : 7[7] -> 8[0] [send] via NET/Socket/0'
    counterexamples:
      - 'NET/Socket : Using [0]eth0:10.0.0.7<0>'

  - id: clue.allocator-retry
    title: The allocator freed its cache and tried again
    role: harmless
    traits: [clue]
    match:
      - '\d \w+ memory allocation retries\.'
      - 'pytorch allocator cache flushes since last step'
    hint: >-
      Now and then this is harmless. At every step it costs much of the job's speed.
    examples:
      - '3 CUDA memory allocation retries.'
      - '2 pytorch allocator cache flushes since last step.'

  - id: clue.data-position-lost
    title: A resume has no state for its data loader
    role: harmless
    traits: [clue]
    match:
      - 'DataLoader state is empty for dp rank'
      - 'No dataloader state found at '
      - 'ended before the epoch ended and your dataloader is not resumable'
    hint: >-
      The weights are restored, but the data starts from its beginning.
    examples:
      - 'DataLoader state is empty for dp rank 2, expected key dp_rank_2.'
      - 'Warning: No dataloader state found at /ckpt/global_step_40/data.pt, will start from scratch'

  - id: clue.requeue-failed
    title: The job could not requeue itself
    role: harmless
    traits: [clue]
    match: 'Requeuing SLURM job \S+ failed with error code'
    hint: >-
      It will not come back after its time limit.
    examples:
      - 'Requeuing SLURM job 812 failed with error code 127'

advice:
  - id: nccl.sockets
    for: clue.nccl-sockets
    notice: >-
      NCCL sends data between GPUs through TCP sockets, which is far slower than RDMA. If the nodes
      have InfiniBand, RoCE or EFA, give the job those devices and their libraries, and unset
      NCCL_IB_DISABLE.

  - id: allocator.retries
    for: clue.allocator-retry
    when: {state: every-step}
    notice: >-
      GPU memory is so full that the allocator flushes its cache and retries at nearly every step,
      which slows training. Lower the batch size, or set
      PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.

  - id: resume.data-position
    for: clue.data-position-lost
    notice: >-
      The resume lost its place in the data, so the job trains on the same data again. Save and load
      the data loader's state on every rank, or resume from the end of an epoch.

  - id: requeue.failed
    for: clue.requeue-failed
    notice: >-
      The job tried to requeue itself and failed, so it will not come back on its own. Check that
      scontrol is on the job's PATH, in a container too, and that the job may be requeued.
