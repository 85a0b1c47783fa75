"""What a line's numbers are: its step, its epoch and its named values."""

from __future__ import annotations

import re
from typing import NamedTuple

from tlog.matching.regex import encode
from tlog.numbers.naming import IN_NAME, Number, hide_numbers_in_names, numbers_in
from tlog.numbers.skeleton import NONFINITE, WHOLE
from tlog.numbers.vocabulary import LOSSES, TRAINING_LOSSES, Meaning, Vocabulary, plain_name
from tlog.text import inert

# Columns that are no named value. No name can start like this.
COUNT, TOTAL, EPOCH, EPOCHS = "#count", "#total", "#epoch", "#epochs"
# What a line says of the whole run. Each is a group of a pack's pattern.
PLANNED, PLANNED_EPOCHS, SIGN_OF_TRAINING = "planned_steps", "planned_epochs", "sign_of_training"
RATE = "it/s"
SAMPLES = "samples_done"  # a group that stands in for the step

_ANY_NUMBER = re.compile("[\x01-\x03]")
_BAR_END = re.compile(r"\[\x01:[^\]]*(?:it/s|s/it|/s|s/\w+|<\x01:)[^\]]*\]")
_BAR_OF_EPOCHS = re.compile(r"(?i)(?<!\w)epochs?: +\x01%\|")
_TITLE = re.compile(r"[A-Za-z).]\|?: +\x01%")  # a row of dots is `|` in a skeleton
_TORN_BAR = re.compile(r"%\|[^{\]]*(?=\{')")
_SETTING = re.compile(
    r"[=:] ?(?:True|False|None|true|false|null)\b| --[a-z]|(?<!device)='|': '[A-Za-z/]"
)
_MOST_SETTINGS = 4  # of those, in a line that still reports on the work
_CONTEXT = re.compile(
    r"(?i)(?<![\w/.-])(?:(val|valid|validat(?:e|ion|ing)|eval|evaluat(?:e|ion|ing)|test|testing)"
    r"|train|training)(?:_\w+(?=[:=] ?\{))?(?![\w/.-]|: n/a)"
)
_NAMED_STEP = re.compile("(?i)step|iter|update")
_SUMMARY = re.compile(
    r"(?i)\b(?:averaged?|summary|final|finished|time taken|end of|sav(?:ed|ing)|checkpoint)\b"
)
_STAGE = re.compile(r"(?:Step|STEP) ?\x01(?:/\x01)?[:.)\]]+ [A-Z][a-z]+ [A-Za-z]")  # as in a recipe
_WORTH_READING_ALONE = (
    Meaning.STEP_TIME,
    Meaning.PART_TIME,
    Meaning.THROUGHPUT,
    Meaning.MEMORY,
    Meaning.GRAD_NORM,
    Meaning.OVERFLOW,
)
_TIME_UNITS = ("ms", "s", "sec")
_TOTAL_OF = {"total": "step", "bar_total": "bar", "epochs": "epoch"}  # groups of a pack's pattern


class MetricField(NamedTuple):
    name: str  # with `{}` for each number in it, until `LineKind.named` fills them in
    unit: str
    meaning: Meaning


class SeriesKey(NamedTuple):
    """Values of one name form one series only if their lines agree in this."""

    counter: str = ""  # the name of the step; `/` for a bare `7/50`; empty if there is none
    has_epoch: bool = False
    has_total: bool = False
    has_fraction: bool = False
    is_summary: bool = False

    @property
    def names_step(self) -> bool:
        """It counts steps by name, and not batches or just anything."""
        return _NAMED_STEP.search(self.counter) is not None


class LineKind(NamedTuple):
    style: SeriesKey
    is_bar: bool = False  # it is drawn again and again
    is_training: bool = False  # it has a training loss or the like, or is the training loop's bar
    has_title: bool = False  # a bar's
    is_validation: bool = False  # its first words say so, or all its names
    has_whole_epoch: bool = False  # Hugging Face's is a fraction
    is_remark: bool = False  # it only says that a value is not finite
    fields: tuple[MetricField, ...] = ()
    extras: tuple[str, ...] = ()  # the columns after the fields'

    @property
    def columns(self) -> tuple[str, ...]:
        return (*(field.name for field in self.fields), *self.extras)

    @property
    def is_work(self) -> bool:
        """A bare `7/50` or a size alone may be anything."""
        has_loss = any(field.meaning in LOSSES for field in self.fields)
        has_count = self.style.counter not in ("", "/") or self.style.has_epoch
        return has_loss or has_count or self.is_bar or self.is_training

    def named(self, numbers: list[float]) -> LineKind:
        fill = (f"{number:.0f}" for number in numbers)
        fields = [
            field._replace(name=re.sub(r"\{\}", lambda _: next(fill), field.name))
            for field in self.fields
        ]
        return self._replace(fields=tuple(fields))


class LineFields(NamedTuple):
    kind: LineKind
    numbers: tuple[int, ...]  # the index of each column's number; then of those in names


