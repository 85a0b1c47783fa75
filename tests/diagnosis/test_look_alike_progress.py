"""Numbers and words that look like a step, a loss, an end or a failure, and those that are one."""

import pytest

from engine import LEAF, judge, labelled, read_files, traceback
from training import bar

EPOCHS = "".join(f"Epoch {n}: loss 0.{10 - n}\n" for n in range(1, 6))
TIME_LIMIT = (
    "slurmstepd: error: *** JOB 7 ON gpu1 CANCELLED AT 2026-03-04T18:10:00 DUE TO TIME LIMIT ***\n"
)


def whole_bar(total):
    return "".join(bar(count, total, "", "") for count in range(total + 1)) + "\n"


@pytest.mark.parametrize(
    "line",
    [
        "DataBatch(x=[35, 3], edge_index=[2, 28], batch=[35])",
        "Step2: Computing the scores of the test set",
        "loaded the encoder from epoch 299",
    ],
)
def test_what_is_no_position(line):
    assert not judge(f"{line}\n", traceback(LEAF)).details.position
    assert judge(EPOCHS, f"{line}\n").details.position == "epoch 5"


def test_the_shorter_of_two_untitled_bars_evaluates():
    log = "".join(
        f"Epoch {n}/9\n{whole_bar(50)}Train Loss: 0.{9 - n}\n{whole_bar(13)}Test Loss: 0.{9 - n}\n"
        for n in range(1, 6)
    )
    assert judge(log).details.position == "step 50 of epoch 5"


def test_a_bar_that_moves_with_the_epoch_counts_epochs():
    log = "".join(bar(n + 1, 500, "", f"Epoch {n}, train loss: 0.{99 - n}: ") for n in range(20))
    assert judge(log, "\n").details.position == "epoch 20"


def test_a_loss_in_a_dictionary_of_validation_metrics():
    log = "".join(f'val_metrics={{"loss": 7.{n}, "mae": 2.0}}\n' for n in range(9))
    assert judge("iter=10 loss=2.5\n", log).details.loss == (2.5,)


def test_a_loss_that_is_always_0_is_not_the_one_shown():
    log = "".join(f"step {n} loss_total=0.000 loss_vae=1.{9 - n}\n" for n in range(9))
    assert judge(log).details.loss[-1] == 1.1


@pytest.mark.parametrize(("last", "diverged"), [(0.2, False), (2.0, True)])
def test_a_rise_that_gives_back_little_of_the_progress(last, diverged):
    losses = [9.0, 8.0, 7.0, 0.3, *[0.04] * 300, *[last] * 60]
    log = "".join(f"step {n} loss {loss + n % 3 / 1000:.3f}\n" for n, loss in enumerate(losses))
    assert judge(log).loss_went_bad is diverged


@pytest.mark.parametrize(
    "words",
    [
        "Monitored metric val_loss did not improve in the last 3 records. Best score: 0.4. Signaling Trainer to stop.",
        "Optimizer stripped from runs/train/weights/last.pt, 12.3MB",
        "Results saved to out/scores.csv",
        "wandb: Find logs at: wandb/run-20260304_101502-a1b2c3d4/logs",
    ],
)
def test_last_words_that_are_an_end(words):
    assert judge(EPOCHS, f"{words}\n").outcome.value == "finished"


@pytest.mark.parametrize(
    "log",
    [
        EPOCHS.replace("\n", "\nResults saved to out/scores.csv\n"),
        EPOCHS.replace(":", "/50:") + "wandb: Find logs at: wandb/run-1/logs\n",
        EPOCHS + "Results saved to out/scores.csv\nBuilding the next model\n",
        "Initial test run completed.\n",
    ],
)
def test_last_words_that_are_none(log):
    assert judge(log).outcome.value == "unfinished"


@pytest.mark.parametrize(
    ("last", "signature"),
    [
        (traceback("KeyboardInterrupt: terminated"), "signal.term-from-outside"),
        (traceback("KeyboardInterruptKeyboardInterrupt"), "user.interrupt"),
        ("Keyboard interruption. Exiting from early training\nTraining took 00:09:17\n", "user.interrupt"),
    ],
)  # fmt: skip
def test_who_interrupted_the_job(last, signature):
    assert judge(EPOCHS, last).failures[0].signature == signature


def test_a_traceback_that_lost_its_header_and_ends_in_an_odd_name():
    headless = traceback("bdb.BdbQuit").partition("\n")[2]
    assert judge(EPOCHS, headless).sentence.startswith("The job failed: BdbQuit")


