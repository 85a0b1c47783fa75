"""Somebody starts one process again and again into nohup.out, with no launcher to tell of it."""

import re

import pytest

from engine import LEAF, PEER_CLOSED, judge, summary, traceback, worker_failed
from training import TIME_LIMIT

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
USAGE = (
    "usage: train.py [-h] [--learning-rate LEARNING_RATE]\n"
    "                [--batch-size BATCH_SIZE]\n"
    "train.py: error: unrecognized arguments: --rate\n"
)
START_UP = "choosing the device\nloading the training set\nbuilding the model\n"


def train(first, last, day="04"):
    return "".join(
        f"2026-03-{day} 10:{step // 60:02}:{step % 60:02},000 INFO step {step}/100 loss {3 - step / 50:.2f}\n"
        for step in range(first, last + 1)
    )


def other_script(error):
    return traceback(error).replace("train.py", "evaluate.py")


def ends(*parts):
    each = [launch.verdict for launch in judge(*parts).launches]
    return [v.failures[0].signature if v.failed else v.outcome.value for v in each]


def test_a_script_dies_once():
    assert ends(traceback(OOM), traceback(LEAF)) == ["cuda.out-of-memory", "autograd.leaf-inplace"]


def test_a_wrong_command_line_is_a_launch_each_time():
    other = USAGE.replace("unrecognized arguments", "the following arguments are required")
    assert ends(USAGE, other, START_UP, train(1, 100)) == ["python.bad-arguments"] * 2 + [
        "finished"
    ]


def test_a_later_programs_own_first_lines_show_its_next_launch():
    verdict = judge(USAGE, START_UP, train(1, 60), START_UP, train(1, 20, "05"))
    steps = [launch.verdict.details.last_step for launch in verdict.launches]
    assert steps == [None, 60, 20]


def test_training_that_starts_over_after_a_death():
    assert ends(train(1, 30), traceback(OOM), train(1, 20, "05")) == [
        "cuda.out-of-memory",
        "unfinished",
    ]


def test_a_wrong_command_line_after_training():
    assert ends(train(1, 30), USAGE) == ["unfinished", "python.bad-arguments"]
    assert ends(train(1, 100), USAGE) == ["finished", "python.bad-arguments"]
    assert ends(train(1, 30), traceback(OOM), USAGE) == [
        "cuda.out-of-memory",
        "python.bad-arguments",
    ]
    next_stage = USAGE.replace("train.py", "evaluate.py")
    assert ends(train(1, 30), traceback(OOM), next_stage) == ["cuda.out-of-memory"]


def test_training_after_the_old_launchers_traceback():
    report = traceback(
        "subprocess.CalledProcessError: Command '['python', 'train.py']' returned non-zero exit status 2."
    ).replace(
        "/home/user/proj/train.py", "/venv/lib/python3.8/site-packages/torch/distributed/launch.py"
    )
    assert ends(USAGE, report, train(1, 30)) == ["python.bad-arguments", "unfinished"]


def test_training_that_starts_over_after_a_kill():
    assert ends(train(1, 30), "Killed\n", train(1, 20)) == ["signal.kill", "unfinished"]


def test_no_stage_follows_ctrl_c():
    assert ends(traceback("KeyboardInterrupt"), other_script(OOM)) == [
        "user.interrupt",
        "cuda.out-of-memory",
    ]


def test_a_launch_that_writes_on_where_a_killed_bar_stood():
    def bar(last):
        return "".join(
            f"\rTraining: {n:3}%|#####     | {n}/100 [00:{n:02}<00:09,  1.0it/s, loss=0.{n}]"
            for n in range(1, last + 1)
        )

    verdict = judge(START_UP, bar(40), START_UP, bar(12), "\n")
    assert [launch.verdict.details.last_step for launch in verdict.launches] == [40, 12]


def test_the_first_line_days_later_with_other_settings():
    def settings(day, checkpoint):
        return f"2026-03-{day} 09:59:00,000 INFO Namespace(checkpoint_folder={checkpoint}, seed=1, with_mixed_precision=True)\n"

    verdict = judge(
        settings("04", "None"), train(1, 40), settings("06", "'old'"), train(41, 50, "06")
    )
    assert [launch.verdict.details.last_step for launch in verdict.launches] == [40, 50]


def test_a_start_up_again_hours_later_with_no_steps_between():
    def start_up(hour):
        return "".join(
            f"2026-03-04 {hour}:00:00,000 INFO {line}\n" for line in START_UP.splitlines()
        )

    assert len(judge(start_up("10"), start_up("11"), start_up("15")).launches) == 3


