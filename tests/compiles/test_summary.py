from compile_logs import logged, recompile, recorded
from engine import judge, rules, steps
from tlog.compiles import summarize
from tlog.events.marks import MARKS
from tlog.ranks.roster import Roster
from tlog.scan.scan import CompiledRules, Scan
from tlog.sources import Sources


def summary_of(path, log):
    path.write_text(log)
    with Sources([str(path)]) as sources:
        while not (poll := sources.poll()).ended:
            sources.wait(1)
        scan = Scan(CompiledRules(rules(()), MARKS))
        list(scan.advance(poll.extents))
        scanned = scan.so_far()
        return summarize(scanned, Roster(scanned.logs, scanned.line_counts))


def test_a_rank_that_recompiled_alone_comes_with_its_last_recompile(tmp_path):
    summary = summary_of(tmp_path / "run.log", recorded("nccl-recompile-limit"))
    (lone,) = summary.alone
    assert (lone.rank, lone.count, lone.usual, lone.function) == (1, 4, 0, "scaled_loss")
    assert lone.line.number == 150
    assert summary.sentence == (
        "torch.compile recompiled 4 times on rank 1 alone, hit its recompile limit and logged"
        " graph breaks: see `tlog compiles`."
    )


def test_counts_are_exact_though_the_scan_keeps_few_hits(tmp_path):
    log = "".join(recompile(rank=rank) for rank in range(3)) * 700 + recompile(function="f", rank=2)
    (lone,) = summary_of(tmp_path / "run.log", log).alone
    assert (lone.rank, lone.count, lone.usual, lone.function) == (2, 701, 700, "f")


def test_rank_0_may_be_the_only_one_that_logs(tmp_path):
    summary = summary_of(tmp_path / "run.log", steps(range(4)) + recompile())
    assert "alone" not in summary.sentence
    assert "alone" not in summary.sentence


def test_the_verdict_points_to_the_command_only_if_there_are_messages():
    def notes(log):
        return [note.text for note in judge(log).notes if "tlog compiles" in note.text]

    assert len(notes(logged("Graph break in user code at a.py:1"))) == 1
    assert notes(steps(range(2))) == []
