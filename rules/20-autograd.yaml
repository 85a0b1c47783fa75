# Autograd and tensor operations.
version: 1
signatures:
  - id: autograd.leaf-inplace
    title: In-place write to a leaf tensor
    role: cause
    action: fix
    match:
      - 'a leaf Variable that requires grad (?:is being|has been) used in an in-place'
      - 'leaf variable has been moved into the graph interior'
    hint: >-
      A parameter or input that needs a gradient was changed in place. Do it under torch.no_grad(),
      or on a clone. Under torch.compile, look for an op that mutates its input, such as an
      embedding with max_norm.
    examples:
      - 'RuntimeError: a leaf Variable that requires grad is being used in an in-place operation.'
      - 'RuntimeError: a view of a leaf Variable that requires grad is being used in an in-place operation.'

  - id: autograd.modified-inplace
    title: A tensor needed for backward was overwritten
    role: cause
    action: fix
    match: 'modified by an inplace operation'
    capture: 'which is output \d+ of (?P<op>\w+)'
    hint: >-
      Something changed a saved tensor between forward and backward. It is the output of {op}. Look
      for +=, inplace=True or an early optimizer step; torch.autograd.set_detect_anomaly(True) shows
      the forward line.
    examples:
      - 'RuntimeError: one of the variables needed for gradient computation has been modified by an inplace operation: [torch.FloatTensor [8, 4]], which is output 0 of SigmoidBackward0, is at version 1; expected version 0 instead.'

  - id: autograd.no-grad-fn
    title: The loss has no gradient
    role: cause
    action: fix
    match: 'does not require grad and does not have a grad_fn'
    hint: >-
      The loss is cut off from the parameters. Look for detach(), no_grad or a fully frozen model;
      with checkpointing and adapters, set use_reentrant=False.
    examples:
      - 'RuntimeError: element 0 of tensors does not require grad and does not have a grad_fn'

  - id: autograd.backward-twice
    title: Backward through a freed graph
    role: cause
    action: fix
    match: 'Trying to backward through the graph a second time'
    hint: >-
      A tensor from an earlier step is still attached to its graph. Detach whatever is carried
      between steps, or add the losses and call backward once.
    examples:
      - 'RuntimeError: Trying to backward through the graph a second time (or directly access saved tensors after they have already been freed).'

  - id: autograd.checkpoint-diverged
    title: Activation checkpointing recomputed something different
    role: cause
    action: fix
    match:
      - 'have different metadata than during the forward pass'
      - 'A different number of tensors was saved'
    hint: >-
      The checkpointed function behaved differently on its second run. Take caches, counters and
      data-dependent routing out of it.
    examples:
      - 'torch.utils.checkpoint.CheckpointError: torch.utils.checkpoint: Recomputed values for the following tensors have different metadata than during the forward pass.'

  - id: autograd.view-inplace
    title: In-place write to a protected view
    role: cause
    action: fix
    match:
      - 'is a view and (?:is being|its base or another view of its base has been) modified inplace'
      - 'A view was created in no_grad mode and is being modified inplace'
      - 'more than one element of the written-to tensor refers to a single memory location'
    hint: >-
      Clone the tensor before you write to it, or use the out-of-place op.
    examples:
      - 'RuntimeError: Output 0 of SplitBackward0 is a view and is being modified inplace.'

  - id: autograd.inference-tensor
    title: An inference tensor was used in training
    role: cause
    action: fix
    match:
      - 'Inference tensors cannot be saved for backward'
      - 'Inplace update to inference tensor outside InferenceMode'
    hint: >-
      The tensor was made under inference_mode, often in a cache filled during validation. Clone it,
      or use no_grad there.
    examples:
      - 'RuntimeError: Inference tensors cannot be saved for backward. To work around you can make a clone to get a normal tensor and use it in autograd.'

  - id: autograd.non-scalar-loss
    title: Backward on a loss that is not a scalar
    role: cause
    action: fix
    match: 'grad can be implicitly created only for scalar outputs'
    hint: >-
      Reduce the loss with mean() or sum() before backward.
    examples:
      - 'RuntimeError: grad can be implicitly created only for scalar outputs'

  - id: autograd.unused-input
    title: Gradient requested for a tensor outside the graph
    role: cause
    action: fix
    match: 'appears to not have been used in the graph'
    hint: >-
      One input of autograd.grad does not affect the output. Check that you pass the very tensor
      that forward used, or set allow_unused=True.
    examples:
      - 'RuntimeError: One of the differentiated Tensors appears to not have been used in the graph.'

  - id: autograd.bad-gradient
    title: A backward function returned the wrong gradient
    role: cause
    action: fix
    match:
      - 'returned an invalid gradient at index'
      - 'returned an incorrect number of gradients'
    hint: >-
      backward must return one gradient per forward input, with that input's shape, dtype and
      device.
    examples:
      - 'RuntimeError: Function ScaleBackward returned an invalid gradient at index 0 - got [8] but expected shape compatible with [8, 4]'

  - id: tensor.device-mismatch
    title: Tensors on different devices
    role: cause
    action: fix
    match:
      - 'Expected all tensors to be on the same device'
      - 'indices should be either on cpu or on the same device'
      - 'Expected object of (?:device type|backend) \w+ but got'
      - 'Input type \(torch\.\w+\) and weight type \(torch\.cuda'
      - 'Input type \(torch\.cuda\.\w+\) and weight type \(torch\.\w+\)'
      - 'module must have its parameters and buffers on device'
    capture:
      - 'two devices, (?P<one>\S+) and (?P<other>[\w:]+)'
      - 'is on (?P<one>[\w:]+), different from other tensors on (?P<other>[\w:]+)'
    hint: >-
      One op got tensors from {one} and {other}. Move the stray tensor to this rank's device, and
      register a module's constants as buffers.
    examples:
      - 'RuntimeError: Expected all tensors to be on the same device, but found at least two devices, cuda:1 and cpu!'
      - 'RuntimeError: Input type (torch.FloatTensor) and weight type (torch.cuda.FloatTensor) should be the same'

  - id: tensor.matmul-shape
    title: Matrix shapes do not match
    role: cause
    action: fix
    match:
      - 'mat1 and mat2 shapes cannot be multiplied'
      - 'size mismatch, m1: '
      - 'mat1 dim 1 must match mat2 dim 0'
    capture: 'multiplied \((?P<left>\w+) and (?P<right>\w+)\)'
    hint: >-
      The op multiplied {left} by {right}. The input's last dimension must equal the layer's
      in_features. If only some ranks fail, look at their batch.
    examples:
      - 'RuntimeError: mat1 and mat2 shapes cannot be multiplied (32x100 and 128x64)'

  - id: tensor.shape-mismatch
    title: Tensor shapes do not match
    role: cause
    action: fix
    match:
      - 'must match the (?:size of tensor b|existing size)'
      - 'Sizes of tensors must match except in dimension'
      - 'Expected input batch_size \(\d+\) to match target batch_size'
      - 'doesn''t match the broadcast shape'
      - 'shape mismatch: value tensor of shape'
      - 'The shape of the mask \['
      - 'to have \d+ channels, but got \d+ channels'
      - 'must be the same as input size'
      - 'Given normalized_shape='
    hint: >-
      Print the shapes just before the failing line. If it fails late or on one rank, suspect a
      short last batch or an unusually long sample.
    examples:
      - 'RuntimeError: The size of tensor a (512) must match the size of tensor b (480) at non-singleton dimension 1'
      - 'ValueError: Expected input batch_size (32) to match target batch_size (31).'

  - id: tensor.bad-reshape
    title: A tensor cannot take that shape
    role: cause
    action: fix
    match:
      - 'is invalid for input of size'
      - 'cannot reshape tensor of 0 elements'
      - 'view size is not compatible with input tensor''s size and stride'
    hint: >-
      Check for a fixed batch or head count in the view, and for an empty batch. If the message
      mentions strides, use reshape().
    examples:
      - 'RuntimeError: shape ''[32, 8, 64]'' is invalid for input of size 15872'

  - id: tensor.dtype-mismatch
    title: Tensors of different dtypes
    role: cause
    action: fix
    match:
      - '[Ee]xpected (?:object of )?scalar type'
      - 'must have the same dtype'
      - 'to have the same dtype, but got'
      - '\) and (?:weight|bias) type \('
      - 'Found dtype \w+ but expected'
      - 'to have one of the following scalar types'
      - 'requires the source and destination dtypes match'
    capture: 'but got:? (?P<one>[\w:]+) (?:and|!=) (?P<other>[\w:]+)'
    hint: >-
      One op got {one} and {other}. Cast the input to the weights' dtype, or check that this code
      runs inside autocast.
    examples:
      - 'RuntimeError: mat1 and mat2 must have the same dtype, but got BFloat16 and Float'
      - 'RuntimeError: expected scalar type Half but found Float'

  - id: tensor.index-out-of-range
    title: An index or label is out of range
    role: cause
    action: fix
    match:
      - 'index out of range in self'
      - 'Target -?\d+ is out of bounds'
      - 'is out of bounds for dimension \d+ with size'
    hint: >-
      A token id, position or class label is beyond its table. Compare the batch's largest value
      with the vocabulary or class count.
    examples:
      - 'IndexError: index out of range in self'
      - 'IndexError: Target 10 is out of bounds.'

  - id: tensor.unsupported-op
    title: An op does not support this dtype or device
    role: cause
    action: fix
    match:
      - '" not implemented for ''\w+'''
      - 'Could not run ''[\w:.]+'' with arguments from the ''\w+'' backend'
      - 'Got unsupported ScalarType'
      - 'No available kernel\. +Aborting execution'
    hint: >-
      Cast to float32 around the op, or move it to a device that has it. For an extension's op,
      check that it was built for this device.
    examples:
      - 'RuntimeError: "addmm_impl_cpu_" not implemented for ''Half'''

  - id: tensor.to-numpy
    title: A tensor cannot become a NumPy array
    role: cause
    action: fix
    match:
      - 'device type tensor to numpy'
      - 'Can''t call numpy\(\) on (?:Tensor|Variable) that requires grad'
    hint: >-
      Use tensor.detach().cpu().numpy().
    examples:
      - 'TypeError: can''t convert cuda:0 device type tensor to numpy. Use Tensor.cpu() to copy the tensor to host memory first.'

  - id: tensor.batch-of-one
    title: BatchNorm got a single sample
    role: cause
    action: fix
    match: 'Expected more than 1 value per channel when training'
    hint: >-
      The last batch probably held one sample. Set drop_last=True, or use SyncBatchNorm.
    examples:
      - 'ValueError: Expected more than 1 value per channel when training, got input size torch.Size([1, 256])'

  - id: optimizer.no-parameters
    title: The optimizer got no parameters
    role: cause
    action: fix
    match:
      - 'optimizer got an empty parameter list'
      - 'is not needed when a module doesn''t have any parameter that requires a gradient'
    hint: >-
      Everything is frozen, or the layers sit in a plain list. Use nn.ModuleList, and check
      requires_grad.
    examples:
      - 'ValueError: optimizer got an empty parameter list'
