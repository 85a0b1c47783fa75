"""One text for lines of one shape, with the numbers that differ as ranges: `loss 2.4…2.6`."""

from __future__ import annotations

import numpy as np

from tlog.compare.bodies import Bodies
from tlog.compare.templates import Masker
from tlog.index.batches import runs
from tlog.text import verbatim

_WORTH_NUMPY = 24  # lines


def extremes(masker: Masker, bodies: Bodies, start: int, stop: int) -> list[bytes]:
    """The first of these rows, and enough of the others to give the same ranges."""
    if stop - start < _WORTH_NUMPY:
        return bodies.texts(slice(start, stop))
    order = bodies.layouts[start:stop].argsort(kind="stable") + start
    codes, wanted = np.frombuffer(bodies.data, np.uint8), {start}
    for low, high in runs(bodies.layouts[order]):
        rows = order[low:high]
        if len(rows) < _WORTH_NUMPY:
            wanted.update(rows.tolist())
            continue
        sample, starts = bodies.samples[bodies.layouts[rows[0]]], bodies.starts[rows]
        for number in masker.templates([sample])[0].numbers:
            width = number.stop - number.start
            from_each_byte = np.ndarray(len(codes) - width + 1, f"S{width}", codes, strides=(1,))
            values = from_each_byte[starts + number.start]
            # Numbers of one width and sign sort as their text does, unless they have exponents.
            ordered = values.astype(float) if b"e" in sample[number] else values
            wanted.update(rows[[ordered.argmin(), ordered.argmax()]].tolist())
    return bodies.texts(np.array(sorted(wanted)))


def with_ranges(masker: Masker, bodies: list[bytes]) -> str:
    """Times, addresses and pids are those of the first line."""
    bodies = list(dict.fromkeys(bodies))
    first, parts, at = bodies[0], [], 0
    if len(bodies) > 1:
        templates = masker.templates(bodies)
        numbers = [
            map(body.__getitem__, template.numbers)
            for body, template in zip(bodies, templates, strict=True)
        ]
        for place, column in zip(templates[0].numbers, zip(*numbers, strict=False), strict=False):
            if len(values := set(column)) > 1:
                # Sorted as text first, since a float can't tell long numbers apart.
                ordered = sorted(sorted(values), key=float)
                parts += [first[at : place.start], ordered[0], "…".encode(), ordered[-1]]
                at = place.stop
    return verbatim(b"".join([*parts, first[at:]]))
