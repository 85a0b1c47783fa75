"""`--notify`: messages through Apprise. A URL holds a token, so nothing here ever shows one."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

import apprise

from tlog.errors import TlogError

PAUSES = (1, 4, 15)  # seconds before each further try
_TIMEOUT = 20
_TYPES = {
    **dict.fromkeys(("failed", "hung"), apprise.NotifyType.FAILURE),
    **dict.fromkeys(("quiet", "diverged"), apprise.NotifyType.WARNING),
    "finished": apprise.NotifyType.SUCCESS,
}
# Apprise escapes plain text for the services that it knows to read markup, but leaves mentions:
# `@everyone` in Discord and Mattermost, `<at>` in Teams, and `<!channel>` in a title for Slack.
# A space of no width breaks those, and links too.
_ACTIVE = re.compile(r"@|<(?!secret>)|\](?=\()|:(?=//)")
# These are sent plain text, and read it as Markdown all the same.
_READS_MARKDOWN = ("Discord", "Guilded", "Mattermost", "Zulip", "Revolt")
_MARKDOWN = re.compile(r"[\\`*_~|\[\]>#]")


class Notifier:
    def __init__(self, url: str, number: int) -> None:
        self._apprise = apprise.Apprise()
        if not self._apprise.add(url):
            raise TlogError(
                f"notification URL {number} is not one that Apprise can use; write one like "
                "ntfy://TOPIC, slack://TOKEN_A/TOKEN_B/TOKEN_C or, for a web hook, jsons://HOST/PATH"
            )
        self._service = str(self._apprise[0].service_name)

    def send(
        self, event: str, title: str, body: str, pauses: Sequence[float] = PAUSES
    ) -> str | None:
        """Returns what went wrong, if no try succeeded."""
        if self._service in _READS_MARKDOWN:
            title, body = (_MARKDOWN.sub(r"\\\g<0>", text) for text in (title, body))
        title, body = (_ACTIVE.sub("\\g<0>\u200b", text) for text in (title, body))
        kind = _TYPES.get(event, apprise.NotifyType.INFO)
        for pause in (0, *pauses):
            time.sleep(pause)
            with self._apprise.notify(body, title, kind, "text", timeout=_TIMEOUT) as result:
                if result:
                    return None
                # Apprise's own messages may quote the URL.
                status = re.search(r"error=(\d{3})\b", " ".join(map(str, result.logs())))
        why = f"HTTP status {status[1]}" if status else "no answer, or a refusal"
        return f"could not send the {event} message through {self._service}: {why}"
