"""Files from `torch.save`, read without torch and without running anything in them."""

from .containers import find_pickle, read_legacy, read_zipped

__all__ = ["find_pickle", "read_legacy", "read_zipped"]