def test_a_scrap_of_output_below_an_error_is_no_part_of_it():
    verdict = judge(traceback("RuntimeError: the shape is invalid for an input of size 9"), "cpu\n")
    assert "cpu" not in verdict.failures[0].message


def test_a_server_that_is_idle_until_its_time_limit_did_not_hang():
    verdict = judge("2026-03-04 10:00:00,000 INFO Application startup complete.\n", TIME_LIMIT)
    assert verdict.sentence.startswith("The job was silent for 8 h 10 min")


def test_no_rank_stopped_first_if_the_job_went_on_with_all_of_them_silent():
    lasts = "".join(labelled(f"[rank{n}]: ", "warm\n" if n == 2 else "ready\n") for n in range(4))
    request = 'INFO:     127.0.0.1:5000 - "GET /v1/models HTTP/1.1" 200 OK\n'
    assert judge(lasts).last_output.stopped_first == (2,)
    assert not judge(lasts, request).last_output.stopped_first


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("Save best model at out/model_best.pth.tar== [78]", "out/model_best.pth.tar"),
        ("Saved model to /ckpt/global_step_5/actor/model_world_size_8_rank_3.pt", "/ckpt/global_step_5"),
    ],
)  # fmt: skip
def test_the_path_to_resume_from(line, path):
    assert judge(EPOCHS, f"{line}\n", "Epoch 6: loss 0.3\n").details.resume_from == path


@pytest.mark.parametrize(
    ("text", "name"), [("v_num: knej ce_loss", "ce_loss"), ("| 3D loss", "3D loss")]
)
def test_the_name_of_a_loss(text, name):
    log = "".join(f"step {n} {text}: 1.{9 - n}\n" for n in range(9))
    assert judge(log).progress.loss_part == name


def test_a_bar_that_ends_the_last_epoch_below_a_loss_that_counts_from_0():
    def epoch(n):
        return (
            f"STEP {n}0 - EPOCH {n - 1}/7 | loss: 0.{9 - n}\n{bar(10, 10, '', f'Epoch {n}/7: ')}\n"
        )

    assert judge(*map(epoch, range(1, 8))).outcome.value == "finished"
    assert judge(*map(epoch, range(1, 7))).outcome.value == "unfinished"


def test_a_notebooks_cell_is_a_wrapper():
    log = (
        traceback(
            "nbclient.exceptions.CellExecutionError: An error occurred while executing the following cell:"
        )
        + "------------------\n"
        + "total += loss\n" * 12
        + "------------------\n\n"
        + "RuntimeError                              Traceback (most recent call last)\n"
        + "Input In [3], in <cell line: 1>()\n---> 13 total += loss\n\n"
        + f"{LEAF}\n"
    )
    assert judge(log).failures[0].signature == "autograd.leaf-inplace"


def test_an_earlier_error_is_no_symptom_of_a_later_one():
    caught = traceback("KeyError: 'a'", entry="load")
    chatter = "".join(f"building part {name}\n" for name in "abcdefgh")
    verdict = judge(caught, chatter, traceback(LEAF))
    assert [each.role.value for each in verdict.failures] == ["cause", "warning"]


@pytest.mark.parametrize(("peak", "notices"), [(2.5, 0), (50.0, 1)])
def test_one_hard_batch_among_tiny_losses_is_no_waste(peak, notices):
    losses = [2.3, 2.2, 2.1, *[0.001] * 200, peak, *[0.001] * 60]
    log = "".join(f"step {n} loss {loss * (1 + n % 3 / 9):.5f}\n" for n, loss in enumerate(losses))
    assert len(judge(log).notices) == notices


@pytest.mark.parametrize(("last", "outcome"), [(9, "finished"), (8, "unfinished")])
def test_the_end_of_the_last_epoch(last, outcome):
    log = "".join(
        f"(epoch: {n}, iters: 100) loss: 0.{10 - n}\nEnd of epoch {n} / 9 \t Time Taken: 236 sec\n"
        for n in range(1, last + 1)
    )
    assert judge(log).outcome.value == outcome


@pytest.mark.parametrize(("last", "diverged"), [(30.0, False), (5e16, True)])
def test_a_loss_that_may_be_negative_and_blows_up(last, diverged):
    losses = [(-2.0, 1.0, -0.5)[n % 3] for n in range(90)] + [last * (1 + n / 9) for n in range(20)]
    verdict = judge("".join(f"step {n} loss {loss:.2f}\n" for n, loss in enumerate(losses)))
    assert ("diverged at step 90" in verdict.sentence) is diverged


