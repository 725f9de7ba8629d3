"""Stand-ins for the modules that the first release's pickle of a searched `HashIndex` names.

That pickle holds the index's searcher with its kernels. Loading discards them.
"""

import sys
from types import ModuleType


class _Discarded:
    """Any class or function of those modules."""

    def _intern(self) -> None:
        """numba calls this on one of its types as it unpickles it."""


for _name, _members in {
    "hashes.search": ["Searcher"],
    "hashes.warmup": ["Warmup"],
    "hashes.lanes": ["_LanesType", "_address"],
    "jit": [],
}.items():
    _module = sys.modules[f"flyvec.{_name}"] = ModuleType(f"flyvec.{_name}")
    vars(_module).update(dict.fromkeys(_members, _Discarded))
