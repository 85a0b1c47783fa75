# Warnings, and notices that only sound alarming. They come last, so that a real error on the same
# line wins.
version: 1
signatures:
  # One pattern per value, and "loss" cut short, so that the scan looks for "nan" instead of
  # stopping at every "loss".
  - id: numerics.nan-loss
    title: The loss or gradient norm is not finite
    role: warning
    match:
      - '(?:oss|d[_ ]norm)[ '':="]{1,4}nan\b'
      - '(?:oss|d[_ ]norm)[ '':="]{1,4}NaN\b'
      - '(?:oss|d[_ ]norm)[ '':="]{1,4}inf\b'
    hint: >-
      Find the first step and rank that show it. Check that batch and the learning rate, and prefer
      bf16 to fp16.
    examples:
      - 'step 120 loss: nan'
      - '{''loss'': 0.0, ''grad_norm'': nan, ''epoch'': 0.4}'
      - 'loss=inf'
      - '{"train_loss": NaN}'
    counterexamples:
      - 'loss: 0.31 nan_count=0'
      - 'max_norm=inf'
      - 'loss info written to runs/a'
      - 'number of nan iterations:   0'

  - id: notice.loss-scaling
    title: Loss scaling skipped a step
    role: harmless
    match:
      - 'OVERFLOW! Rank \d+ Skipping step'
      - 'Gradient overflow\. +Skipping step'
      - 'number of nan iterations: +0'
    hint: >-
      A few skipped steps are normal with fp16. If they never stop, training has diverged.
    examples:
      - '[deepspeed] OVERFLOW! Rank 0 Skipping step. Attempted loss scale: 65536, reducing to 32768'

  - id: notice.compile-speed
    title: The compiler took a slower path
    role: harmless
    match:
      - 'Creating implicit fallback for'
      - 'Using FallbackKernel'
      - 'skipping cudagraphs due to'
      - 'Not enough SMs'
      - 'Ignoring this choice'
      - 'TensorFloat32 tensor cores'
    hint: >-
      The result is the same; only speed is affected.
    examples:
      - 'skipping cudagraphs due to mutated inputs (1 instances)'

  - id: notice.training-speed
    title: A note about speed
    role: harmless
    match:
      - 'find_unused_parameters=True was specified'
      - 'Grad strides do not match bucket view strides'
      - 'RNN module weights are not part of single contiguous chunk'
    hint: >-
      The result is the same; only speed is affected.
    examples:
      - 'Grad strides do not match bucket view strides.'

  - id: notice.connecting
    title: Ranks are still finding each other
    role: harmless
    match:
      - 'is not yet listening \(errno'
      - 'socket cannot be initialized'
      - 'hostname of the client socket cannot be retrieved'
      - 'network addresses of .* cannot be retrieved'
      - 'The client socket has failed to connect to \['
      - 'socket on SocketImpl.* will retry'
      - 'Waiting in store based barrier'
    hint: >-
      Ranks start at different times and try each address in turn. It matters only if a timeout
      follows.
    examples:
      - '[c10d] The server socket on [node01]:29500 is not yet listening (errno: 111 - Connection refused), will retry.'
      - '[c10d] The client socket has failed to connect to [localhost]:29500 (errno: 99 - Cannot assign requested address).'
      - 'Waiting in store based barrier to initialize process group for rank: 3, key: store_based_barrier_key:1 (world_size=8, worker_count=7, timeout=0:30:00)'
    counterexamples:
      - 'The client socket has failed to connect to any network address of (node01, 29500).'

  - id: notice.torchrun-banner
    title: torchrun's start-up banner
    role: harmless
    traits: [start, starts-workers]
    match: 'Setting OMP_NUM_THREADS environment variable for each process to be'
    hint: >-
      torchrun gives each worker one CPU thread unless you set OMP_NUM_THREADS.
    examples:
      - 'Setting OMP_NUM_THREADS environment variable for each process to be 1 in default'

  - id: notice.exit-noise
    title: Something was not cleaned up at exit
    role: harmless
    match:
      - 'destroy_process_group\(\) was not called'
      - 'process group has NOT been destroyed'
      - 'leaked (?:semaphore|shared_memory) objects'
      - 'Leaking RRef'
      - 'Detected RRef Leaks'
      - 'Producer process has been terminated before all shared CUDA tensors released'
    hint: >-
      This is common after a crash, and is never the reason for one.
    examples:
      - 'WARNING: destroy_process_group() was not called before program exit, which can leak resources.'

  - id: notice.device-guess
    title: PyTorch guessed this rank's GPU
    role: harmless
    match:
      - 'using the device under current context'
      - 'Guessing device ID'
      - 'devices used by this process are currently unknown'
    hint: >-
      It matters only if a hang follows. Pass device_id to init_process_group to settle it.
    examples:
      - 'Guessing device ID based on global rank. This can cause a hang if rank to GPU mapping is heterogeneous.'

  - id: notice.huggingface
    title: A Hugging Face notice
    role: harmless
    match:
      - 'were not initialized from the model checkpoint'
      - 'You should probably TRAIN this model'
      - 'LOAD REPORT'
      - 'It is strongly recommended to pass the'
      - 'Found cached dataset'
    hint: >-
      New weights are expected when you add a head. If the whole model is listed, the checkpoint is
      the wrong one.
    examples:
      - 'You should probably TRAIN this model on a down-stream task to be able to use it for predictions and inference.'

  - id: notice.vllm-waiting
    title: vLLM is waiting for a worker
    role: harmless
    match: 'No available shared memory broadcast block found in'
    hint: >-
      A worker is busy, often compiling. It matters only if it never ends.
    examples:
      - 'No available shared memory broadcast block found in 60 seconds.'

  - id: notice.boilerplate
    title: Standard advice printed beside an error
    role: harmless
    match:
      - 'CUDA kernel errors might be asynchronously reported'
      - 'To enable traceback see'
      - 'error_file: <N/A>'
      - 'no error file defined for parent'
      - 'FlightRecorder is disabled'
    hint: >-
      The same text accompanies every error of its kind, and says nothing about this one.
    examples:
      - 'CUDA kernel errors might be asynchronously reported at some other API call, so the stacktrace below might be incorrect.'

  - id: notice.setting
    title: A setting with an alarming name
    role: harmless
    match:
      - 'NCCL_ASYNC_ERROR_HANDLING'
      - 'error_on_recompile'
      - '-Werror\b'
    hint: >-
      This names an option. Nothing has failed.
    examples:
      - 'TORCH_NCCL_ASYNC_ERROR_HANDLING=1'