def test_a_bars_placeholder_in_each_epoch_is_no_value():
    log = "".join(
        bar(n, 4, f"loss={f'0.{9 - epoch}{n}' if n else 'inf'}", f"Epoch {epoch}: ")
        + "\n" * (n == 4)
        for epoch in range(1, 6)
        for n in range(5)
    )
    assert max(judge(log).details.loss) < 1


def test_the_steps_of_dictionaries_in_another_file_are_not_an_evaluations():
    def state(count, total):
        return bar(count, total, "", "")

    evaluation = "".join(state(n, 40) for n in (*range(41), 40))
    bars = "".join(
        state(n, 60) + (state(n, 60) + evaluation) * (n % 20 == 0 < n) for n in range(61)
    )
    losses = "".join(f"{{'loss': 1.{9 - n}, 'epoch': {n}.0}}\n" for n in (1, 2, 3))
    verdict = read_files({"a.err": f"{bars}\n", "a.out": losses})[0].verdict
    assert verdict.details.position == "step 60"


def test_a_step_that_only_a_save_names_is_dropped_once_training_is_far_past_it():
    def losses(first, last):
        return "".join(f"{{'loss': 3.{99 - n}, 'epoch': 0.{n}}}\n" for n in range(first, last))

    save = "[2026-03-04 10:15:02,013] [INFO] [logging.py:96:log_dist] [Rank 0] [Torch] Checkpoint global_step{} is about to be saved!\n"
    log = "".join(losses(n, n + 10) + save.format(n * 100) for n in (10, 20, 30))
    assert judge(log).details.position == "step 3,000"
    assert judge(log, losses(40, 49)).details.position == "epoch 0.48"


def test_a_log_that_stops_in_the_next_runs_start_up_has_no_end():
    start_up = "Starting the experiment with seed 4\nCommand: python train.py\n"
    log = start_up + EPOCHS + "Fine-tuning completed.\n"
    assert judge(log).outcome.value == "finished"
    assert judge(log, start_up).outcome.value == "unfinished"


@pytest.mark.parametrize(("name", "resume_from"), [("last.pt", None), ("e{}.pt", "out/e4.pt")])
def test_a_death_in_a_save_may_have_spoilt_the_file_that_it_writes_over(name, resume_from):
    log = "".join(
        f"Epoch {n}: loss 0.{10 - n}\nSaved checkpoint to out/{name.format(n)}\n"
        for n in range(1, 5)
    )
    head, error = traceback("OSError: [Errno 28] No space left on device").rsplit("OSError", 1)
    saving = (
        '  File "/venv/site-packages/torch/serialization.py", line 619, in save\n    _save(obj)\n'
    )
    verdict = judge(log, "Epoch 5: loss 0.4\n", head, saving, "OSError", error)
    assert verdict.details.resume_from == resume_from


def test_an_errors_type_that_was_torn_from_its_message_is_no_second_cause():
    whole = traceback("FileNotFoundError: [Errno 2] No such file or directory: 'a.pkl'")
    verdict = judge(whole, traceback("FileNotFoundError"))
    assert len(verdict.failures) == 1
    assert not verdict.doubts


def test_a_validation_at_the_last_step_names_it():
    log = "".join(
        f"step:{n}00/974 train_loss:2.{20 - n}\n" + f"step:{n}00/974 val_loss:2.5\n" * (n % 2)
        for n in range(1, 10)
    )
    assert judge(log, "step:974/974 val_loss:2.1\n").details.position == "step 974"


def test_a_setting_is_no_epoch_though_the_last_words_name_one():
    steps = "".join(f"iter: {n}0, total_loss: 0.{99 - n}\n" for n in range(1, 30))
    verdict = judge("EVAL_EPOCH: 2\n", steps, "Early stopping at epoch 76\n")
    assert verdict.details.position == "step 290"


def test_epochs_go_on_below_the_only_step():
    log = "Iter 0 Done. | loss: 2.9\n" + "".join(
        f"Training epoch: {n}\n\tmean_loss: 1.{20 - n}\n" for n in range(1, 9)
    )
    assert judge("Training epoch: 0\n", log).details.position == "epoch 8"


def test_a_pause_of_months_is_no_part_of_a_run():
    log = "".join(f"2025-03-04 10:00:0{n},000 INFO step {n} loss 0.{10 - n}\n" for n in range(1, 9))
    assert judge(log, "2026-02-22 16:46:40,000 INFO choosing the device\n").details.seconds is None


