"""A model as SQL: what differs among databases, the printer of nodes, and the whole statement."""

from ._printer import write_sql
