"""Stand-ins for the classes that pickles of the first release name for a model's weights."""

from collections import namedtuple

from flyvec.model import weights


class Factors:
    """Takes the pickled fields, from which `Model.__setstate__` builds today's weights."""

    kind = weights.Factors


class Tables:
    """The same for tables."""

    kind = weights.Tables


#: What those weights cached. Nothing reads it.
ContextTable = namedtuple("ContextTable", "rows scales weights attention")