@pytest.mark.parametrize(
    "log",
    [
        traceback(OOM) + traceback(OOM),
        traceback(OOM) + traceback(PEER_CLOSED),
        traceback(OOM) + other_script(LEAF),
        traceback(OOM) + traceback(LEAF) + worker_failed(0) + summary({0: 1, 1: 1}, root=0),
        traceback(OOM, 0) + traceback(LEAF, 1),
        train(1, 30) + traceback(OOM) + train(31, 60),
        traceback("ModuleNotFoundError: No module named 'apex'") + train(1, 60),
        traceback(OOM) + "".join(f"step {n}/100 loss 2.{n}\n" for n in range(1, 30)),
        "".join(f"Epoch {n}\nCurrent learning rate: 0.01\ntrain_loss -0.{n}\n" for n in range(1, 5)),
        ("Error processing line 1 of /lib/a.pth:\n" + traceback("KeyError: 'a'", entry="addpackage")) * 3 + train(1, 9),
    ],
    ids=["printed-twice", "victim", "next-stage", "launcher", "labelled", "caught", "optional-import", "buffer", "epochs", "hook"],
)  # fmt: skip
def test_what_is_one_launch(log):
    assert len(judge(log).launches) == 1


SETTINGS = ["seed", "model", "data", "optimizer", "schedule", "precision", "output", "tracker"]


def settings_at(clock):
    return "".join(f"2026-03-04 {clock},000 INFO chosen {name} is default\n" for name in SETTINGS)


def test_a_whole_start_up_again_a_minute_later():
    assert len(judge(settings_at("09:57:00"), settings_at("09:58:00"), train(1, 9)).launches) == 2
    assert len(judge(settings_at("09:57:00"), settings_at("09:57:08"), train(1, 9)).launches) == 1


def test_the_arguments_again_where_a_run_resumes():
    start_up = "INFO:Namespace(architecture='vit', seed=1)\n" + START_UP
    verdict = judge(start_up, train(1, 40), start_up, train(41, 50))
    assert [launch.verdict.details.last_step for launch in verdict.launches] == [40, 50]


def test_a_bar_after_ctrl_c_is_another_launchs():
    bar = "".join(f"\rInference: {n:3}%|###| {n}/100 [00:{n:02}<00:09, 1.0it/s]" for n in range(40))
    assert ends(traceback("KeyboardInterrupt"), bar, "\n") == ["user.interrupt", "unfinished"]
    assert ends(traceback(OOM), bar, "\n") == ["cuda.out-of-memory"]  # the next stage


def test_one_error_twice_is_two_launches_if_a_warning_comes_again():
    warning = "/venv/torch/cuda/__init__.py:143: UserWarning: this card is too new\n"
    assert len(ends("hello\n", warning, traceback(OOM), warning, traceback(OOM))) == 2
    assert len(ends("hello\n", warning, traceback(OOM), traceback(OOM))) == 1


def failed_import(line):
    return (
        f'Traceback (most recent call last):\n  File "train.py", line {line}, in <module>\n'
        '    from data import Shapes\n  File "/home/user/proj/data.py", line 72\n'
        "    'sofa', 'table'\n    ^\nIndentationError: unexpected indent\n"
    )


def test_a_script_that_dies_in_its_first_imports_never_trained():
    printed = "".join(f"step {n}/100 loss 2.{n}\n" for n in range(1, 9))
    each = ends(printed, failed_import(3), printed)
    assert (len(each), each[0], each[2]) == (3, "unfinished", "unfinished")
    assert len(ends(printed, failed_import(300))) == 1
    assert len(ends(failed_import(300), printed)) == 1  # from its buffer


def test_conda_that_complains_twice_starts_no_launch():
    complaint = (
        "CommandNotFoundError: Your shell has not been properly configured to use 'conda activate'.\n"
        "To initialize your shell, run\n\n    $ conda init <SHELL_NAME>\n"
    )
    assert ends(complaint, complaint, train(1, 9)) == ["unfinished"]


def logged(clock, *lines):
    return "".join(f"2026-03-04 {clock},000 INFO {line}\n" for line in lines)


def epochs(hour, first, last, heading=()):
    return "".join(
        logged(f"{hour}:{n:02}:00", *heading, f"epoch {n} step 9/9 loss 0.{60 - n}")
        for n in range(first, last + 1)
    )