def read_layouts(
    skeleton: str, start: int, by_packs: dict[int, str], trains: object, vocabulary: Vocabulary
) -> tuple[LineFields, ...]:
    """`start` is where the line's prefix ends. Text that is glued to a bar has its own layout."""
    statements = tuple(
        LineFields(LineKind(SeriesKey(), extras=(name,)), (index,))
        for index, name in by_packs.items()
        if name in (PLANNED, PLANNED_EPOCHS, SIGN_OF_TRAINING)
    )
    if len(_SETTING.findall(skeleton)) > _MOST_SETTINGS:
        return statements  # a dump of the arguments, or a command line
    line = _Skeleton(skeleton, by_packs, vocabulary)
    bar = _BAR_END.search(skeleton, start)
    if not bar and (torn := _TORN_BAR.search(skeleton, start)):
        start = torn.end()
    spans = [(start, bar.end()), (bar.end(), len(skeleton))] if bar else [(start, len(skeleton))]
    spans = [(a, b) for a, b in spans if not vocabulary.is_tracker(encode(skeleton[a:b].strip()))]
    found = (line.layout(*span, bool(bar) and span[0] == start, bool(trains)) for span in spans)
    layouts = tuple(layout for layout in found if layout)
    is_progress = any({COUNT, EPOCH}.intersection(each.kind.extras) for each in layouts)
    has_loss = any(f.meaning in LOSSES for each in layouts for f in each.kind.fields)
    return statements if statements and not (is_progress and has_loss) else (*statements, *layouts)


