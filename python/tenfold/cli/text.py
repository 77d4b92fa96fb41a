"""Make text from a file safe to print."""


def plain(text: str, encoding: str = "utf-8") -> str:
    """Escape control characters, and those that `encoding` cannot write."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)
