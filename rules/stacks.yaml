# What a frame of a stack says about its rank. Each is matched as `function (path)`. The path may
# be whole, or start at the package as py-spy prints it. For native code it is the library.
# The first phrase that matches gives a frame its role.
version: 1
phrases:
  - id: stacks.c10d-call
    means: stacks.collective
    match:
      - '^(?P<op>_?(?:all_|reduce|broadcast|gather|scatter|i?send|i?recv|batch_isend)\w*|(?:monitored_)?barrier|init_process_group|destroy_process_group|(?:new|split)_group) \(.*torch/distributed/distributed_c10d\.py'
      - '^(?P<op>all_\w+|reduce_scatter\w*|broadcast|wait_tensor) \(.*torch/distributed/_functional_collectives\.py'
    examples:
      - 'barrier (torch/distributed/distributed_c10d.py)'
      - 'wait_tensor (torch/distributed/_functional_collectives.py)'
    counterexamples: 'get_rank (torch/distributed/distributed_c10d.py)'

  - id: stacks.hidden-collective
    means: stacks.collective
    match:
      - '^(?:_distributed_broadcast_coalesced|_pre_forward) \(.*torch/nn/parallel/distributed\.py'
      - '^(?:_verify_param_shape_across_processes|_sync_params_and_buffers) \(.*torch/distributed/utils\.py'
      - '^_wait_batch_p2p \(.*torch/distributed/pipelining/'
      - '^c10d::[\w:]*(?:Work\w*::wait|Store::\w*[wW]ait)'
    examples:
      - '_pre_forward (torch/nn/parallel/distributed.py)'
      - '_sync_params_and_buffers (torch/distributed/utils.py)'
      - '_wait_batch_p2p (torch/distributed/pipelining/schedules.py)'
      - 'c10d::ProcessGroupGloo::RecvWork::wait (libtorch_cpu.so)'

  - id: stacks.backward
    means: stacks.backward
    match: '^(?:_engine_run_backward|backward) \(.*torch/autograd/(?:graph|__init__)\.py'
    examples: '_engine_run_backward (torch/autograd/graph.py)'

  - id: stacks.device-wait
    means: stacks.device
    match:
      - '^synchronize \(.*torch/(?:cuda|xpu|accelerator)/'
      - '^(?:cu|cuda|hip)(?:Stream|Device|Event|Ctx)Synchronize'
    examples:
      - 'synchronize (torch/cuda/streams.py)'
      - 'cudaStreamSynchronize (libcudart.so.13)'

  - id: stacks.helper-process
    means: stacks.helper
    match:
      - '^_worker_loop \(.*torch/utils/data/'
      - 'torch/_inductor/compile_worker/__main__\.py'
      - '^(?:main|worker|_process_worker|serve_forever) \(.*(?:multiprocessing/(?:resource_tracker|pool|managers)|futures/process)\.py'
    examples:
      - '_worker_loop (torch/utils/data/_utils/worker.py)'
      - 'main (torch/_inductor/compile_worker/__main__.py)'
      - 'main (multiprocessing/resource_tracker.py)'

  - id: stacks.own-work
    means: stacks.elsewhere
    match:
      - 'torch/(?:utils/data/|serialization\.py|_inductor/(?:compile_fx|async_compile)\.py|_dynamo/convert_frame\.py)'
      - '^(?:wait|get|join|result|acquire|select|_?recv\w*|_?read\w*|_?communicate|copy\w*) \((?:.*/)?(?:threading|queues?|selectors|connection|socket|ssl|subprocess|shutil|futures/_base)\.py'
    examples:
      - '_next_data (torch/utils/data/dataloader.py)'
      - 'wait (/usr/lib/python3.12/threading.py)'

  - id: stacks.model-code
    means: stacks.compute
    match: 'torch/(?:nn|optim|amp)/'
    examples: 'forward (torch/nn/modules/linear.py)'

  - id: stacks.launcher-process
    means: stacks.launcher
    match:
      - '^(?:_invoke_run|join) \(.*torch/(?:distributed/elastic/agent/|multiprocessing/spawn\.py)'
      - 'deepspeed/launcher/(?:launch|runner)\.py|accelerate/commands/launch\.py'
    examples:
      - '_invoke_run (torch/distributed/elastic/agent/server/api.py)'
      - 'join (torch/multiprocessing/spawn.py)'
      - 'main (deepspeed/launcher/launch.py)'

  # py-spy leaves out site-packages, so installed packages are known by name. Keep this last.
  - id: stacks.library-path
    means: stacks.library
    match:
      - '\((?:torch(?:vision|audio|data|metrics)|numpy|pandas|pyarrow|PIL|transformers|accelerate|deepspeed|(?:pytorch_)?lightning(?:_fabric|_utilities)?|huggingface_hub|safetensors|peft|trl|ray|hydra|click|tqdm|wandb|mlflow|fsspec|s3fs|boto(?:3|core)|requests|urllib3|httpx|httpcore|filelock|webdataset)/'
      - '\(datasets/(?:arrow_\w+|iterable_dataset|load|builder|formatting/\w+)\.py'
    examples:
      - 'training_step (transformers/trainer.py)'
      - '__iter__ (datasets/iterable_dataset.py)'
    counterexamples:
      - 'read_shard (/home/user/torch/train.py)'
      - '__getitem__ (datasets/coco.py)'
