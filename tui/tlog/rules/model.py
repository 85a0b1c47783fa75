"""What a rule pack holds."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Role(Enum):
    CAUSE = "cause"
    SYMPTOM = "symptom"
    WRAPPER = "wrapper"
    WARNING = "warning"
    HARMLESS = "harmless"


class Trait(Enum):
    """What a signature means to the diagnosis, which itself names no particular error."""

    __hash__ = object.__hash__  # Enum's own runs in Python, and these are hashed for each line

    FATAL = "fatal"  # the line alone, with no traceback, shows that a process or the job died
    VAGUE = "vague"  # a more specific cause in the same event, or just before it, says more
    OUTSIDE = "outside"  # the job was ended from outside, and no rank is to blame
    EXPLAINS_KILL = "explains-kill"  # says why a process was killed, often after the fact
    EXIT = "exit"  # a launcher reports how a worker ended: code or signal, and who
    CLEANUP = "cleanup"  # a launcher is stopping the workers that are left
    START = "start"  # a program prints this once as it starts, so a repeat may be a new launch
    STARTS_WORKERS = "starts-workers"  # with `start`: a launcher's, so each worker's start follows
    NEVER_BEGAN = "never-began"  # the program did no work, so any that is near is another launch's
    RESTART = "restart"  # a launcher starts another attempt
    FINISHED = "finished"  # a launcher reports success
    CHECKPOINT = "checkpoint"  # one was saved or, with `vague`, begun: path, step
    HANDLED = "handled"  # the traceback that follows was caught, or is noise at exit
    WAITED = "waited"  # the writer timed out waiting for its peers: seq, op, size, group
    COUNTERS = "counters"  # the writer's place among collectives: enqueued, completed, group
    NAMES_ABSENT = "names-absent"  # the line lists the ranks that never arrived: absent
    MISMATCH = "mismatch"  # ranks called different collectives
    RELAYS = "relays"  # the errors below it happened on other ranks: culprit
    IDENTIFIES = "identifies"  # no event, but it says who a process is: rank, pid, address, world
    CLUE = "clue"  # no event, but advice depends on it, so the scan looks for it


class Action(Enum):
    """What to do about a run in trouble."""

    FIX = "fix"  # the same job would fail again
    RETRY = "retry"  # the fault passes
    RESUME = "resume"  # the job was ended from outside
    EXCLUDE = "exclude"  # a host's hardware failed
    INSPECT = "inspect"  # the log doesn't settle it


class Layer(Enum):
    """Where a label sits among stacked prefixes, outermost first."""

    __hash__ = object.__hash__  # Enum's own runs in Python, and these are hashed for each line

    CONTAINER = "container"
    LAUNCHER = "launcher"
    TEE = "tee"
    PROCESS = "process"
    HEADER = "header"
    MESSAGE = "message"  # how the message itself starts; nothing is read after it
    DETAIL = "detail"  # the end of a header that says nothing about the writer


@dataclass(frozen=True)
class Origin:
    file: str
    line: int


@dataclass(frozen=True, eq=False)
class Signature:
    id: str
    title: str
    role: Role
    match: tuple[str, ...]  # any one of these, anywhere in one line
    capture: tuple[str, ...]  # searched in the whole event, only for their named groups
    hint: str
    traits: frozenset[Trait]
    examples: tuple[str, ...]
    counterexamples: tuple[str, ...]
    origin: Origin
    action: Action = Action.INSPECT
    next: str = ""  # the action in words, where the usual ones say too little


@dataclass(frozen=True, eq=False)
class Format:
    """A label or a piece of a logger's header. Its named groups say what each part is."""

    id: str
    match: str  # matched where the label before it ended; a leading ^ is dropped on loading
    layer: Layer
    examples: tuple[str, ...]
    counterexamples: tuple[str, ...]
    origin: Origin


@dataclass(frozen=True, eq=False)
class Phrase:
    """How programs word something that is no failure, such as a saved checkpoint."""

    id: str
    means: str  # `topic.what`, such as `progress.checkpoint`
    title: str
    match: tuple[str, ...]
    hint: str
    examples: tuple[str, ...]
    counterexamples: tuple[str, ...]
    origin: Origin


class RunState(Enum):
    """What a condition can ask about a run, besides its words."""

    TRAINED = "trained"  # it took a step
    DISTRIBUTED = "distributed"  # its log shows ranks
    BLAMED = "blamed"  # the verdict blames some ranks
    HUNG = "hung"
    SEVERAL_COPIES = "several-copies"  # the message was printed more than once
    EVERY_STEP = "every-step"  # the message comes with nearly every step, up to the last


@dataclass(frozen=True)
class Condition:
    key: str  # one of PATTERN_CONDITIONS, `seen` or `state`
    value: str  # a pattern, a signature's id, or a `RunState`


@dataclass(frozen=True, eq=False)
class Advice:
    """A hint, an action or a notice that applies only if the run shows certain things."""

    id: str
    subjects: tuple[str, ...]  # signatures' ids, or SUBJECT_KINDS
    when: tuple[Condition, ...]  # all must hold
    unless: tuple[Condition, ...]  # none may hold
    hint: str
    action: Action | None
    next: str
    notice: str
    origin: Origin


Rule = Signature | Format | Phrase | Advice

PATTERN_CONDITIONS = ("value", "text", "frame", "log")
SUBJECT_KINDS = ("unknown", "hang", *(each.value for each in (*Role, *Trait)))

# docs/rules.md says what each means. Outside the tee layer, `maybe_rank` is a printed rank.
FORMAT_GROUPS = frozenset(
    {"rank", "local_rank", "task", "host", "pid", "thread", "name", "axes", "level", "time"}
    | {"maybe_rank", "maybe_local_rank", "maybe_task", "maybe_host"}
    | {"launcher", "agent", "continues", "json"}
)
