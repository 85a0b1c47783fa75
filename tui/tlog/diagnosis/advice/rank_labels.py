"""How to get rank labels next time."""

from __future__ import annotations

from tlog.ranks.roster import Roster, StreamKind


def label_advice(roster: Roster) -> str | None:
    """A sentence, if most of the workers' lines have no rank."""
    workers = [stream for stream in roster.streams if stream.kind is not StreamKind.LAUNCHER]
    ranked = sum(stream.lines for stream in workers if stream.rank is not None)
    if 2 * ranked >= sum(stream.lines for stream in workers):
        return None
    writers = roster.writers
    launchers = {writer.launcher for writer in writers if writer.launcher}
    if any(writer.local_rank is not None for writer in writers):
        how = "pass --ranks-per-node to tlog, or start the job with srun --label"
    elif any(writer.pid is not None and writer.name for writer in writers):
        how = "have each worker log its rank, and set RAY_DEDUP_LOGS=0 under Ray"
    elif any(name.startswith("torch") for name in launchers):
        how = "add --tee 3 to torchrun, or start the job with tlog run"
    elif "launch" in launchers:
        how = "add --enable_each_rank_log DIR to deepspeed, or start the job with tlog run"
    elif launchers & {"srun", "slurmstepd", "error"} and not any(
        w.task is not None for w in writers
    ):
        how = "add --label to srun"
    elif launchers & {"mpirun", "mpiexec", "WILDCARD"}:
        how = "add --tag-output to mpirun"
    else:
        how = "start the job with tlog run -o run.log -- COMMAND"
    return f"Most lines carry no rank. To label them, {how}."
