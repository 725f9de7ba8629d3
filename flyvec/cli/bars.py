from flyvec.runtime.progress import Bars

__all__ = ["Bars"]
