# NaN, overflow and mixed precision.
version: 1
signatures:
  - id: numerics.nan-in-backward
    title: Backward produced NaN
    role: cause
    action: inspect
    match: 'returned nan values in its'
    capture: 'Function ''(?P<op>\w+)'' returned nan'
    hint: >-
      {op} was the first to produce it. The warning above shows its forward line; look for log, sqrt
      or a division at zero.
    next: >-
      Find what made the first NaN: the batch, the learning rate or one GPU.
    examples:
      - 'RuntimeError: Function ''PowBackward0'' returned nan values in its 0th output.'

  - id: numerics.nan-check
    title: The framework's NaN check stopped the run
    role: cause
    action: inspect
    match:
      - 'found (?:NaN|Inf) in local (?:forward loss|grad norm)'
      - 'Unexpected result (?:nan|inf)\b'
    capture:
      - 'Unexpected result \S+ on rank (?P<culprit>\d+)'
      - 'Rank (?P<culprit>\d+)(?:: found |, node \S+ device )'
    hint: >-
      If it is always the same node, suspect its GPU. If it is always the same step, suspect the
      data or the learning rate.
    next: >-
      Find what made the first NaN: the batch, the learning rate or one GPU.
    examples:
      - 'AssertionError: Rank 12: found NaN in local forward loss calculation. Device: 4, node: node02'
      - 'Unexpected result nan on rank 5 at iteration #40 invocation #1 (message=''found NaN in local forward loss calculation'')'

  - id: numerics.nan-stop
    title: The program stopped on a NaN loss
    role: cause
    action: inspect
    match: '(?:Error|Exception): .*(?:[Ll]oss(?: is| became|:| ?=) ?(?:nan|NaN|inf(?:inite)?)\b|(?:NaN|nan|[Nn]on-finite) (?:detected in |in )?loss)'
    hint: >-
      Find the first step and rank with a NaN. If it follows the batch, check the data; if it
      follows the node, the GPU. Otherwise lower the learning rate, or use bf16.
    next: >-
      Find what made the first NaN: the batch, the learning rate or one GPU.
    examples:
      - 'FloatingPointError: Loss became NaN in epoch 3'
      - 'ValueError: NaN detected in loss'
      - 'FloatingPointError: Loss became infinite or NaN at iteration=40!'

  - id: numerics.nan-exit
    title: The program stopped on a NaN loss
    role: cause
    action: inspect
    traits: [fatal]
    match:
      - '[Ll]oss (?:is|became) (?:nan|NaN|-?inf)[,.!:;]+ (?:[Ss]topping|[Aa]borting|[Ee]xiting|[Tt]erminating)\b'
      - 'NaN (?:detected in )?loss(?: detected)?[,.!:;]+ (?:[Ss]topping|[Aa]borting|[Ee]xiting|[Tt]erminating)\b'
    hint: >-
      Find the first step and rank with a NaN. If it follows the batch, check the data; if it
      follows the node, the GPU. Otherwise lower the learning rate, or use bf16.
    next: >-
      Find what made the first NaN: the batch, the learning rate or one GPU.
    examples:
      - 'Loss is inf, stopping training'
    counterexamples:
      - 'Loss is nan, skipping this batch'
      - 'print("Loss is {}, stopping training".format(loss_value))'

  - id: numerics.loss-scale-exhausted
    title: The loss scale hit its minimum
    role: cause
    action: fix
    match:
      - 'Current loss scale already at minimum'
      - 'Minimum loss scale reached'
    hint: >-
      Gradients overflow at any scale, so training has diverged. Use bf16, or lower the learning
      rate.
    examples:
      - 'Exception: Current loss scale already at minimum - cannot decrease scale anymore. Exiting run.'

  - id: numerics.non-finite-gradients
    title: The gradient norm is not finite
    role: cause
    action: inspect
    match: 'is non-finite, so it cannot be clipped'
    hint: >-
      Some gradient is NaN or infinite. torch.autograd.set_detect_anomaly(True) finds the op.
    next: >-
      Find what made the first NaN: the batch, the learning rate or one GPU.
    examples:
      - 'RuntimeError: The total norm of order 2.0 for gradients from `parameters` is non-finite, so it cannot be clipped.'

  - id: numerics.not-invertible
    title: A matrix decomposition failed
    role: cause
    action: fix
    match: 'because the input (?:matrix )?is (?:not positive-definite|singular|ill-conditioned)'
    hint: >-
      Check the input for NaN, add a little to its diagonal, or compute this step in float64.
    examples:
      - 'torch._C._LinAlgError: linalg.cholesky: The factorization could not be completed because the input is not positive-definite'

  - id: amp.fp16-weights
    title: GradScaler got fp16 weights
    role: cause
    action: fix
    match: 'Attempting to unscale FP16 gradients'
    hint: >-
      Keep the trainable weights in float32 and let autocast do the casting, or use bf16 without a
      scaler.
    examples:
      - 'ValueError: Attempting to unscale FP16 gradients.'

  - id: amp.no-gradients
    title: The optimizer's parameters got no gradients
    role: cause
    action: fix
    match: 'No inf checks were recorded'
    hint: >-
      Check that the optimizer holds the parameters that the model uses, and that they are not
      frozen.
    examples:
      - 'AssertionError: No inf checks were recorded for this optimizer.'
