"""The stored parts of a model's weights and formulas, each declared once.

The file's writer, its reader, their checks and the fingerprint all follow from
`PARTS`. A new part is a line there, and a field of that name in the class that uses it.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from flyvec.embedding.formulas import Attention, Distinctive, Formulas, PlainSum
from flyvec.embedding.weights import Factors, Synapses, Tables

#: Sums and squares of weights up to this stay finite in float32.
_LARGEST = 1e12
_WEIGHT = -_LARGEST, _LARGEST


class Part(NamedTuple):
    """A constant in the header's `weights`, or a section of the file."""

    name: str
    #: The kind of weights that may have it.
    of: type
    #: `int` or `float` for a constant, and NumPy's type for a section. None for the hashes and
    #: the counts, which models without weights have too, and which `file` stores itself.
    kind: type | None = None
    #: The least and the most that its numbers may be. Either may name an axis.
    bounds: tuple[Any, Any] | None = None
    #: A section's shape, in "words", "units" and "width", which is the vectors' length.
    axes: tuple[str, ...] = ()
    #: An optional part is stored unless it is `default`, and the fingerprint takes its name too.
    optional: bool = False
    default: float | None = None

    @property
    def key(self) -> str:
        """Its name in the file."""
        return self.name.removeprefix("fixed_")

    def is_stored(self, value: Any) -> bool:
        """Whether the file and the fingerprint need to say that this part has `value`."""
        return not self.optional or isinstance(value, np.ndarray) or value != self.default


#: In the order in which the fingerprint takes them, so add new ones at the end.
PARTS = (
    Part("context_weight", Synapses, float, (0, 1e6)),
    Part("context_window", Synapses, int, (0, None)),
    Part("context", Tables, np.float32, _WEIGHT, ("words", "units")),
    Part("target", Tables, np.float32, _WEIGHT, ("words", "units")),
    Part("vectors", Factors, np.int8, None, ("words", "width")),
    Part("frame", Factors, np.float32, _WEIGHT, ("width", "units")),
    Part("codes", Factors),
    Part("boosts", Factors, np.float32, (0, _LARGEST), ("words",)),
    Part("counts", Factors),
    Part("smoothing", Factors, float, (1e-12, 1e12)),
    Part("attention", Factors, int, (0, 16)),
    Part("fixed_frequencies", Synapses, np.float64, (1e-20, 1), ("words",), optional=True),
    Part("signature", Synapses, float, (0, 100), optional=True, default=1.5),
    Part("sentence_smoothing", Synapses, float, (0, 1e6), optional=True, default=0.0),
    Part("rank", Factors, int, (1, "width"), optional=True),
    Part("fading", Factors, float, (0, 100), optional=True, default=0.0),
    Part("taper", Factors, float, (0, 20), optional=True, default=0.0),
    Part("repeats", Factors, float, (0, 1), optional=True, default=1.0),
    Part("background", Factors, np.float32, (0, 1), ("units",), optional=True),
    Part("sentence_frame", Factors, np.float32, _WEIGHT, ("width", "units"), optional=True),
    Part("distinctive_by_default", Synapses, int, (0, 1), optional=True, default=0),
    Part("stems", Synapses, int, (0, 1), optional=True, default=0),
    Part("salience", Factors, float, (0, 20), optional=True, default=0.0),
)


def parts_of(kind: type[Synapses]) -> list[Part]:
    """The parts that weights of this kind may have."""
    return [part for part in PARTS if issubclass(kind, part.of)]


def stored_parts(synapses: Synapses, chosen: Formulas, **others: Any) -> dict[Part, Any]:
    """The values that a file holds of a model, whose own fields are the `others`."""
    values = others | chosen._asdict()
    for holder in filter(is_dataclass, (synapses, *chosen)):
        values |= vars(holder)
    found = {part: values.get(part.name, part.default) for part in parts_of(type(synapses))}
    return {part: value for part, value in found.items() if part.is_stored(value)}


def assembled(kind: type[Synapses], values: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `stored_parts`: a model's fields, from its parts' `values` by name."""
    complete = {part.name: values.get(part.name, part.default) for part in PARTS}

    def built(cls: type) -> Any:
        return cls(**{field.name: complete[field.name] for field in fields(cls)})

    complete["mixing"] = built(Attention if kind is Factors else PlainSum)
    complete["distinctive"] = built(Distinctive)
    formulas = Formulas._make(complete[name] for name in Formulas._fields)
    frequencies = complete["fixed_frequencies"]
    return {"synapses": built(kind), "formulas": formulas, "fixed_frequencies": frequencies}
