"""The reports of RAS, which NCCL has run in every job since 2.24."""
