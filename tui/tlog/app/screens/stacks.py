"""Where each rank stands: from the run's stacks and dumps, or from the job as it runs now."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from rich.text import Text

from tlog.app import keys
from tlog.app.background import report, run_in_thread
from tlog.app.draw.cells import clipped
from tlog.app.draw.theme import BOLD
from tlog.app.model.answer import frame_named
from tlog.app.model.workspace import TakenStacks
from tlog.app.screens.page import GAP, cited
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.footer import Prompt, Question
from tlog.app.widgets.row_list import Row
from tlog.attach.hosts import HERE, Hosts
from tlog.attach.jobs import Job
from tlog.attach.of_run import NoOneJob, attach_to_run, hosts_of_run, other_hosts
from tlog.attach.session import LiveStacks
from tlog.diagnosis.verdict import Outcome
from tlog.dumps import Dumps
from tlog.errors import TlogError
from tlog.events.frames import Frame
from tlog.labels.rows import Place
from tlog.ranks.roster import StreamKey
from tlog.report.stacks.summary import as_judged, headline, remarks
from tlog.report.stacks.tree import TreeRow, tree_rows
from tlog.words import capitalised, counted


class StacksScreen(RunPage):
    keymap = keys.STACKS

    _news: tuple[str, ...] = ()  # of the last attempt to attach
    _hosts: Hosts | None = None  # while attaching
    _is_unfolded = False

    def on_mount(self) -> None:
        verdict, dumps = self.snapshot.verdict, self.snapshot.dumps
        self._taken = self.workspace.stacks  # here they stay when the job moves on
        if not (dumps.groups or dumps.hang) and verdict and verdict.outcome is Outcome.UNFINISHED:
            self.action_attach()

    @property
    def _dumps(self) -> Dumps:
        snapshot = self.snapshot
        return (
            self._taken.live.dumps if self._taken else as_judged(snapshot.dumps, snapshot.verdict)
        )

    def frame_at_cursor(self) -> Frame | None:
        """A row shows only the end of a path."""
        if not (named := frame_named(self.rows.row.text.plain)):
            return None
        threads = (each for stack in self._dumps.stacks for each in (stack.main, *stack.others))
        frames = (
            frame for thread in threads for frame in thread.frames if frame.line == named.line
        )
        return next((frame for frame in frames if frame.file.endswith(named.file)), named)

    def on_unmount(self) -> None:
        if self._hosts:
            self._hosts.close()

    def paragraphs(self) -> Iterator[Row]:
        self.title = f"Stacks, taken at {self._taken.clock}" if self._taken else "Stacks"
        dumps, palette = self._dumps, self.palette
        yield from (Row(Text(news, palette.warning), indent=2) for news in self._news)
        if self._news:
            if not dumps:
                return
            yield GAP
        yield Row(Text(headline(dumps), palette.error + BOLD if dumps.hang else BOLD), None, 2)
        for heading, sentence, line in remarks(dumps):
            text = Text.assemble((f"  {heading:6}", palette.quiet), sentence)
            yield cited(text, line, 8, palette)
        yield from map(self._tree_row, tree_rows(dumps, self._is_unfolded))

    def action_unfold(self) -> None:
        self._is_unfolded = not self._is_unfolded

    def action_save(self) -> None:
        if taken := self._taken:
            name = f"stacks-{taken.clock.replace(':', '')}.txt"
            self.ask_to_save("the stacks", lambda: [taken.live.text.encode(errors="replace")], name)
        else:
            self.say("Only stacks that were taken here need saving; a takes them.")

    def action_attach(self) -> None:
        self._ask_hosts(())

    def _ask_hosts(self, logins: Sequence[str], pid: int | None = None) -> None:
        if self._hosts:
            return
        request = self.workspace.request
        try:
            hosts = hosts_of_run(self.snapshot, request.slurm_job, request.ssh_command, logins)
        except TlogError as error:
            self._tell(str(error))
            return
        self._hosts = hosts
        self._tell("Looking for the job's ranks…")
        run_in_thread(self, lambda: self._work(hosts, pid))

    def _work(self, hosts: Hosts, pid: int | None) -> None:
        def found(job: Job) -> None:
            report(self._tell, f"Sampling twice: {job}")

        slurm_job = self.workspace.request.slurm_job
        try:
            report(self._show, attach_to_run(self.snapshot, hosts, slurm_job, pid, found))
        except NoOneJob as error:
            report(self._found_none, hosts.logins, error.jobs, str(error))
        except TlogError as error:
            report(self._give_up, str(error))

    def _found_none(self, asked: Sequence[str], jobs: Sequence[Job], why: str) -> None:
        """Hosts that only the log's text names are never contacted without a yes."""
        lead = f"{capitalised(why)}." + " These are running:" * bool(jobs)
        self._give_up(lead, *(f"  {job}" for job in jobs))

        def choose(text: str) -> None:
            if not text.isdecimal() or not any(job.has_pid(int(text[:12])) for job in jobs):
                raise TlogError("give one of the pids above")
            self._ask_hosts(asked, int(text))

        def answer(key: str) -> None:
            if key == "y":
                self._ask_hosts([*(login for login in asked if login == HERE), *named])
            elif jobs:
                self.ask(Prompt("Take the job with pid ", choose))

        verdict = self.snapshot.verdict
        if named := other_hosts(verdict.details.hosts if verdict else (), asked):
            more = f" and {counted(len(named) - 1, 'other host')}" if len(named) > 1 else ""
            self.ask(Question(f"Look on {named[0]}{more}, over ssh?", ["y yes", "n no"], answer))
        else:
            answer("n")

    def _give_up(self, *news: str) -> None:
        self._hosts = None
        self._tell(*news)

    def _show(self, attached: LiveStacks) -> None:
        self._taken = TakenStacks(attached, time.strftime("%H:%M:%S"))
        self.workspace.keep_stacks(self._taken)
        self._give_up()

    def _tell(self, *news: str) -> None:
        self._news = news
        self.redraw_soon()

    def _tree_row(self, row: TreeRow) -> Row:
        palette = self.palette
        text = Text.assemble((row.guides, palette.quiet), (row.text, palette.of(row.tone)))
        place = row.line.place if row.line else self._last_line_of(row.ranks)
        return Row(clipped(text, self.text_width), place)

    def _last_line_of(self, ranks: Sequence[int]) -> Place | None:
        """A stack that isn't in the log leads to the last thing that its rank said."""
        streams = (self.snapshot.roster.find(StreamKey(rank)) for rank in ranks)
        return next((stream.lasts[-1] for stream in streams if stream and stream.lasts), None)
