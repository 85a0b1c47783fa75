"""The verdict, and whatever else can't wait: stalls, dropped links, news of the files."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from tlog.app.draw.cells import clipped, wrapped
from tlog.app.draw.failures import verdict_text
from tlog.app.model.answer import frame_of_cause
from tlog.app.model.workspace import Workspace
from tlog.app.widgets.panel import Panel
from tlog.diagnosis.advice import label_advice
from tlog.diagnosis.verdict import Verdict
from tlog.report.failures.wording import detail_rows
from tlog.rules import Role
from tlog.signs import SIGN_OF
from tlog.text import inert
from tlog.words import capitalised

_WARNING = SIGN_OF["warning"]
_TROUBLES = 2
_ROOM_FOR_DETAILS = 5  # spare rows


class Banner(Panel):
    def draw(self, workspace: Workspace, width: int, room: int) -> int:
        """Each part gets a row, and then the rows that are left go to the first parts."""
        verdict = workspace.snapshot.verdict
        parts = [self._verdict(workspace), *self._alerts(workspace)]
        answers = list(self._answers(verdict)) if verdict else []
        parts[1:1] = answers[: max(room - len(parts), 0)]
        rows: list[Text] = []
        for number, part in enumerate(parts, 1):
            most = min(max(room - len(rows) - (len(parts) - number), 1), 3)
            rows += wrapped(part, width - 2, 1 if part.no_wrap else most, 2 + 6 * (part in answers))
        if room - len(rows) >= _ROOM_FOR_DETAILS and verdict:
            known = [(label, text) for label, text in detail_rows(verdict) if label != "Confidence"]
            if details := " · ".join(f"{label} {text}" for label, text in known):
                rows.append(clipped(Text(f"  {details}", self.palette.quiet), width - 2))
        return self.show([Text(" ") + row for row in rows[:room]])

    async def on_click(self) -> None:
        await self.run_action("screen.open_page('overview')")

    def _verdict(self, workspace: Workspace) -> Text:
        verdict, palette = workspace.snapshot.verdict, self.palette
        if verdict and len(workspace.snapshot.index):
            return verdict_text(verdict, palette)
        if bug := workspace.snapshot.bug:
            return Text(f"{_WARNING} {inert(capitalised(bug))}", palette.error)
        if verdict or not workspace.is_reading:
            return Text("  No verdict.", palette.quiet)
        if sentence := workspace.snapshot.provisional:
            return Text.assemble(
                ("… Provisional, from the end of the log: ", palette.quiet), sentence
            )
        return Text("  The verdict comes when all has been read.", palette.quiet)

    def _answers(self, verdict: Verdict) -> Iterator[Text]:
        """The user's own frame, which may be far above the error, and what to do next."""
        palette = self.palette
        if (frame := frame_of_cause(verdict)) and not frame.in_library:
            is_wait = frame in (
                x.user_frame for x in verdict.failures[:1] if x.role is Role.SYMPTOM
            )
            source = "".join(f"  {line.message.strip(' │❱')}" for line in frame.lines[1:2])
            heading = "  Wait  " if is_wait else "  Code  ", palette.quiet
            yield Text.assemble(heading, (str(frame), palette.own_code), source, no_wrap=True)
        if verdict.next:
            yield Text.assemble(("  Next  ", palette.quiet), verdict.next.text)

    def _alerts(self, workspace: Workspace) -> Iterator[Text]:
        snapshot, palette = workspace.snapshot, self.palette
        if workspace.trouble:
            yield Text(f"{_WARNING} Reading stopped: {inert(workspace.trouble)}", palette.error)
        troubles = [inert(trouble) for trouble in snapshot.troubles]
        if len(troubles) > _TROUBLES:
            troubles[_TROUBLES - 1 :] = [f"and {len(troubles) - 1} more; o lists them"]
        for trouble in troubles:
            yield Text(f"{SIGN_OF['missing']} {trouble}", palette.warning)
        if (stall := snapshot.stall) and workspace.is_live:
            line = snapshot.index.line_at(stall.last).number
            where = f"at line {line:,}" if line else "near the end"
            yield Text.assemble(
                (f"  The silence starts {where}.", palette.warning), " ! goes there."
            )
        if workspace.notice:
            yield Text(f"{_WARNING} {inert(workspace.notice)}", palette.warning)
        if snapshot.unread:
            yield Text(
                f"{_WARNING} The first {snapshot.unread / 1e6:,.0f} MB are unread.", palette.warning
            )
        if unread := snapshot.notices[workspace.notices_read :]:
            notice = next((notice for notice in unread[::-1] if notice.warning), unread[-1])
            more = f" ({len(unread) - 1} more; o lists them)" if len(unread) > 1 else ""
            style = palette.warning if notice.warning else palette.quiet
            yield Text(f"{_WARNING if notice.warning else '•'} {inert(notice.text)}{more}", style)
        wants_advice = snapshot.verdict and not workspace.advice_read
        if wants_advice and (advice := label_advice(snapshot.roster)):
            yield Text(f"• {advice}", palette.quiet)
