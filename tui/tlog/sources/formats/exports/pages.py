"""What a service's answer says about records that it left out."""

from __future__ import annotations

from tlog.sources.formats.exports.records import Fields

# CloudWatch (but its nextForwardToken is there even at the end), Google, and Datadog.
_NEXT_PAGE = ("nextToken", "NextToken", "nextPageToken", "links.next")
# Elasticsearch from 7 on, Elasticsearch before, and CloudWatch Logs Insights.
_TOTAL = ("hits.total.value", "hits.total", "statistics.recordsMatched")
# Elasticsearch, and Datadog.
_TROUBLE = ("timed_out", "_shards.failed", "meta.warnings")


class Pages:
    """The documents of one file, which are usually the pages of one answer."""

    def __init__(self) -> None:
        self._records = self._total = 0
        self._next_page = self._trouble = ""

    def add(self, page: Fields, records: int) -> None:
        self._records += records
        totals = (page[key] for key in _TOTAL if type(page.get(key)) in (int, float))
        self._total = max(self._total, *(int(total) for total in totals if total < 2**63), 0)
        self._next_page = next((key for key in _NEXT_PAGE if page.get(key)), "")
        if page.get("hits.total.relation") == "gte" and self._records == self._total and records:
            self._next_page = "hits.total.relation"  # the total is only where counting stopped
        self._trouble = next((key for key in _TROUBLE if page.get(key)), self._trouble)
        if page.get("error.code") == "PartialError":  # Azure
            self._trouble = "PartialError"

    def missing(self) -> str | None:
        """A remark, if records are missing or may be."""
        if self._total > self._records:
            return f"holds only {self._records:,} of {self._total:,} records; export the rest too"
        if self._next_page:
            return f"may lack records: its `{self._next_page}` points to another page"
        return f"may lack records: the service reports `{self._trouble}`" if self._trouble else None
