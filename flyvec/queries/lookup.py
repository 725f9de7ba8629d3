"""What callers of `wv.lookup` still use. They should use `wv.model`, and `lexicon`'s functions."""

from functools import partial
from typing import Any

from flyvec.queries import lexicon
from flyvec.queries.terms import Key as Key


class Lookup:
    def __init__(self, wv: Any) -> None:
        self.model, self.searcher, self.lexicon = wv.model, wv.searcher, self
        self.splitter, self.get_index = wv.model.splitter, wv.get_index

    def __contains__(self, key: Any) -> bool:
        return bool(self.get_index(key, -1) >= 0)

    def __getattr__(self, name: str) -> Any:
        if name in ("token_lists",):
            return partial(getattr(lexicon, name), self.model)
        return getattr(self.model, name)
