"""Values, and text from a file, as they are safe to print."""

from .findings import Value


def plain(text: str, encoding: str = "utf-8") -> str:
    """Escape control characters, and those that `encoding` cannot write."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)


def cell(value: Value, encoding: str = "utf-8") -> str:
    match value:
        case float():
            return f"{value:.5g}"
        case str():
            return plain(value, encoding) or '""'
        case tuple():  # no spaces, so that awk sees one field
            return f"[{','.join(map(str, value))}]"
        case None:
            return "-"
        case _:
            return str(value)
