# Packages, libraries, builds and command lines.
version: 1
signatures:
  - id: python.no-main-module
    title: The module to run is missing
    role: cause
    action: fix
    traits: [fatal]
    match: 'python[\d.]*: No module named (?P<module>[\w.]+)'
    hint: >-
      `python -m` cannot find {module}. Check the job's working folder and environment.
    examples:
      - '/usr/bin/python3: No module named torch'

  - id: python.no-display
    title: A window can't be opened
    role: cause
    action: fix
    traits: [fatal]
    match:
      - '^Could not connect to any X display\.'
      - '^This application failed to start because no Qt platform plugin could be initialized'
    hint: >-
      Qt ends a process that has no display. Set MPLBACKEND=Agg for plots, or
      QT_QPA_PLATFORM=offscreen, and don't call cv2.imshow in a job.
    examples:
      - 'Could not connect to any X display.'

  - id: python.no-module
    title: A Python module is missing
    role: cause
    action: fix
    match: 'Error: No module named '
    capture: 'No module named ''?(?P<module>[\w.]+)'
    hint: >-
      Python cannot find {module}. Check that the job activates the right environment or, if the
      module is yours, its working folder and PYTHONPATH. If only one node fails, its environment
      differs.
    examples:
      - 'ModuleNotFoundError: No module named ''flash_attn'''
    counterexamples:
      - 'apex is not used: No module named ''apex'''

  - id: python.import-name
    title: A package lacks a name that is imported from it
    role: cause
    action: fix
    match: 'ImportError: cannot import name ''(?P<name>\w+)'''
    hint: >-
      The installed version has no {name}, or the import is circular. Install the version that the
      importing code expects.
    examples:
      - 'ImportError: cannot import name ''Cache'' from ''transformers'''

  - id: python.no-script
    title: The script was not found
    role: cause
    action: fix
    traits: [fatal, never-began]
    match:
      - ': can''t open file '''
      - ': Error while finding module specification for'
    hint: >-
      Check the job's working folder, and that the path exists on every node.
    examples:
      - '/usr/bin/python: can''t open file ''/proj/train.py'': [Errno 2] No such file or directory'

  - id: python.bad-arguments
    title: The command line was rejected
    role: cause
    action: fix
    traits: [fatal, never-began]
    match:
      - ': error: (?:unrecognized arguments|the following arguments are required|argument \S+: |ambiguous option)'
      - 'Some (?:specified arguments|keys) are not used by the HfArgumentParser'
    capture: 'unrecognized arguments: .*(?P<flag>--local[-_]rank)'
    hint: >-
      Compare the command with the script's --help. The launcher adds {flag}, so accept that option
      in both spellings, with - and with _.
    examples:
      - 'train.py: error: unrecognized arguments: --local-rank=0'

  - id: python.cannot-pickle
    title: An object cannot be sent to another process
    role: cause
    action: fix
    match:
      - 'Can''t (?:pickle|get) local object'
      - 'TypeError: (?:cannot|can''t) pickle '
      - 'PicklingError: Can''t pickle'
    hint: >-
      Spawned workers get their arguments by pickle. Define functions at module level, and open
      files and locks inside the worker.
    examples:
      - 'AttributeError: Can''t pickle local object ''main.<locals>.collate'''

  - id: python.no-main-guard
    title: The script starts processes while being imported
    role: cause
    action: fix
    match: 'An attempt has been made to start a new process before'
    hint: >-
      Put the script's work under `if __name__ == "__main__":`.
    examples:
      - '        An attempt has been made to start a new process before the'

  - id: library.undefined-symbol
    title: A native library was built for another version
    role: cause
    action: fix
    match:
      - 'undefined symbol: '
      - 'operator torchvision::\w+ does not exist'
      - 'version .(?:GLIBCXX|GLIBC|CXXABI)_[\d.]+'' not found'
    hint: >-
      Reinstall or rebuild the extension against this PyTorch, and check LD_LIBRARY_PATH for an
      older copy of the library.
    examples:
      - 'ImportError: /venv/flash_attn_2_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi'
      - 'ImportError: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.29'' not found'

  - id: extension.never-built
    title: An extension that another process was building is missing
    role: symptom
    match: 'torch_extensions/\S+\.so: cannot open shared object file'
    hint: >-
      One process builds a JIT extension while the rest wait, and its build failed. Find its error,
      or delete the torch_extensions folder and run again on one rank to see it.
    examples:
      - 'ImportError: /cache/torch_extensions/py311_cu124/cpu_adam/cpu_adam.so: cannot open shared object file: No such file or directory'

  - id: library.not-found
    title: A shared library is missing
    role: cause
    action: fix
    match: 'cannot open shared object file'
    capture: '(?P<library>[\w.+-]+): cannot open shared object file'
    hint: >-
      The loader cannot find {library}. Load the module or install the package that has it, and
      check LD_LIBRARY_PATH inside the job.
    examples:
      - 'ImportError: libcudnn.so.9: cannot open shared object file: No such file or directory'

  - id: library.wrong-build
    title: This PyTorch build lacks the backend
    role: cause
    action: fix
    match:
      - 'Torch not compiled with \w+ enabled'
      - 'doesn''t have (?:NCCL|MPI|XCCL) built in'
    hint: >-
      A CPU-only or other build is installed. Reinstall PyTorch for this hardware;
      torch.version.cuda shows what you have.
    examples:
      - 'AssertionError: Torch not compiled with CUDA enabled'

  - id: library.numpy-2
    title: A module was built for NumPy 1
    role: warning
    traits: [handled]
    match: 'compiled using NumPy 1\.x cannot be run in'
    hint: >-
      Programs often survive this. Upgrade the module in the stack below, or install numpy<2.
    examples:
      - 'A module that was compiled using NumPy 1.x cannot be run in'

  - id: library.numpy-abi
    title: NumPy does not match a compiled module
    role: cause
    action: fix
    match:
      - 'numpy\.dtype size changed'
      - 'numpy\.core\.multiarray failed to import'
      - 'RuntimeError: Numpy is not available'
    hint: >-
      Upgrade the module, or install the NumPy version that it was built for.
    examples:
      - 'ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, got 88 from PyObject'

  - id: library.openmp-clash
    title: Two OpenMP runtimes clash
    role: cause
    action: fix
    match:
      - 'OMP: Error #15'
      - 'MKL_THREADING_LAYER=INTEL is incompatible'
    hint: >-
      Set MKL_THREADING_LAYER=GNU, and install NumPy and PyTorch from the same source.
    examples:
      - 'Error: mkl-service + Intel(R) MKL: MKL_THREADING_LAYER=INTEL is incompatible with libgomp.so.1 library.'

  - id: build.cuda-toolkit
    title: The CUDA toolkit is missing or mismatched
    role: cause
    action: fix
    match:
      - 'The detected CUDA version \(\S+ mismatches'
      - 'CUDA_HOME (?:environment variable is not set|does not exist)'
      - 'does not match the version torch was compiled with(?: [\d.]+)?, unable'
      - 'Unsupported gpu architecture '''
      - 'unsupported GNU version!'
    hint: >-
      Point CUDA_HOME at a toolkit of the same major version as torch.version.cuda, with a gcc that
      it supports.
    examples:
      - 'OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.'

  - id: build.no-ninja
    title: Ninja is missing
    role: cause
    action: fix
    match: 'Ninja is required'
    hint: >-
      Install ninja, and make sure that the environment's bin folder is on PATH.
    examples:
      - 'RuntimeError: Ninja is required to load C++ extensions'

  - id: build.missing-header
    title: A header file is missing
    role: cause
    action: fix
    match: 'fatal error: (?P<header>[\w./+-]+): No such file or directory'
    hint: >-
      Install the development package that has {header}, or add its folder to CPATH.
    examples:
      - 'main.c:5:10: fatal error: Python.h: No such file or directory'

  - id: build.link-error
    title: Linking failed
    role: cause
    action: fix
    traits: [vague]
    match:
      - 'multiple definition of'
      - 'undefined reference to'
      - 'ld: cannot find -l'
    hint: >-
      A symbol or library is missing or defined twice; the first such line names it. It is harmless
      if the build was only a probe for an optional part.
    examples:
      - '/usr/bin/ld: ops.o: undefined reference to `cublasCreate_v2'''

  # Apptainer and Singularity pad the level to eight columns.
  - id: apptainer.fatal
    title: The container could not start
    role: cause
    action: fix
    traits: [fatal]
    match: '^FATAL:   \S'
    hint: >-
      Apptainer or Singularity stopped before your program ran. Check that the image and each bound
      path exist on every node.
    examples:
      - 'FATAL:   While setting bind mount configuration: no such folder'
    counterexamples:
      - 'FATAL:  role "train" does not exist'

  - id: docker.cannot-start
    title: The container could not start
    role: cause
    action: inspect
    traits: [fatal]
    match: ['^docker: Error response from daemon: ', 'OCI runtime create failed: ']
    hint: >-
      The container runtime stopped before your program ran. Check the image, the mounts and the
      command, and that the NVIDIA Container Toolkit is installed on the node.
    next: >-
      Read the runtime's reason in that line: a wrong image or command needs a fix, and a node that
      lacks its GPUs needs an administrator.
    examples:
      - 'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].'

  - id: shell.launcher-not-found
    title: The program to run was not found
    role: cause
    action: fix
    traits: [fatal]
    match: ': (?P<command>python3?|torchrun|deepspeed|accelerate|mpirun|mpiexec|srun): (?:command )?not found'
    hint: >-
      {command} is not on the job's PATH. Activate the environment inside the job script.
    examples:
      - 'job.sh: line 12: torchrun: command not found'

  - id: shell.unset-variable
    title: A shell variable is not set
    role: cause
    action: fix
    traits: [vague]
    match: ': ?(?:line )?\d+: \w+: (?:unbound variable|parameter not set)$'
    hint: >-
      Under set -u, a variable with no value ends the script or subshell that reads it. Set each one
      that the log names, or give it a default.
    examples:
      - 'job.sh: line 9: PYTHONPATH: unbound variable'
      - 'job.sh: 2: DATA: parameter not set'
      - 'job.sh:2: DATA: parameter not set'

  - id: shell.command-not-found
    title: A command was not found
    role: cause
    action: fix
    traits: [vague]
    match:
      - ': command not found'
      - ': bad interpreter: '
    hint: >-
      Check PATH inside the job. If the name is an option, a backslash is missing on the line before
      it, or has a space after it.
    examples:
      - 'job.sh: line 15: --epochs: command not found'
