# Setting up a process group: the c10d store and rendezvous.
version: 1
signatures:
  - id: store.port-in-use
    title: The port is already in use
    role: cause
    action: retry
    match:
      - 'The server socket has failed to listen on any local network address'
      - 'EADDRINUSE'
      - 'Error: [Aa]ddress already in use'
      - '\[Errno 98\] '
    capture: 'port: (?P<port>\d+)'
    hint: >-
      Another job, or a process left from the last one, holds the port. It is {port}. End that
      process, or choose another port.
    examples:
      - 'torch.distributed.DistNetworkError: The server socket has failed to listen on any local network address. port: 29500, useIpv6: false, code: -98, name: EADDRINUSE, message: address already in use'
      - 'RuntimeError: Address already in use'
      - 'RuntimeError: The server socket has failed to listen on any local network address. The server socket cannot be initialized on [::]:29500 (errno: 97 - Address family not supported by protocol). The server socket has failed to bind to 0.0.0.0:29500 (errno: 98 - Address already in use).'

  - id: store.ranks-missing
    title: Some ranks never joined
    role: symptom
    traits: [waited]
    match:
      - 'Timed out initializing process group in store based barrier'
      - 'waiting for clients\. (?P<joined>\d+)/(?P<world>\d+) clients joined'
    capture: 'world_size=(?P<world>\d+), (?:worker_count|num_workers_joined)=(?P<joined>\d+)'
    hint: >-
      Only {joined} of {world} joined. Find the node that printed nothing, and check that the world
      size matches what was launched.
    examples:
      - 'torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients. 3/4 clients joined.'
      - 'RuntimeError: Timed out initializing process group in store based barrier on rank: 3, for key: store_based_barrier_key:1 (world_size=16, worker_count=8, timeout=0:30:00)'

  - id: store.unreachable
    title: The master could not be reached
    role: cause
    action: inspect
    traits: [vague]
    match:
      - 'The client socket has timed out after'
      - 'The client socket has failed to connect to any network address'
      - 'Error: connect\(\) timed out'
    capture: 'connect to (?:any network address of )?\((?P<peer_host>[^,)]+), (?P<port>\d+)\)'
    hint: >-
      Nothing answered at {peer_host}:{port}. Check that the first node started, that MASTER_ADDR
      names it, and that the port is open.
    next: >-
      Read the first node's log, to see whether it started.
    examples:
      - 'torch.distributed.DistNetworkError: The client socket has timed out after 900000ms while trying to connect to (node01, 29500).'
      - 'RuntimeError: The client socket has failed to connect to any network address of (node01, 29500). The client socket has failed to connect to [node01]:29500 (errno: 113 - No route to host).'

  - id: store.timeout
    title: Timed out waiting on the store
    role: symptom
    traits: [waited]
    match:
      - 'wait timeout after (?P<timeout_ms>\d+)ms'
      - 'Socket Timeout'
      - '\[c10d\] waitForInput: .*timed out after'
    hint: >-
      A rank that should have written this key was late or dead. Find the one that has no such
      message.
    examples:
      - 'torch.distributed.DistStoreError: wait timeout after 600000ms, keys: /default_pg/0//cuda//0'
      - 'RuntimeError: Socket Timeout'

  - id: store.lost
    title: The store's host is gone
    role: symptom
    match:
      - '(?:rror|what\(\)): +[Ff]ailed to recv, got 0 bytes'
      - '(?:recvValue|recvVector|sendBytes)\w* failed on'
      - 'Failed to check the "should dump" flag'
      - 'DistNetworkError: (?:Connection reset by peer|Broken pipe)'
      - 'RuntimeError: (?:Connection reset by peer|Broken pipe)'
    capture: 'remote=\[(?:::ffff:)?(?P<peer_host>[^\]]+)\]'
    hint: >-
      Rank 0, or the launcher on its node, ended first. Read that node's log.
    examples:
      - '[c10d] recvValue failed on SocketImpl(fd=3, addr=[node02]:41822, remote=[node01]:29500): failed to recv, got 0 bytes'
      - 'torch.distributed.DistNetworkError: Failed to recv, got 0 bytes. Connection was likely closed.'

  - id: rendezvous.heartbeat
    title: A rendezvous heartbeat failed
    role: warning
    match:
      - 'failed to send a keep-alive heartbeat'
      - 'has failed to shutdown the rendezvous'
    hint: >-
      The node that hosts the rendezvous has gone. That is normal at the end of a job; earlier, read
      that node's log.
    examples:
      - 'The node ''node02_4700_0'' has failed to send a keep-alive heartbeat to the rendezvous ''812'' due to an error of type RendezvousConnectionError.'

  - id: rendezvous.timeout
    title: Not enough nodes joined the rendezvous
    role: symptom
    traits: [waited]
    match: 'RendezvousTimeoutError(?::|$)'
    hint: >-
      Check that every node started, with the same --rdzv-id, --rdzv-endpoint and --nnodes.
    examples:
      - 'torch.distributed.elastic.rendezvous.api.RendezvousTimeoutError'

  - id: rendezvous.lost
    title: The rendezvous host is gone
    role: symptom
    match:
      - 'The connection to the C10d store has failed'
      - 'Rendezvous(?:Closed|Connection|State)Error(?::|$)'
    hint: >-
      The node at --rdzv-endpoint ended first, or was never reachable. Read its log.
    examples:
      - 'torch.distributed.elastic.rendezvous.api.RendezvousConnectionError: The connection to the C10d store has failed. See inner exception for details.'

  - id: c10d.not-initialised
    title: The process group is not initialised
    role: cause
    action: fix
    match: 'Default process group (?:has not been|is not) initialized'
    hint: >-
      Call init_process_group before this line, and not after destroy_process_group. Code that also
      runs alone should check dist.is_initialized().
    examples:
      - 'ValueError: Default process group has not been initialized, please make sure to call init_process_group.'

  - id: c10d.initialised-twice
    title: The process group was initialised twice
    role: cause
    action: fix
    match: 'default process group twice'
    hint: >-
      A framework has probably done it already. Guard your call with dist.is_initialized().
    examples:
      - 'ValueError: trying to initialize the default process group twice!'

  - id: c10d.no-launcher
    title: The launcher's variables are missing
    role: cause
    action: fix
    match:
      - 'environment variable (?P<name>\w+) expected, but not set'
      - 'KeyError: ''(?P<name>(?:LOCAL_)?RANK|WORLD_SIZE|MASTER_ADDR|MASTER_PORT)'''
    hint: >-
      {name} is not set. Start the program with a launcher that sets it, or export RANK, LOCAL_RANK,
      WORLD_SIZE, MASTER_ADDR and MASTER_PORT.
    examples:
      - 'ValueError: Error initializing torch.distributed using env:// rendezvous: environment variable RANK expected, but not set'
      - 'KeyError: ''LOCAL_RANK'''

  - id: c10d.wrong-tensor
    title: The backend cannot send this tensor
    role: cause
    action: fix
    match:
      - 'No backend type associated with device type'
      - 'Tensors must be (?:CUDA and dense|contiguous)'
    hint: >-
      NCCL takes only contiguous GPU tensors. Move the tensor, or initialise with
      backend="cpu:gloo,cuda:nccl".
    examples:
      - 'RuntimeError: No backend type associated with device type cpu'
