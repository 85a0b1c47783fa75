"""Take stacks, and ask NCCL, of the ranks that are running now: here, or over ssh."""
