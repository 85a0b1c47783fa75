"""A page of columns that can be sorted and searched, and whose rows can be picked."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from rich.text import Text

from tlog.app.draw.cells import clipped
from tlog.app.screens.page import Page
from tlog.app.widgets.footer import Prompt
from tlog.app.widgets.row_list import Row
from tlog.report.runs.tables import Item, TableColumn, TableLayout


@dataclass(eq=False)
class Table(Generic[Item]):
    title: str
    columns: Sequence[TableColumn[Item]]
    source: Callable[[Any], Sequence[Item]]  # from what the page shows, which may grow
    identity: Callable[[Item], Hashable]  # the same when it has grown
    more_words: Callable[[Item], str] = lambda item: ""  # that a search finds besides the row's
    query: str = ""
    sorted_by: str | None = None  # a heading; None for the source's order
    is_reversed: bool = False
    cursor: int = 0  # where it was left

    def items(self, data: object) -> list[Item]:
        words = self.query.casefold().split()
        items = [item for item in self.source(data) if not words or self._has(item, words)]
        for column in self.columns:
            if column.heading == self.sorted_by:
                items.sort(key=column.order)
        return items[::-1] if self.is_reversed else items

    def _has(self, item: Item, words: list[str]) -> bool:
        texts = [self.more_words(item), *(column.text(item) for column in self.columns)]
        text = " ".join(texts).casefold()
        return all(word in text for word in words)


class TablePage(Page):
    table: Table[Any]
    picked: frozenset[Any] = frozenset()  # identities
    _items: Sequence[Any] = ()
    _filled_for: tuple[object, ...] = (None,)

    @property
    def item(self) -> Any:
        return self._items[self.rows.cursor] if self._items else None

    def styled(self, row: str, item: Any) -> Text:
        return Text(row)

    def fill(self, data: object, width: int) -> str:
        """Returns the headings. Once moved, the cursor stays on its item while others arrive."""
        table = self.table
        wanted = table, table.query, table.sorted_by, table.is_reversed, data, width
        if wanted != self._filled_for:
            is_held = self._filled_for[:4] == wanted[:4] and self.rows.cursor
            held = table.identity(self.item) if is_held else None
            self._filled_for, self._items = wanted, table.items(data)
            self._layout = TableLayout(table.columns, self._items, width - 1)
            self.rows.count = len(self._items)
            at = (n for n, item in enumerate(self._items) if table.identity(item) == held)
            self.rows.cursor = next(at, self.rows.cursor) if is_held else table.cursor
        self.rows.show(len(self._items), self._row)
        parts = [f"{len(self._items):,} with “{table.query}”"] * bool(table.query)
        parts += [f"by {table.sorted_by}"] * bool(table.sorted_by)
        parts += ["reversed"] * table.is_reversed
        self.remark = ", ".join(parts + [f"{len(self.picked):,} picked"] * bool(self.picked))
        return f"  {self._layout.headings()}"

    def action_pick(self) -> None:
        if self._items:
            self.picked ^= {self.table.identity(self.item)}
            self.rows.cursor += 1

    def action_search(self) -> None:
        def search(text: str) -> None:
            self.table.query, self.table.cursor = text.strip(), 0

        self.ask(Prompt("Show rows with ", search, "some words; nothing shows all"))

    def action_sort(self) -> None:
        table, headings = self.table, [None, *(each.heading for each in self._layout.columns)]
        at = headings.index(table.sorted_by) if table.sorted_by in headings else 0
        table.sorted_by = headings[(at + 1) % len(headings)]
        table.is_reversed, table.cursor = False, 0

    def action_reverse(self) -> None:
        self.table.is_reversed, self.table.cursor = not self.table.is_reversed, 0

    def _row(self, number: int) -> Row:
        item = self._items[number]
        pick = Text("+" if self.table.identity(item) in self.picked else " ")
        return Row(clipped(pick + self.styled(self._layout.row(item), item), self.text_width))
