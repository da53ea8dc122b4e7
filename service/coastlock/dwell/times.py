"""A dwell's time: ISO 8601 text, or a count since an epoch as the CF conventions define it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from coastlock.dwell.names import shown
from coastlock.errors import InputError

# The counts that a radar profile can name in one word.
NAMED = {
    "posix": "seconds since 1970-01-01",
    "posix_ms": "milliseconds since 1970-01-01",
    "datenum": "days since 1970-01-01",
    "mjd": "days since 1858-11-17",
}
_DATENUM_OF_1970 = 719_529
_STEP_SECONDS = {
    "ns|nsecs?|nanosec(ond)?s?": 1e-9,
    "us|µs|usecs?|microsec(ond)?s?": 1e-6,
    "ms|msecs?|millisec(ond)?s?": 1e-3,
    "s|sec(ond)?s?": 1,
    "min(ute)?s?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "weeks?": 604_800,
}
# cftime passes over what it cannot read of an epoch, such as the zone in CF's own example, -6:00.
_SINCE = re.compile(
    r"(?P<step>\S+) (?:since|after|from|ref|@) "
    r"(?:(?P<date>-?\d{1,4}(?:-\d\d?){0,2})|(?P<digits>\d{8}))"
    r"(?:[ t](?P<hour>\d\d?)(?::?(?P<minute>\d\d?)(?::?(?P<second>\d\d?(?:\.\d*)?))?)?)?"
    r" ?(?:z|utc?|gmt)? ?(?:(?P<sign>[-+]|(?<= ))(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?"
    r"(?: utc)?"
)
_REAL_CALENDARS = ("standard", "gregorian", "proleptic_gregorian", "julian")
_MODEL_CALENDARS = ("noleap", "365_day", "all_leap", "366_day", "360_day")
_TAI_AHEAD_S = 37  # since 2017


@dataclass(frozen=True)
class TimeUnits:
    """How to read counts of time."""

    step_s: float
    epoch_date: str
    epoch_s: float  # from that date's midnight in UTC

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None unless the text is CF's `STEP since EPOCH`, or one of `NAMED`."""
        text = " ".join(text[:200].lower().split())
        if not (match := _SINCE.fullmatch(NAMED.get(text, text))):
            return None
        steps = [
            s for spelling, s in _STEP_SECONDS.items() if re.fullmatch(spelling, match["step"])
        ]
        hour, minute, second, hours, minutes = (
            float(match[part] or 0) for part in ("hour", "minute", "second", "hours", "minutes")
        )
        ahead_s = (3600 * hours + 60 * minutes) * (-1 if match["sign"] == "-" else 1)
        epoch_s = 3600 * hour + 60 * minute + second - ahead_s
        epoch_s -= 86_400 * _DATENUM_OF_1970 * (text == "datenum")
        date = match["date"] or re.sub(r"(....)(..)(..)", r"\1-\2-\3", match["digits"])
        return cls(steps[0], date + "-1" * (2 - date[1:].count("-")), epoch_s) if steps else None

    def instant(self, count: float, calendar: str = "") -> datetime:
        """To the millisecond, below which a count of days is only rounding.

        A model's calendar, such as `noleap`, has no real instants, so its dates stand as written.
        """
        import cftime

        seconds = count * self.step_s + self.epoch_s - _TAI_AHEAD_S * (calendar == "tai")
        calendar = "standard" if calendar in ("", "utc", "tai") else calendar
        if calendar not in _REAL_CALENDARS + _MODEL_CALENDARS:
            raise ValueError(f"the calendar '{calendar}' is not one of CF's")
        epoch = cftime.num2date(0, f"days since {self.epoch_date}", calendar)
        date = epoch + timedelta(milliseconds=round(seconds * 1e3))
        if calendar in _REAL_CALENDARS:  # by the Julian day number, which all of them share
            day = datetime.fromordinal(date.toordinal() - 1_721_425)
        else:
            day = datetime(date.year, date.month, date.day)
        clock = date.hour, date.minute, date.second, date.microsecond
        return datetime(day.year, day.month, day.day, *clock, tzinfo=UTC)


def counted_time(count: float, units: str, calendar: str) -> str:
    """The ISO 8601 text, in UTC, of a count in these units."""
    stated = f"`time` is '{shown(f'{count:.15g} {units}')}'"
    if (parsed := TimeUnits.parse(units)) is None:
        raise InputError(
            f"{stated}; expected steps of a fixed length since an epoch with a numeric zone, "
            "such as 'seconds since 1970-01-01 00:00:00 +00:00'"
        )
    try:
        instant = parsed.instant(count, calendar)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{stated}, which is no real date: {shown(error)}") from error
    precision = "milliseconds" if instant.microsecond else "seconds"
    return instant.isoformat(timespec=precision).replace("+00:00", "Z")


def names_an_epoch(units: str) -> bool:
    """Whether these units count from a date, even from one that cannot be read."""
    return "since" in units.lower() or TimeUnits.parse(units) is not None


def is_elapsed(count: float, units: str) -> bool:
    """Whether this is no date but a short time from some start, as the pulses' own times are."""
    step = TimeUnits.parse(f"{units} since 1970")
    return step is not None and abs(count) * step.step_s <= 86_400


def is_count(text: str) -> bool:
    """Whether the text is a bare number."""
    return re.fullmatch(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?", text) is not None


def instant_of(text: str) -> datetime:
    """ISO 8601 text as an instant. With no zone it is UTC."""
    try:
        if re.match(r"\d{9}", text):  # Python takes any character for the T, even a digit
            raise ValueError(text)
        instant = datetime.fromisoformat(text.upper())
    except ValueError as error:
        raise InputError(
            f"`time` is '{shown(text)}'; expected ISO 8601 text, such as 2025-03-14T09:30:00Z"
            + (
                ". A count needs `units`, in the file or in a radar profile"
                if is_count(text)
                else ""
            )
        ) from error
    return instant if instant.tzinfo else instant.replace(tzinfo=UTC)