def test_a_loggers_one_first_line_again():
    first = "using device cuda"
    log = logged("09:50:00", first) + logged("09:59:00", first) + epochs(10, 1, 9)
    log += logged("10:10:00", first) + epochs(11, 1, 4) + logged("11:20:00", first)
    each = [launch.verdict.details.last_epoch for launch in judge(log).launches]
    assert each == [None, 9, 4, None]


def test_a_first_line_that_heads_each_epoch_is_no_launch():
    log = epochs(10, 1, 9, ["shuffling the data"]) + logged("10:09:00", "shuffling the data")
    assert len(judge(log).launches) == 1


def test_arguments_that_differ_from_launch_to_launch():
    one = logged("09:59:00", "Args: {'seed': 42, 'vocab_path': 'data/vocabulary/words'}")
    other = logged("10:59:00", "Args: {'seed': 7, 'device': 'cuda'}")
    assert len(judge(one, epochs(10, 1, 9), other, epochs(11, 1, 4)).launches) == 2


@pytest.mark.parametrize(
    "first",
    [
        "================ Training Loss (Wed Mar  4 {} 2026) ================",
        "[ Wed Mar  4 {} 2026 ] Parameters are these:",
        "I20260304 {} 4711 dinov2 config.py:59] choosing the device",
    ],
)
def test_first_lines_with_less_common_stamps(first):
    work = "".join(f"(epoch: 1, iters: {n}00, time: 0.5) G_GAN: 1.{n}\n" for n in range(1, 6))
    log = "".join(f"{first.format(clock)}\n{work}" for clock in ("10:00:00", "10:07:00"))
    assert len(judge(log).launches) == 2


def test_workers_that_start_one_after_another_are_one_launch():
    first = "setting the accelerator"
    log = "".join(logged(f"09:57:{second}", first) for second in ("00", "04", "19"))
    log += settings_at("09:57:20") + logged("09:57:26", first) + settings_at("09:57:27")
    assert len(judge(log, train(1, 9)).launches) == 1


def test_deaths_in_the_first_imports_below_a_step_with_no_newline():
    printed = "\n".join(f"step {n}/100 loss 2.{n}" for n in range(1, 9))
    verdict = judge(printed, failed_import(3), USAGE)
    each = [launch.verdict for launch in verdict.launches]
    assert [v.failed for v in each] == [False, True, True]
    assert not verdict.details.position
    assert verdict.failures[0].signature == "python.bad-arguments"


def test_a_script_may_close_with_its_first_line():
    first = "Run directory: /logs/first-try\n"
    assert ends(first, START_UP, train(1, 100), "Training complete!\n", first) == ["finished"]


def test_an_error_whose_type_is_in_lower_case_ends_a_launch():
    error = traceback("cv2.error: OpenCV(4.7.0) color.cpp:182: error: (-215:Assertion failed)")
    assert len(ends(START_UP, error, START_UP, train(1, 3))) == 2


def test_ctrl_c_twice_at_different_lines():
    one, helper = traceback("KeyboardInterrupt"), traceback("KeyboardInterrupt", entry="run")
    elsewhere = re.sub(r"line \d+, in <module>", "line 7, in <module>", one)
    assert ends(one, elsewhere) == ["user.interrupt"] * 2
    assert ends(one, one) == ends(one, helper) == ["user.interrupt"]


def test_ranks_that_reject_one_command_line_are_one_launch():
    assert len(ends(START_UP, USAGE * 8)) == len(ends(USAGE * 8)) == 1


def test_a_script_still_runs_alone_if_slurm_ends_its_job():
    run = "/venv/torch/cuda/__init__.py:143: UserWarning: this driver is too old\n" + traceback(OOM)
    cancel = "slurmstepd: error: *** JOB 7 ON gpu1 CANCELLED AT 2026-03-04T18:10:00 ***\n"
    assert len(ends("hello\n", run * 3, cancel)) == 3


def test_a_pause_above_the_rule_that_opens_a_launch():
    one = logged("09:00:00", "=" * 60, "distillation begins", "loading the teacher", "tracking on")
    other = logged("09:20:00", "=" * 60, "distillation begins")
    assert judge(one, other).launches[1].launch.first.number == 5


def test_a_sweep_whose_runs_each_die_within_seconds():
    runs = [settings_at(f"09:57:0{second}") + traceback(OOM) for second in (0, 3, 6)]
    assert len(ends(*runs)) == 3


