"""What collectors call the parts of a record. To read another service, add its names here.

Names are compared in lower case, without punctuation, and the earlier in a list wins.
"""

from __future__ import annotations

import re
from functools import lru_cache


@lru_cache(maxsize=1024)
def name_of(key: str) -> str:
    """`TimeGenerated [UTC]` and `time_generated` are one name."""
    return re.sub(r"\[[^[]*\]|\([^(]*\)|[\W_]", "", key[:200]).lower()


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# These hold a line of some program's output, and a program's own logger would not use them.
COLLECTED_MESSAGE = _names("textpayload raw log line logline logmessage logentry syslogmessage")
# These are also used by loggers, and in data that is no log.
MESSAGE = _names("message msg")
# These count only beside a time.
LOOSE_MESSAGE = _names(
    """content text body stringvalue rawdata logs resultdescription rendereddescription
    shortmessage event data output payload original"""
)
# An object under one of these is a job's own JSON line, which the collector has parsed.
PARSED_MESSAGE = _names("jsonpayload logmessage")
TRACEBACK = _names("stacktrace stack traceback exception excinfo")
# A list of strings under one of these is a log, and so is a string of many lines.
LINES = _names("lines loglines logs log messages output stdout stderr")

TIME = _names(
    """sourcerealtimetimestamp realtimetimestamp tsns timeunixnano timestamp time timegenerated
    ts datetime date eventtime createdat created dt t observedtimeunixnano"""
)
HOST = _names(
    """podname pod logstreamname logstream hostname host computer nodename instanceid
    containername"""
)
STREAM = _names("stream")
OFFSET = _names("logoffset")
# A field that says "the line goes on in the next record", and the values that say so.
PARTIAL = _names("logtag p containerpartialmessage")
PARTIAL_VALUES = ("P", "true")
# Docker has no such field: a line goes on until a record ends in a newline.
DOCKER = frozenset(_names("log stream time attrs"))

# Only a collector adds these.
COLLECTOR = _names(
    """cursor realtimetimestamp ingestiontime logstreamname logstream eventid insertid index
    sourcetype sourcesystem kubernetes containerid containername podname ddsource ddtags agent"""
)
# A record with one of these is the job's own JSON line, whose other fields matter too.
RANK = _names("globalrank worldrank rank")
JOB = (*RANK, *_names("localrank step globalstep epoch loss levelname asctime extrainfo"))

# A table as JSON: the key of its column names, and of its rows.
COLUMNS = _names("columns fields")
# An object as a list of pairs: the keys of each pair's name.
PAIR_NAME = _names("field key")
