"""Finding skills by relevance. People and models use the same search."""

from apps.skills.search.duplicates import near_duplicates
from apps.skills.search.ranking import Row, Rows, expect_search, search

__all__ = ["Row", "Rows", "expect_search", "near_duplicates", "search"]
