"""What a report says around the cause: the end, the checkpoint, the times and the hosts."""
