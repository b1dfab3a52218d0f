"""Labellings, growth functions, VC dimension and learning bounds."""

from typing import TYPE_CHECKING

from exact01.base.lazy import lazy_attributes

if TYPE_CHECKING:
    from exact01.theory.bounds import deviation_bound, samples_needed, sauer
    from exact01.theory.counting import count_labellings, labellings, minimisers, one_inclusion_graph
    from exact01.theory.dimension import largest_shattered, vc_dimension
    from exact01.theory.growth import growth_function
    from exact01.theory.rademacher import rademacher_complexity

__all__ = [
    "count_labellings",
    "deviation_bound",
    "growth_function",
    "labellings",
    "largest_shattered",
    "minimisers",
    "one_inclusion_graph",
    "rademacher_complexity",
    "samples_needed",
    "sauer",
    "vc_dimension",
]

__getattr__ = lazy_attributes(
    __name__,
    bounds="deviation_bound samples_needed sauer",
    counting="count_labellings labellings minimisers one_inclusion_graph",
    dimension="largest_shattered vc_dimension",
    growth="growth_function",
    rademacher="rademacher_complexity",
)
