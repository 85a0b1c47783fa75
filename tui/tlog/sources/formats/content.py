"""The kinds of thing that a file may hold."""

from enum import Enum, auto


class Content(Enum):
    PLAIN = auto()  # the file's bytes are the log's bytes
    WRAPPED = auto()  # records, which can be read from any line on
    ENCODED = auto()  # read from its start: compressed, UTF-16, a document, or too short to tell
    UNKNOWN_ORDER = auto()  # stamped lines that may turn out to be newest first
    DUMP = auto()  # a flight-recorder or py-spy dump
    PACKED_DUMP = auto()
    ARCHIVE = auto()  # tar or zip
    BINARY = auto()

    @property
    def is_verbatim(self) -> bool:
        return self in (Content.PLAIN, Content.DUMP)