def test_a_wrong_command_line_amid_another_jobs_steps_did_not_end_that_job():
    assert ends(train(1, 30), USAGE, train(31, 60))[-1] == "unfinished"


def test_long_output_after_a_rejected_command_line_is_another_launch():
    work = "".join(f"Added structure {n} to the set of graphs\n" for n in range(5000))
    assert ends(USAGE, work) == ["python.bad-arguments", "unfinished"]


def test_a_pause_shows_also_where_the_first_message_has_several_lines():
    def start(day):
        header = f"I202603{day} 10:00:00 7129{day} app config.py:59] "
        return f"{header}git:\n  status: has uncommitted changes\n{header}model built\n"

    assert len(judge(start("04"), train(1, 90), start("09")).launches) == 2


def test_a_sweep_under_one_nohup_shows_by_its_very_first_line():
    warning = "/env/lib/site-packages/augment/core.py:114: UserWarning: ShiftScale is deprecated\n"
    run = START_UP + train(1, 100) + "Training finished.\n"
    assert ends("nohup: ignoring input\n", warning, run, warning, run) == ["finished"] * 2
    assert ends("nohup: ignoring input\n", warning, run, run) == ["finished"]


def test_a_script_that_lacks_torch_has_not_trained():
    death = (
        "Traceback (most recent call last):\n"
        '  File "/home/me/main.py", line 96, in <module>\n'
        "    import torch\n"
        "ModuleNotFoundError: No module named 'torch'\n"
    )
    assert [each.verdict.details.last_step for each in judge(train(1, 20), death).launches] == [
        20,
        None,
    ]


def test_the_rounds_of_one_process_are_no_launches():
    rounds = (f"starting round {n}\n{START_UP}{train(1, 100)}Training finished.\n" for n in (0, 1))
    assert len(judge(*rounds).launches) == 1


def test_a_start_up_that_came_once_at_first_is_a_launch_each_time():
    steps = "".join(f"step {n}/100 loss 2.{99 - n}\n" for n in range(1, 40))
    assert len(judge(START_UP, steps, START_UP * 3, steps).launches) == 4
    assert len(judge(START_UP * 3, steps, START_UP * 3, steps).launches) == 2  # three ranks


def test_a_long_bar_does_not_hide_the_rest_of_a_start_up():
    def launch(day):
        loading = "".join(
            f"\rLoading weights: {n // 9}%|#| {n}/900 [00:00<00:00, 90.1it/s]" for n in range(901)
        )
        return f"Loading the tokenizer\n{loading}\n{START_UP}{train(1, 60, day)}"

    assert ends(launch("04"), launch("05")) == ["unfinished"] * 2


@pytest.mark.parametrize(("step", "launches"), [(0, 2), (900, 1)])
def test_one_earlier_step_after_the_time_limit_is_a_launch(step, launches):
    steps = "".join(f"step {n}00: loss 1.{n}\n" for n in range(9))
    assert len(ends(steps, TIME_LIMIT, f"step {step}: loss 1.4\n")) == launches


def test_a_start_up_after_a_forgotten_breakpoint():
    relayed = traceback("bdb.BdbQuit: Caught BdbQuit in DataLoader worker process 4.")
    assert ends(START_UP, relayed, "Original ", traceback("bdb.BdbQuit"), START_UP)[1:] == [
        "unfinished"
    ]


def test_a_shells_trace_shows_each_run_of_a_loop():
    run = f"+ python train.py --seed 1\n{START_UP}{train(1, 60)}"
    assert len(ends("+ source .bashrc\n++ export A=1\n++ conda activate base\n", run, run)) == 2


def test_a_workers_helper_begins_as_its_launcher_did():
    def first(second):
        return f"2026-03-04 10:{second // 60:02}:{second % 60:02},000 INFO Setting the accelerator to cuda\n"

    banner = "Setting OMP_NUM_THREADS environment variable for each process to be 1 in default\n"
    lines = "".join(f"loading the {name} part\n" for name in "abcdefghij")
    assert len(ends(first(0), banner, lines, first(98), lines)) == 1
    assert len(ends(first(0), banner, lines, first(98), banner, lines)) == 2


def test_a_start_after_an_error_whose_first_line_ends_in_a_colon():
    error = traceback("RuntimeError: Failed to import trl because of the following error:")
    assert len(ends(START_UP, error, "No module named 'peft'\n", START_UP)) == 2
