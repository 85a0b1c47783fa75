# How jobs say that they save their state. docs/verdicts.md says which checkpoint is named.
version: 1

signatures:
  - id: training.checkpoint-saved
    title: A checkpoint was saved
    role: harmless
    traits: [checkpoint]
    match:
      - 'successfully saved checkpoint (?:at|from) iteration +(?P<step>\d+) to (?P<path>\S+)'
      - 'Finished saving the checkpoint'
      - '(?i)\b(?:saved|wrote) (?:\w+ ){0,2}(?:checkpoint|ckpt|snapshot|models?)(?: [\w#.,=]+){0,4}? (?:to|at|in|as):? ["'']?(?P<path>[^\s"''/.]*[/.][^\s"'',]*)'
      - '(?i)\b(?:checkpoint|ckpt|snapshot|model)(?: [\w/]+){0,5} saved (?:to|at|in|as):? ["'']?(?P<path>[^\s"''/.]*[/.][^\s"'',]*)'
      - '(?i)\b(?:saved(?: checkpoint)?|checkpoint saved):? ["'']?(?P<path>[^\s"'']+\.(?:pth?|ckpt|safetensors))\b'
      - 'Deleting older checkpoint \[(?P<deleted>[^\]]+)\]'
    hint: >-
      The job can resume from here.
    examples:
      - '  successfully saved checkpoint from iteration     200 to /ckpt [ t 1/1, p 1/1 ]'
      - 'Finished saving the checkpoint in 5.53 seconds.'
      - 'Saved checkpoint to /ckpt/step-100'
      - 'Checkpoint saved at runs/a/epoch3.pt'
      - 'step 40 val_loss 1.2, saved last.pt'
      - 'Deleting older checkpoint [out/checkpoint-500] due to args.save_total_limit'
    counterexamples:
      - 'Checkpoints will be loaded from and saved to /ckpt'

  - id: training.checkpoint-started
    title: A checkpoint is being saved
    role: harmless
    traits: [checkpoint, vague]
    match:
      - '(?i)\bsaving (?:\w+ ){0,2}(?:checkpoint|ckpt|snapshot|model)(?: [\w#.,=]+){0,4}? (?:to|at|in):? ["'']?(?P<path>[^\s"''/.]*[/.][^\s"'',]*)'
      - '(?i)\bsave (?:\w+ )?(?:checkpoint|models?) to (?P<path>[^\s"''/]*/[^\s"'',]*)'
      - '(?i)\bsaving:? ["'']?(?P<path>[^\s"'']+\.(?:pth?|ckpt|safetensors))\b'
    hint: >-
      It is complete only if the job went on afterwards.
    examples:
      - 'Saving model checkpoint to out/checkpoint-500'
      - 'Epoch 1, global step 80: ''loss'' reached 0.5 (best 0.5), saving model to ''/r/e1.ckpt'' as top 1'
      - '[Torch] Saving /ckpt/global_step40/mp_rank_00_model_states.pt...'

phrases:
  # These three are tried on a checkpoint's path.
  - id: checkpoint.one-of-its-files
    means: checkpoint.inside
    match:
      - '(?i)^(?P<whole>(?:.*/)?checkpoint-\d+)/(?:global_step\d+(?:/[^/]+)?|[^/]+)$'
      - '(?i)^(?P<whole>(?:.*/)?(?:checkpoint|ckpt|global_step|step|iter|epoch)[-_=]?\d+)/[^/]+(?:/[^/\d]+)?$'
      - '(?i)^(?P<whole>.+)/(?:(?:pytorch_|adapter_)?model(?:-\d+-of-\d+)?\.(?:bin|safetensors)|[\w.]*\.(?:json|distcp)|(?:optimizer|scheduler|rng_states?|random_states)\w*\.\w+|\w*mp_rank_\w+\.pt)$'
    examples: ['/ckpt/global_step20/mp_rank_00_model_states.pt', 'out/final/model.safetensors']
    counterexamples: ['/ckpt/step-100', 'runs/a/model.pt']

  - id: checkpoint.of-a-step
    means: checkpoint.numbered
    match: '(?i)(?:checkpoint-|(?:step|iter)s?[-_=]?)(?P<step>\d+)(?:\.\w+|/[^/]*)?$'
    examples: ['out/checkpoint-500', '/ckpt/step_100.pt']
    counterexamples: ['runs/a/epoch3.pt']

  - id: checkpoint.no-weights
    means: checkpoint.other
    match:
      - '(?i)\bmodel (?:summary|graph|architecture|config\w*|card|predictions?|outputs?|results?) (?:\w+ )?(?:saved|to|at|in)\b'
      - '(?i)\.(?:txt|log|md|csv|ya?ml|png|jpe?g|svg|pdf|html)["''.]*\s*$'
    examples: ['Saved model predictions to out/test', 'Model diagram saved to logs/model.png']
    counterexamples: ['Model saved to outputs/log.pt', 'Saving model checkpoint to results/a']

  - id: checkpoint.not-the-whole-state
    means: checkpoint.spare
    match: '(?i)(?:^|[/_.-])(?:best|avg|ema|optim\w*)(?:[_.-][^/]*)?$'
    examples: ['runs/a/checkpoint_best.pt']
    counterexamples: ['runs/best/checkpoint_last.pt']