def test_the_folder_to_save_in_is_missing():
    head = traceback("X").rsplit("X", 1)[0]
    saving = (
        '  File "/venv/site-packages/torch/serialization.py", line 619, in save\n    _save(obj)\n'
    )
    verdict = judge(head, saving, "RuntimeError: Parent directory out/a does not exist.\n")
    assert "makes no folders" in verdict.failures[0].hint


@pytest.mark.parametrize(
    ("error", "below"),
    [
        (
            "TypeError: unexpected keyword argument 'gpus'",
            "Some weights of the model were not used",
        ),
        ("RuntimeError: CUDA out of memory. Tried to allocate 2.88 GiB", "real\t1m14.261s"),
    ],
)
def test_other_output_below_a_whole_message(error, below):
    assert below[:4] not in judge(traceback(error), f"{below}\n").failures[0].message


def test_a_bare_count_before_a_named_step_is_the_epoch():
    log = "".join(
        f"[{epoch}/70] Start to train in the training set.\n"
        + "".join(f"[{epoch}/70] Step: {n}/259, Training Loss: 0.{n + 9}\n" for n in (0, 100, 200))
        for epoch in range(1, 6)
    )
    logged = "".join(f"08/23/2026 10:07:13 - INFO - app -   {ln}\n" for ln in log.splitlines())
    for verdict in map(judge, (log, logged)):
        assert (len(verdict.launches), verdict.details.position) == (1, "step 200 of epoch 5")


def test_an_evaluation_that_is_under_way_is_no_end():
    assert judge("Inference done 60/63. Dataloading is slow.\n").outcome.value == "unfinished"


def test_a_checkpoint_is_named_as_it_was_renamed():
    log = EPOCHS + "Saving model checkpoint to out/tmp-checkpoint-400\nEpoch 6: loss 0.3\n"
    assert judge(log).details.resume_from == "out/checkpoint-400"


def test_an_error_that_a_loop_catches_at_the_top_of_the_script():
    def states(first):
        return "".join(bar(n, 500, "", "") for n in range(first, first + 20)) + "\n"

    caught = "".join(states(20 * n) + traceback(LEAF) for n in range(3))
    assert judge(caught, states(60)).outcome.value == "unfinished"
    assert judge(caught).failed
    assert judge(states(0), traceback(LEAF), states(0)).failed  # the next stage


@pytest.mark.parametrize(("last", "outcome"), [(99, "finished"), (59, "unfinished")])
def test_words_from_a_finally_block_leave_the_end_to_the_steps(last, outcome):
    header = "[07/18 06:28:50] d2.utils.events INFO: "
    steps = "".join(
        f"{header} iter: {n}  total_loss: 0.{200 - n}\n" for n in range(19, last + 1, 20)
    )
    closing = f"{header}Total training time: 0:00:18 (0:00:00 on hooks)\n"
    assert judge("  MAX_ITER: 100\n", steps, closing).outcome.value == outcome


def test_a_windows_path_is_shortened_too():
    log = traceback(LEAF).replace("train.py", "code\\loop.py")
    assert "(loop.py:" in judge(log).sentence


def test_steps_below_an_epochs_save_are_the_next_epochs():
    def steps(epoch):
        return "".join(f"Step: {epoch * 3 + n} loss: 0.{90 - epoch * 3 - n}\n" for n in range(3))

    log = "".join(steps(n) + f"Model has been saved as epoch{n}_net.pt\n" for n in range(1, 5))
    assert judge(log).details.position == "step 14 of epoch 4"
    assert judge(log, steps(5)).details.position == "step 17 of epoch 5"


@pytest.mark.parametrize(
    ("lead", "position"), [("train: [{}]", "step 30 of epoch 4"), ("", "step 30 of pass 4")]
)
def test_a_count_that_starts_again_says_which_time_round_it_is(lead, position):
    log = "".join(
        f"{lead.format(epoch)}[{n}/32] loss 0.{95 - n - epoch}\n"
        for epoch in range(1, 5)
        for n in (10, 20, 30)
    )
    assert judge(log).details.position == position


def test_a_bar_that_ran_on_after_the_last_stamp_is_no_silence():
    states = "".join(bar(n, 500, "", "Steps: ") for n in range(40))
    log = f"[2026-03-04 16:20:00,000] INFO starting\n{states}\n"
    assert not judge(log, TIME_LIMIT).was_stuck
    assert judge(log, "[2026-03-04 16:50:00,000] INFO step 40 loss 1.0\n", TIME_LIMIT).was_stuck


