import os

from hung_jobs import hung_job, read_paths
from support import SAMPLES
from tlog.attach.of_run import other_hosts


async def test_a_runs_stacks_unfold_and_lead_back_to_their_lines(explore):
    async with explore(SAMPLES / "hang-stacks-and-dumps", size=(110, 40)) as user:
        await user.press("W")
        await user.sees("✖ Rank 2 holds up 3 ranks", "├─ ✖ rank 2: in next_batch")
        assert "QueueFeederThread" not in user.text
        await user.press("z")
        await user.sees("QueueFeederThread")
        await user.click(*user.where("next_batch  data.py:35"))
        await user.press("enter")
        await user.is_at("next_batch (data.py:35)")


async def test_one_key_finds_the_rank_and_line_of_the_job_that_writes_the_log(explore, tmp_path):
    with hung_job(tmp_path / "other", guilty=0), hung_job(tmp_path / "mine", guilty=2) as job:
        async with explore(job.log, size=(120, 30)) as user:
            await user.press("W")
            await user.sees("✖ Rank 2", "it is in read_shard (train.py:8)")
            await user.press("S", "ctrl+u")
            await user.enter(str(tmp_path / "saved.txt"))
            await user.sees("Saved")
            await user.click(*user.where("├─ ✖ rank 2"))
            await user.press("enter")
            await user.is_at("step 7")
            assert "rank2" in user.cursor or " 2 " in user.cursor
            await user.sees("holds up 2 ranks", "Code  read_shard (train.py:8)", "✖ guilty")
            await user.press("I")
            assert "read_shard (train.py:8)" in user.app.clipboard.replace("\\", "")
    assert read_paths(tmp_path / "saved.txt").hang.ranks == (2,)


async def test_stacks_leave_the_verdict_when_the_job_moves_on(explore, tmp_path):
    with hung_job(tmp_path / "job", guilty=2) as job:
        async with explore(job.log, size=(120, 30), follow=True) as user:
            await user.press("W")
            await user.sees("✖ Rank 2")
            await user.press("q")
            for line, is_held in [
                ("[rank0]: heartbeat", True),
                ("[rank2]: step 8 loss 2.5", False),
            ]:
                with open(job.log, "a") as log:
                    log.write(f"{line}\n")
                await user.sees(line[9:])
                await user.until(lambda: ("holds up 2 ranks" in user.text) == is_held)  # noqa: B023


async def test_a_job_that_nothing_ties_to_the_log_is_sampled_only_when_named(
    explore, write, tmp_path
):
    with hung_job(tmp_path / "job") as job:
        async with explore(write("[rank0]: step 1 loss 2.5\n"), size=(120, 30)) as user:
            await user.press("W")
            await user.sees(f"pid {job.pids[0]}, 3 ranks", "Take the job with pid")
            await user.enter(str(job.pids[0]))
            await user.sees("✖ Rank 1")


def test_only_well_formed_hosts_that_are_not_yet_asked_are_offered():
    named = ["gpu01.cluster", "gpu02", "-oProxyCommand=x", "localhost", os.uname().nodename]
    assert other_hosts(named, ["me@gpu01"]) == ["gpu02"]
