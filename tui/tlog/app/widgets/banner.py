"""The verdict, and whatever else can't wait: stalls, dropped links, news of the files."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from tlog.app.draw.cells import clipped, wrapped
from tlog.app.draw.failures import verdict_text
from tlog.app.model.workspace import Workspace
from tlog.app.widgets.panel import Panel
from tlog.diagnosis.advice import label_advice
from tlog.report.wording import detail_rows
from tlog.text import inert
from tlog.words import capitalised

_TROUBLES = 2
_ROOM_FOR_DETAILS = 7  # spare rows


class Banner(Panel):
    def draw(self, workspace: Workspace, width: int, room: int) -> int:
        """With little room, each alert gets one row, and the verdict what is left."""
        alerts = list(self._alerts(workspace))
        rows: list[Text] = []
        for most in (3, 2, 1):
            told = [row for alert in alerts for row in wrapped(alert, width - 2, most, 2)]
            rows = (
                wrapped(self._verdict(workspace), width - 2, max(min(room - len(told), 3), 1), 2)
                + told
            )
            if len(rows) <= room:
                break
        if room - len(rows) >= _ROOM_FOR_DETAILS and (verdict := workspace.snapshot.verdict):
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
            return Text(f"△ {inert(capitalised(bug))}", palette.error)
        if verdict or not workspace.is_reading:
            return Text("  No verdict.", palette.quiet)
        if sentence := workspace.snapshot.provisional:
            return Text.assemble(
                ("… Provisional, from the end of the log: ", palette.quiet), sentence
            )
        return Text("  The verdict comes when all has been read.", palette.quiet)

    def _alerts(self, workspace: Workspace) -> Iterator[Text]:
        snapshot, palette = workspace.snapshot, self.palette
        if workspace.trouble:
            yield Text(f"△ Reading stopped: {inert(workspace.trouble)}", palette.error)
        troubles = [inert(trouble) for trouble in snapshot.troubles]
        if len(troubles) > _TROUBLES:
            troubles[_TROUBLES - 1 :] = [f"and {len(troubles) - 1} more; o lists them"]
        for trouble in troubles:
            yield Text(f"○ {trouble}", palette.warning)
        if (stall := snapshot.stall) and workspace.is_live:
            line = snapshot.index.line_at(stall.last).number
            where = f"at line {line:,}" if line else "near the end"
            yield Text.assemble(
                (f"  The silence starts {where}.", palette.warning), " ! goes there."
            )
        if snapshot.unread:
            yield Text(f"△ The first {snapshot.unread / 1e6:,.0f} MB are unread.", palette.warning)
        if unread := snapshot.notices[workspace.notices_read :]:
            notice = next((notice for notice in unread[::-1] if notice.warning), unread[-1])
            more = f" ({len(unread) - 1} more; o lists them)" if len(unread) > 1 else ""
            style = palette.warning if notice.warning else palette.quiet
            yield Text(f"{'△' if notice.warning else '•'} {inert(notice.text)}{more}", style)
        wants_advice = snapshot.verdict and not workspace.advice_read
        if wants_advice and (advice := label_advice(snapshot.roster)):
            yield Text(f"• {advice}", palette.quiet)
