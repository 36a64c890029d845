"""What dates, amounts, marks for a missing cell and the names of keys look like."""

import re

_MONTH = r"""(?:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|apr(?:il)?|may|jun[ei]?|jul[iy]?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"""
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*\ "
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"\d\d?:\d\d.*"

DATE = re.compile(
    rf"""(?:{_WEEKDAY})?
         (?: \d{{4}}[-/.]\d\d?[-/.]\d\d? | \d{{4}}[-/]\d\d | \d\d?[-/.]\d\d?[-/.]\d{{2,4}}
           | (?:(?:{_DAY}|\d{{4}})[-/.\ ]*)? {_MONTH} [-/,\ ]* (?:{_DAY},?[-/\ ]+)? \d{{2,4}}
           | {_MONTH}\ +\d(?=\ ) | \d{{8}}(?=[T\ ])
         )(?:[T:,\ ]+(?:{_TIME}|\d{{4,6}}Z?))? | {_TIME}""",
    re.IGNORECASE | re.VERBOSE,
)
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])((0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?)?")

_DIGITS = r"(?:\d[\d.,'\s]*|[.,]\d+\s*)"
_CURRENCY = r"""(?:[A-Z]{0,3}[$¢£¤¥฿\u20a0-\u20cf]|Rs\.?|kr\.?|zł|Kč|AED|ARS|AUD|BRL|CAD|CHF
    |CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|PHP
    |PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR)"""

MONEY = re.compile(
    rf"""[-+(\s]* (?: {_CURRENCY}[-(\s]*{_DIGITS}[kKmM]? | {_DIGITS}(?:{_CURRENCY}|%) ) \)?
         | \({_DIGITS}\)""",
    re.VERBOSE,
)
"""A number with a currency, a percent sign or an accountant's brackets."""

MEASURE = re.compile(r"[-+( ]*\d[\d.,\s]*[^\d\s]{0,6}")
"""A number with a unit, or with commas."""

MARK = re.compile(r"[-.*_\N{EN DASH}\N{EM DASH}]+|\\N|#.+[!?]")
"""What SAS, database dumps, spreadsheets and people write in place of a number."""

KEY_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|key|no|nr|number|row)\W*$|^id[\W_]|^(?:row.?)?index$|^unnamed: \d+$"
    r"|^row.?(?:names?|num|number|id)$)"
    r"|[a-z]I[Dd]$"
)
SAVED_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")
"""The names that pandas, Polars and Arrow give to an index that was saved without one."""