@pytest.mark.parametrize(
    "line",
    [
        "Epoch {0} ({1}/200):\nTrain Instance Accuracy: 0.4\n",
        "Epoch and iter {1} 1251 Loss 0.9{0}\nEpoch {1} done\n",
        "Epoch {1}/200 loss=0.9{0}\nSaved checkpoint at epoch {1} -> /out/0/200_0.5/last.pth\n",
    ],
)
def test_what_only_counts_the_epochs_is_no_step(line):
    assert judge("".join(line.format(n, n + 2) for n in range(7))).details.position == "epoch 8"


def test_a_save_names_a_later_step_than_the_last_loss():
    log = "".join(
        f"step {n} loss 0.{99 - n // 100}\n" * (n % 300 == 0)
        + f"Checkpoint saved at step {n + 50}\n"
        for n in range(300, 1200, 100)
    )
    assert judge(log).details.last_step == 1150


def test_a_heading_below_done_shows_that_it_ended_an_epoch():
    log = "Training epoch: 0\nIter 0 | loss: 1.6\nDone.\nTraining epoch: 1\n"
    assert judge(log).outcome.value == "unfinished"


def test_a_loss_that_was_never_finite_did_not_become_nan():
    verdict = judge("step 200 loss nan\nstep 400 loss nan\n")
    assert "was NaN when first printed at step 200" in verdict.sentence


@pytest.mark.parametrize(
    ("reward", "risen", "went_bad"),
    [("", 0.02, True), (" reward 0.7", 0.02, False), (" reward 0.7", 3.0, True)],
)
def test_a_loss_may_rise_somewhat_beside_a_reward(reward, risen, went_bad):
    values = [0.005] * 30 + [risen] * 30
    log = "".join(f"step {n} loss {value}{reward}\n" for n, value in enumerate(values))
    assert judge(log).loss_went_bad == went_bad


def test_a_helpers_complaint_after_sigterm_is_no_work():
    log = EPOCHS + "*** SIGTERM received at time=1755416551 on cpu 89 ***\n"
    assert judge(log, "The autoscaler failed with the following error:\n").failed
    assert not judge(log, "Epoch 6: loss 0.4\n").failed
    assert not judge("scoring run-1\n", "Terminated\n", "scoring run-2\n").failed


def test_launches_weeks_apart_do_not_swap_day_and_month():
    days = ("07/03", "09/01")
    verdict = judge(*(f"[{day} 09:49:47] d2 INFO: iter: 19 loss: 0.9\n" for day in days))
    assert "09-01 09:49:47" in verdict.sentence


def test_a_few_bare_counts_are_no_steps():
    def counts(last):
        shapes = "torch.Size([2, 3, 201, 2])\n" * 20
        return "".join(f"Generator loop step:{n}\n{shapes}" for n in range(1, last + 1))

    assert judge(counts(5), traceback(LEAF)).details.last_step is None
    assert judge(counts(50), traceback(LEAF)).details.last_step == 50


def test_an_evaluations_score_is_no_loss():
    assert not judge("MSE: 0.42\nMSE: 0.31\nMSE: 0.15\n").details.loss
    assert judge("nll: 0.42\nnll: 0.31\nnll: nan\n").loss_went_bad


def test_steps_and_losses_in_chinese():
    log = "".join(f"迭代 {n}/80, 总损失: 0.{90 - n}, 数据损失: 0.01\n" for n in range(1, 6))
    details = judge(log).details
    assert (details.last_step, details.loss[-1]) == (5, 0.85)


def test_generated_code_is_not_the_users():
    frame = (
        '  File "/tmp/torch_geometric.nn.conv.gat_GAT_propagate_b208gk_9.py", line 9, in collect\n'
    )
    log = traceback(LEAF).replace(LEAF, frame + "    x = y\n" + LEAF)
    assert "train.py" in judge(log).sentence


def test_an_untitled_bar_that_starts_again_may_be_an_evaluations():
    def slow_bar(last):
        states = (f"\r {n}%|#| {n}/100 [01:00<01:00,  2.00s/it]" for n in range(last + 1))
        return "".join(states) + "\n"

    in_training = traceback(LEAF).replace("<module>", "train")
    assert judge(slow_bar(60), in_training).details.last_step == 60
    assert judge(slow_bar(100), slow_bar(60), in_training).details.last_step is None


