# What the names of numbers mean. A name is tried as printed, and as lower-case words with single
# spaces between them: `train/gradNorm` is `train grad norm`. The first phrase that matches wins.
version: 1
phrases:
  - id: metrics.ignored
    means: metrics.ignored
    match:
      - '(?:^| )(?:rank|pid|thread|process|lineno|line|levelno|timestamp|ts|created|port|seed|v num|eta|id|py|cc|cpp|world size)$'
      - '^(?:gpu|node|device|cuda|worker|task)$'
    examples: [local rank, train py]

  - id: metrics.step
    means: metrics.step
    match:
      - '^(?:(?:train|training|trainer) )?(?:global|optimizer|optim|acc) (?:step|iter|iteration)s?$|^(?:train )?num updates$'
      - '^(?:(?:train|training|current|cur) )?step(?: idx| index| num)?$|^steps$'
      - '^(?:(?:train|training|current|cur) )?(?:iter|iteration|itr|it|update|episode)(?: idx| index| num)?$|^iters$'
      - '^(?:(?:train|training) )?(?:batch|minibatch)(?: idx| index)?$'
    examples: [global step, num updates, iteration]
    counterexamples: [max steps, train iters, train loss step, number of skipped iterations]

  - id: metrics.epoch
    means: metrics.epoch
    match: '^(?:(?:train|training|current|eval) )?(?:epoch|ep)(?: idx| index| num| number)?$'
    examples: [train epoch]

  - id: metrics.setting
    means: metrics.ignored
    match: '\b(?:min|max|init|initial|threshold) loss\b|\bloss (?:\w+ )?(?:window|interval|freq|threshold|type|fn|func|smoothing|beta|gamma|eps)$'
    examples: [loss scale window, min loss scale]

  - id: metrics.loss-scale
    means: metrics.loss-scale
    match: '\b(?:loss|grad|amp) ?scaler?$|^scaler?$'
    examples: [loss scale]

  - id: metrics.skipped
    means: metrics.skipped
    match: '^skipped$|^number of skipped iterations$'
    examples: [skipped]

  - id: metrics.overflow
    means: metrics.overflow
    match: '^overflowed scale$'
    examples: [overflowed scale]

  - id: metrics.reward
    means: metrics.reward
    match:
      - '^(?:(?:train|mean|avg|average|episode) )*rewards?(?: mean| avg)?$'
      - '^critic (?:score|rewards) mean$'
    examples: [reward, critic score mean]
    counterexamples: [rewards chosen, reward std]

  - id: metrics.batch-size
    means: metrics.batch-size
    match: '\bbatch size$|^(?:bsz|gbs)$'
    examples: [global batch size]

  - id: metrics.other
    means: metrics.other
    match: '\b(?:best|lowest|weight|factor|type|coef|coeff|lambda|alpha|ppl|free|available|limit|remaining|wait|waiting|sync|barrier|comm|all ?reduce|all ?gather)\b'
    examples: [loss weight, lm loss ppl, gb free, all reduce time]

  - id: metrics.validation-loss
    means: metrics.validation-loss
    match: '\b(?:val|valid|validation|eval|test|dev)\b.*loss|loss.*\b(?:val|valid|validation|eval|test|dev)\b|^val$'
    examples: [val loss, loss eval]

  - id: metrics.validation
    means: metrics.other
    match: '\b(?:val|valid|validation|eval|test)\b'
    examples: [eval samples per second]

  - id: metrics.throughput
    means: metrics.throughput
    match:
      - '\b(?:tok|toks|tokens?|samples?|imgs?|images?|examples?|items|seqs?|words?|frames?|its?|iters?|steps?|batches|tflops?)(?: per)? (?:s|sec|second)\b'
      - 'throughput|^(?:perf )?(?:tps|wps|ups|ips|sps|fps|tflops|mfu|speed|rate)$'
    examples: [tok sec, samples per sec, throughput per gpu]

  - id: metrics.step-time
    means: metrics.step-time
    match:
      - '\b(?:step|iter|iteration|batch) (?:time|timing|duration|avg|ms|secs?|seconds)\b'
      - '\b(?:time|ms|s|secs?|seconds)(?: per)? (?:step|it|iter|iteration|batch)\b'
      - '^(?:train )?(?:time|dt|duration|seconds)(?: ms| s| sec)?$'
    examples: [step time, elapsed time per iteration, ms batch, dt]

  - id: metrics.part-time
    means: metrics.part-time
    match: '\b(?:data|dataload|load|loader|loading|dataloader|io|forward|fwd|backward|bwd|optimizer|optim|compute)(?: (?:time|ms|s|secs?|seconds))+$|^(?:t |time )?(?:data|forward|fwd|backward|bwd)$'
    examples: [data time, fwd ms]

  - id: metrics.memory
    means: metrics.memory
    match: '\b(?:mem|memory|rss|ram|vram|alloc|allocated|reserved)\b'
    examples: [max mem, rss mb]

  - id: metrics.grad-norm
    means: metrics.grad-norm
    match: '\bgrad(?:ient)?s? ?norm\b|^(?:train )?(?:gnorm|norm|gn)$'
    examples: [grad norm, gnorm]

  - id: metrics.loss
    means: metrics.loss
    match:
      - '^(?:(?:train|training|tr|lm|total|tot|step|batch|reduced|global|current) )*loss(?: (?:train|step|total|value))*$'
      - '^(?:(?:train|training|avg|average|mean|running|smooth|smoothed|ema|epoch) )*loss(?: (?:avg|mean|ema|epoch))?$'
    examples: [loss, lm loss, train loss step, avg loss]

  - id: metrics.loss-part
    means: metrics.loss-part
    match:
      - '\b(?:pg|policy) loss$'
      - 'loss|^(?:train )?(?:nll|ce|mse|xent)$'
    examples: [ce loss, actor pg loss]

  # A whole line. Each group is a value, and its name is tried as above.
  - id: metrics.line.epoch-after-train
    means: metrics.line
    match: '\bTrain: +\[?(?P<epoch>\d+)(?:/\d+ \([ \d]+%\))?\]? ?\['
    examples: ['Train: 155 [   0/36 (  0%)]  Loss: 2.276 (2.28)']

  - id: metrics.line.epoch-and-batch
    means: metrics.line
    match: '\[(?P<epoch>\d+), +(?P<batch>\d+)\] loss'
    examples: ['[1,  2000] loss: 2.123']

  - id: metrics.line.deepspeed-overflow
    means: metrics.line
    match: 'OVERFLOW! Rank \d+ Skipping step\. Attempted loss scale: (?P<overflowed_scale>[\d.]+)'
    examples: ['[deepspeed] OVERFLOW! Rank 0 Skipping step. Attempted loss scale: 65536, reducing to 32768']

  - id: metrics.line.planned-steps
    means: metrics.line
    match: '\bTotal (?:optimization )?steps = (?P<planned_steps>\d[\d,]*)'
    examples: ['  Total optimization steps = 1,200']

  - id: metrics.line.planned-epochs
    means: metrics.line
    match:
      - '(?i)\b(?:max|total|num|n|num_train)[ _]epochs?[''"]? ?[=:] ?(?P<planned_epochs>\d+)'
      - '(?i)(?:^|[^\w -] ?|  )epochs[''"]? ?[=:] ?(?P<planned_epochs>\d+)(?:[,)}]|\s*$)'
      - '(?i)batch[ _]size.*train(?:ing)? epochs?: (?P<planned_epochs>\d+)\.?\s*$'
    examples: ['total_epochs = 40', 'Namespace(epochs=9, lr=0.1)', 'batch size: 8, train epoch: 30']
    counterexamples: ['warmup_epochs: 10', 'warmup epochs: 10', 'Training epoch: 3', 'Epochs: 3/10']

  # It shows that the job trains, so that its long bar without a title counts steps.
  - id: metrics.line.sign-of-training
    means: metrics.line
    match:
      - '", line (?P<sign_of_training>\d+), in _?(?:train|fit|training_step|train_(?:one_)?epoch)\b'
      - 'wandb: +train/global_step +(?P<sign_of_training>\d+)'
    examples: ['  File "trainer.py", line 120, in train', 'wandb:   train/global_step 260']
