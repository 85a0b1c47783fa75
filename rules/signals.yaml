# What shells and srun call each signal. A signature with the `exit` trait captures these words as
# `signal`, and the group's name here says which signal they mean.
version: 1

phrases:
  - id: signal.words
    means: signal.words
    match:
      - '(?i)^(?:(?P<SIGHUP>hangup)|(?P<SIGINT>interrupt)|(?P<SIGTERM>terminated)|(?P<SIGKILL>killed))'
      - '(?i)^(?:(?P<SIGABRT>abort|iot)|(?P<SIGSEGV>segmentation|memory fault))'
      - '(?i)^(?:(?P<SIGILL>illegal)|(?P<SIGBUS>bus error)|(?P<SIGFPE>floating))'
    examples: ['Killed', 'IOT instruction', 'Memory fault', 'illegal hardware instruction']
    counterexamples: ['Broken pipe']
