"""Reading table files. Libraries parse them; what is ours is which rows are the table.

It is a package of its own so that scoring a DataFrame does not import the parsers.
"""

from ._table_file import FileOptions, TableFile
