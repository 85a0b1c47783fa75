"""Where the reading threads post their progress, and `Sources.poll` picks it up."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tlog.errors import TlogError
from tlog.sources.log import Attachment, AttachmentKind, Log, LogExtent, Notice, SourcesState
from tlog.sources.watching import Watching


class SourceStatus:
    """Safe from any thread. A *producer* is any object that has more to post."""

    def __init__(self, watching: Watching | None = None) -> None:
        self.watching = watching
        self.closed = threading.Event()
        self.done_with_ends = threading.Event()
        self._lock = threading.Lock()
        self._news = threading.Event()
        self._extents: dict[Log, LogExtent] = {}
        self._attachments: dict[str, Attachment] = {}
        self._notices: list[Notice] = []
        self._troubles: dict[str, str] = {}
        self._running: set[object] = set()
        self._lagging: set[object] = set()
        self._ends: dict[Log, LogExtent] = {}
        self._gave_ends: set[object] = set()
        self._failure: Exception | None = None
        self._poll: SourcesState | None = None

    @property
    def has_content(self) -> bool:
        return bool(self._extents or self._attachments)

    def poll(self) -> SourcesState:
        with self._lock:
            if self._failure:
                raise self._failure
            self._forget_news()
            if self._poll is None:
                self._poll = SourcesState(
                    extents=tuple(self._extents.values()),
                    notices=tuple(self._notices),
                    troubles=tuple(self._troubles.values()),
                    caught_up=not self._lagging,
                    ended=not self._running or self.closed.is_set(),
                    attachments=tuple(self._attachments.values()),
                    ends=self._all_ends(),
                )
            return self._poll

    def wait(self, timeout: float | None) -> None:
        if self._news.wait(timeout):
            with self._lock:
                self._forget_news()

    def close(self) -> None:
        with self._change():
            self.closed.set()

    def post(self, log: Log, size: int, *, complete: bool = False) -> None:
        with self._change():
            self._extents[log] = LogExtent(log, size, complete)

    def post_ends(self, producer: object, ends: dict[Log, LogExtent]) -> None:
        with self._change():
            self._ends |= ends
            self._gave_ends.add(producer)

    def attach(self, log: Log, size: int, kind: AttachmentKind) -> None:
        with self._change():
            if log in self._extents:  # it was posted while still empty
                self._extents[log] = LogExtent(log, 0, complete=True)
            older = self._attachments.get(log.name)
            if older is None or older.stored.generation <= log.generation:
                self._attachments[log.name] = Attachment(log.name, kind, size, log.modified, log)

    def notify(self, text: str, *, warning: bool = False) -> None:
        with self._change():
            self._notices.append(Notice(text, warning))

    def set_trouble(self, subject: str, text: str) -> None:
        if self._troubles.get(subject) != f"{subject}: {text}":
            with self._change():
                self._troubles[subject] = f"{subject}: {text}"

    def has_trouble(self, subject: str) -> bool:
        return subject in self._troubles

    def clear_trouble(self, subject: str) -> None:
        if subject in self._troubles:
            with self._change():
                self._troubles.pop(subject, None)

    def mark_caught_up(self, producer: object) -> None:
        if producer in self._lagging:
            with self._change():
                self._lagging.discard(producer)

    def fail(self, error: Exception) -> None:
        with self._change():
            if not self.closed.is_set():  # closing pulls files and links from under the readers
                self._failure = self._failure or error

    def start(self, producer: object, work: Callable[[], None]) -> None:
        """Run `work` in a daemon thread. Whatever it raises, `poll` raises."""

        def run() -> None:
            try:
                work()
            except OSError as error:
                self.fail(TlogError(f"can't go on reading: {error.strerror or error}"))
            except Exception as error:
                self.fail(error)
            with self._change():
                self._running.discard(producer)
                self._lagging.discard(producer)

        with self._change():
            self._running.add(producer)
            self._lagging.add(producer)
        threading.Thread(target=run, name="tlog-source", daemon=True).start()

    def _all_ends(self) -> tuple[LogExtent, ...]:
        if not self._lagging or self._lagging - self._gave_ends:
            return ()
        return tuple(self._ends.get(log, extent) for log, extent in self._extents.items())

    def _forget_news(self) -> None:
        if not self.closed.is_set():
            self._news.clear()

    @contextmanager
    def _change(self) -> Iterator[None]:
        with self._lock:
            yield
            self._poll = None
            self._news.set()
