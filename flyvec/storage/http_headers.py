"""What the headers of an HTTP reply say of its file and of trying again (RFC 9110)."""

import re
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import urllib3
from requests import Response

#: A date shows every change only if the reply was sent well after it (section 8.8.2.2).
_SETTLED_SECONDS = 60


def settled_date(reply: Response) -> str | None:
    """`Last-Modified`, unless the file might change again within the same second."""
    modified, sent = (parsedate_tz(reply.headers.get(key)) for key in ("Last-Modified", "Date"))
    with suppress(ValueError, OverflowError):
        if modified and sent and mktime_tz(sent) - mktime_tz(modified) >= _SETTLED_SECONDS:
            return reply.headers["Last-Modified"]
    return None


def strong_validator(reply: Response) -> str | None:
    """What `If-Range` may carry: a strong ETag or, where there is no ETag, a date (13.1.5)."""
    if tag := reply.headers.get("ETag"):
        return None if tag.startswith("W/") else tag
    return settled_date(reply)


def contradicts(part: Response, whole: Response) -> bool:
    """Whether a reply to a range request may be of another version than `whole`.

    It must repeat the ETag, and may leave out the other fields (15.3.7).
    """
    return part.headers.get("ETag") != whole.headers.get("ETag") or any(
        part.headers.get(key) not in (None, whole.headers.get(key))
        for key in ("Last-Modified", "Content-Encoding")
    )


def content_range(reply: Response) -> tuple[range | None, int | None]:
    """The bytes that `reply` holds, and the whole file's size; each None if unstated (14.4)."""
    pattern = r"bytes +(?:(\d{1,19})-(\d{1,19})|\*)/(?:(\d{1,19})|\*)"
    found = re.fullmatch(pattern, reply.headers.get("Content-Range", "").strip().lower(), re.ASCII)
    first, last, size = found.groups() if found else (None, None, None)
    return range(int(first), int(last) + 1) if first and last else None, int(size) if size else None


def retry_after(reply: Response) -> float:
    """The seconds that the server asks us to wait, as a number or as a date (10.2.3)."""
    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return float(urllib3.Retry().get_retry_after(reply.raw) or 0)
    return 0