class _Skeleton:
    def __init__(self, skeleton: str, by_packs: dict[int, str], vocabulary: Vocabulary) -> None:
        self._indexes = {found.start(): n for n, found in enumerate(_ANY_NUMBER.finditer(skeleton))}
        self._skeleton = skeleton
        self._text = hide_numbers_in_names(skeleton)
        self._by_packs = by_packs
        self._sense = vocabulary.sense

    def layout(self, start: int, stop: int, is_bar: bool, trains: bool) -> LineFields | None:
        numbers = self._numbers(start, stop)
        steps, epochs, values = self._sort_out(numbers)
        fractions = [n for n in numbers if n.mark == WHOLE and self._counts(n, steps + epochs)]
        if is_bar and fractions and not epochs and _BAR_OF_EPOCHS.search(self._text, start, stop):
            epochs, fractions = fractions[:1], []
        counter = min(steps, key=self._step_order, default=fractions[-1] if fractions else None)
        values = [number for number in values if number is not counter]
        is_bar |= bool(fractions) and any(number.unit == RATE for number in numbers)
        fields = self._fields(values, start, is_bar)
        meanings = {field.meaning for field, _ in fields}
        has_loss = not meanings.isdisjoint(LOSSES)
        if not has_loss:  # such a line is often prose
            is_step = bool(steps or epochs or is_bar)
            fields = [
                (field, number)
                for field, number in fields
                if (is_step and (number.has_sign or field.meaning is not Meaning.OTHER))
                or (number.has_sign and field.meaning in _WORTH_READING_ALONE)
            ]
            if not fields and (not is_step or _STAGE.search(self._text, start, stop)):
                return None
        in_validation = all(
            field.name.startswith("val ") or field.meaning is Meaning.VALIDATION_LOSS
            for field, _ in fields
        )
        if fields and in_validation and not (counter and _NAMED_STEP.search(counter.name)):
            counter = None  # it counts the batches of the validation
        extras = {EPOCH: epochs[0].index} if epochs else {}
        extras |= {EPOCHS: epochs[0].total} if epochs and epochs[0].total is not None else {}
        if counter:
            extras[COUNT] = counter.index
            extras |= {} if counter.total is None else {TOTAL: counter.total}
        if not (fields or extras):
            return None
        first_value = min((number.name_at for _, number in fields), default=stop)
        style = SeriesKey(
            counter=(counter.name.lower() if steps else "/") if counter else "",
            has_epoch=bool(epochs),
            has_total=TOTAL in extras,
            has_fraction=bool(fractions),
            is_summary=_SUMMARY.search(self._text, start, first_value) is not None,
        )
        first_count = min((each.at for each in filter(None, (counter, *epochs))), default=stop)
        context = _CONTEXT.finditer(self._text, start, first_count if is_bar else first_value)
        is_validation = any(word[1] for word in context) or _are_all_of_validation(fields)
        kind = LineKind(
            style,
            is_bar,
            is_training=not meanings.isdisjoint(TRAINING_LOSSES)
            or ((trains or (is_bar and bool(epochs))) and not is_validation),
            has_title=_TITLE.search(self._text, start, stop) is not None,
            is_validation=is_validation,
            has_whole_epoch=bool(epochs) and epochs[0].mark == WHOLE,
            is_remark=[number.mark for _, number in fields] == [NONFINITE],
            fields=tuple(field for field, _ in fields),
            extras=tuple(extras),
        )
        in_names = [index for _, number in fields for index in self._in_name(number)]
        return LineFields(kind, (*(n.index for _, n in fields), *extras.values(), *in_names))

    def _numbers(self, start: int, stop: int) -> list[Number]:
        found = {n.index: n for n in numbers_in(self._text, self._indexes, start, stop)}
        for at, index in self._indexes.items():
            if (name := self._by_packs.get(index)) and (at < stop):
                old = found.get(index)
                found[index] = Number(index, at, self._skeleton[at], name, at, "", True)
                if old:
                    found[index].unit = old.unit
                    found[index].total = None if old.total in self._by_packs else old.total
        by_name = {found[index].name: found[index] for index in self._by_packs if index in found}
        for total, count in _TOTAL_OF.items():
            if total in by_name and count in by_name:
                by_name[count].total = found.pop(by_name[total].index).index
        if "bar" in by_name:
            by_name["bar"].name = ""
        return [found[index] for index in sorted(found)]

    def _sort_out(self, numbers: list[Number]) -> tuple[list[Number], list[Number], list[Number]]:
        steps, epochs, values = [], [], []
        for number in numbers:
            meaning = self._sense(number.name).meaning
            lead, _, word = number.name.rpartition(" ")
            is_bare_count = meaning in LOSSES and number.mark == WHOLE and not number.has_sign
            may_count = meaning is Meaning.OTHER or is_bare_count  # `loss epoch 7`
            if may_count and lead and self._ends_in_counter(lead, word):
                number.name, meaning = word, self._sense(word).meaning
                number.name_at += len(lead) + 1
            is_setting = number.follows_word and number.name.endswith("s") and number.total is None
            if meaning is Meaning.STEP and number.mark == WHOLE and not (number.unit or is_setting):
                steps.append(number)
            elif meaning is Meaning.EPOCH and number.mark != NONFINITE and not number.unit:
                epochs.append(number)
            elif meaning not in (Meaning.STEP, Meaning.EPOCH, Meaning.IGNORED):
                values.append(number)
        return steps, epochs, values

    def _ends_in_counter(self, lead: str, word: str) -> bool:
        """`validate step: 900` does. `time per step: 2` and `skipped steps: 3` don't."""
        counts = self._sense(word).meaning in (Meaning.STEP, Meaning.EPOCH)
        return counts and not word.endswith("s") and not lead.endswith(("per", "max", "total"))

    def _step_order(self, number: Number) -> int:
        return self._sense(number.name).priority

    def _counts(self, number: Number, taken: list[Number]) -> bool:
        """Whether it is a count with no name of its own: `[7/50]`, or a bar's `7it`."""
        if number.total is None:
            return number.unit == "it"
        is_free = all(number is not other for other in taken)
        return is_free and not number.unit and self._sense(number.name).meaning is Meaning.OTHER

    def _fields(
        self, values: list[Number], start: int, is_bar: bool
    ) -> list[tuple[MetricField, Number]]:
        fields: dict[object, tuple[MetricField, Number]] = {}
        in_validation, after_validation = False, False
        for number in values:
            if not (name := number.name or _name_for_unit(number.unit, is_bar)):
                continue
            for word in _CONTEXT.finditer(self._text, start, number.name_at):
                in_validation = bool(word[1])
            start = number.at
            if own := _CONTEXT.search(name):
                after_validation = bool(own[1])
                in_validation |= after_validation and not fields  # `Test time 9s, loss 0.2`
            elif self._sense(name).meaning is Meaning.VALIDATION_LOSS:
                pass
            elif in_validation or (after_validation and (name.lower(),) in fields):
                name = f"val {name}"
            meaning = self._sense(name).meaning
            if meaning is Meaning.STEP_TIME and number.unit.endswith("/s"):
                meaning = Meaning.THROUGHPUT
            template = name.replace(IN_NAME, "{}") if self._in_name(number) else name
            key = (name.lower(), *self._in_name(number))
            field = MetricField(inert(template), inert(number.unit.replace(IN_NAME, "")), meaning)
            fields.setdefault(key, (field, number))
        return list(fields.values())

    def _in_name(self, number: Number) -> list[int]:
        stop = min(number.name_at + len(number.name), number.at)
        return [
            self._indexes[at] for at in range(number.name_at, stop) if self._text[at] == IN_NAME
        ]


def _are_all_of_validation(fields: list[tuple[MetricField, Number]]) -> bool:
    """By their own names, such as `eval_accuracy`."""
    words = [_CONTEXT.search(plain_name(field.name)) for field, _ in fields]
    return bool(words) and all(word and word[1] for word in words)


def _name_for_unit(unit: str, is_bar: bool) -> str:
    """A number with no name is still worth having if its unit says what it is."""
    if "/" in unit:
        return RATE if is_bar else f"items{unit}" if unit[0] == "/" else unit
    return "time" if unit in _TIME_UNITS else ""
