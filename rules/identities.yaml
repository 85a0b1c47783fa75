# Lines that say who a process is, or how many there are. A title ends the sentence "… is rank 3 by".
version: 1
signatures:
  - id: identity.nccl-init
    title: NCCL's start-up line
    role: harmless
    traits: [identifies]
    match: ' rank (?P<rank>\d+) nranks (?P<group_size>\d+) cudaDev \d+ .*Init (?:START|COMPLETE)'
    hint: >-
      It gives the writer's rank in one communicator, which is its global rank only in the largest.
    examples:
      - 'comm 0x55 rank 3 nranks 8 cudaDev 3 busId 1b000 - Init COMPLETE'

  - id: identity.nccl-address
    title: NCCL's bootstrap line
    role: harmless
    traits: [identifies]
    match: 'Bootstrap ?: Using [\w.]+:(?P<address>[\da-f.:]+)<'
    hint: >-
      It gives the address by which peers name the writer's host.
    examples:
      - 'Bootstrap: Using eth0:10.0.0.7<0>'

  - id: identity.ray-workers
    title: Ray's table of workers
    role: harmless
    traits: [identifies]
    match:
      - 'ip=(?P<host>[\w.:-]+), pid=(?P<pid>\d+)\) world_rank=(?P<rank>\d+)'
      - 'Started training worker group of size (?P<world>\d+)'
    hint: >-
      It gives the rank of each worker's process.
    examples:
      - '- (ip=10.0.0.7, pid=4711) world_rank=1, local_rank=1, node_rank=0'
      - 'Started training worker group of size 4: '

  - id: identity.deepspeed-world
    title: DeepSpeed's count of workers
    role: harmless
    traits: [identifies]
    match: '(?:^|:main\] )dist_world_size=(?P<world>\d+)$'
    hint: >-
      It gives the number of ranks.
    examples:
      - '[launch.py:163:main] dist_world_size=8'