def test_an_earlier_folds_checkpoint_is_not_this_ones():
    first = EPOCHS + "Saved checkpoint to fold1/best.pt\n"
    assert judge(first, "Epoch 6: loss 0.3\n").details.resume_from == "fold1/best.pt"
    assert judge(first, EPOCHS).details.resume_from is None


def test_bars_that_were_captured_only_when_whole():
    log = "".join(
        f"{bar(63, 63)[1:]}\nEpoch {n} : Training Loss: 0.{9 - n}\n{bar(15, 15)[1:]}\n"
        + "val Evaluation: acc: 0.47020\n" * 20
        for n in range(1, 6)
    )
    assert judge(log).details.position == "step 63 of epoch 5"


def test_frames_with_no_error_do_not_claim_a_much_later_traceback():
    header_and_frames = traceback(LEAF).partition(LEAF)[0]
    output = "".join(f"profiling pass {n} of the model\n" for n in range(60))
    at_exit = "Exception ignored in: <function Observer.__del__ at 0x7f16>\n" + traceback(
        "TypeError: 'NoneType' object is not callable"
    ).replace("<module>", "__del__")
    assert not judge(header_and_frames, output, at_exit).failed


def test_a_bar_at_one_beside_the_first_epoch_may_count_epochs():
    assert judge(bar(1, 50), "\nEpoch:  0, train loss: 3.8889\n").details.position == "epoch 0"


def test_the_job_scripts_complaint_is_no_part_of_the_error_above():
    error = "RuntimeError: Kernel size can't be greater than actual input size"
    shell = "/var/spool/job7/slurm_script: line 24: --name: command not found\n"
    assert "Kernel size" in judge(traceback(error), shell).failures[0].title


def test_a_bar_that_is_reset_before_its_title_changes():
    def epoch(n):
        return "".join(bar(count, 9, ", loss=0.4", f"Epoch {n}: ") for count in (*range(10), 0))

    log = epoch(0) + epoch(1) + bar(0, 9, ", loss=0.4", "Epoch 2: ") + "\n"
    assert judge(log).details.position == "step 0 of epoch 2"


def test_steps_below_an_epochs_time_are_the_next_epochs():
    steps = "".join(f"step {n} loss 0.5{n}\n" for n in (16, 32, 48))
    log = "".join(f"{steps}Time taken for epoch {n} is 828.6 sec\n" for n in (1, 2, 3))
    assert judge(log, "step 16 loss 0.4\n").details.position == "step 16 of epoch 4"


def test_a_downloads_done_does_not_excuse_the_error_below_it():
    caught = traceback(LEAF).replace("<module>", "run_experiment")
    assert judge("Processing...\nDone!\n", caught).failed


def test_a_bar_that_never_moves_gives_no_step():
    log = "".join(bar(0, 23, f", loss=0.{9 - n}", f"Epoch {n}/61: ") + "\n" for n in range(1, 6))
    assert judge(log).details.position == "epoch 5"


def test_a_whole_bar_above_the_training_bar_lends_no_step():
    log = f"{bar(23110, 23110, '', 'Map: ')}\n{bar(2, 1044)}\n{{'loss': 1.15, 'epoch': 0.0}}\n"
    assert judge(log).details.last_step == 2


def test_a_numbered_checkpoint_past_the_ninth():
    log = "".join(f"Epoch {n}: loss 0.{99 - n}\nCheckpoint {n} saved!\n" for n in range(8, 13))
    assert judge(log).details.last_checkpoint == "the save after epoch 12"


def test_the_bar_goes_on_from_a_single_loss():
    title = "Training Progress: "
    log = f"{bar(0, 1000, '', title)}\nEpisode 0, Loss: 0.07\n{bar(7, 1000, '', title)}\n"
    assert judge(log).details.last_step == 7


def test_a_checkpoint_is_whole_once_an_older_one_is_deleted():
    log = EPOCHS + "Model weights saved in out/checkpoint-3/pytorch_model.bin\n"
    deleted = "Deleting older checkpoint [out/checkpoint-1] due to args.save_total_limit\n"
    assert judge(log).details.resume_from is None
    assert judge(log, deleted).details.resume_from == "out/checkpoint-3"


def test_a_loss_in_a_table_of_names_and_values():
    rows = (
        f"| loss      | {value:<8} |\n| mse       | 0.2      |\n" for value in (0.3, 0.2, "nan")
    )
    assert judge(*rows).loss_went_bad
