"""Added classes that the base already takes for one of its labels, as it takes a cyclist for a two-wheeler.

A class taught from a few tracks knows little of what is no object, or another kind of object. So the base
decides that as before, and the new class only shares its parent's odds.
"""

from collections import Counter

import numpy as np

from .cascade import Tables
from .model import Model

_LEAST_SHARE = 0.8  # of a class's views for which one label must be the base's best
_CLEAR_LEAD = 9.0  # log odds that a refinement gives up in order to stand without its parent
_MUTED = -1e4  # a log prior that never leads


def find_parent(base: Model, scores: np.ndarray) -> str | None:
    """The label that a new class refines, if any, from the base's `scores` (views, labels + 1) on it."""
    closest = Counter(base.parents.get(base.labels[i], base.labels[i]) for i in scores[:, :-1].argmax(axis=1))
    parent, count = closest.most_common(1)[0]
    known = np.median(scores[:, :-1].max(axis=1)) > 0
    return parent if known and count >= _LEAST_SHARE * len(scores) else None


class Refinements:
    """Which score columns of a model refine which."""

    def __init__(self, model: Model) -> None:
        labels = model.labels
        # The last entry is "none" as a column and -1 as a hint.
        self.parent = np.array([*(labels.index(model.parents.get(label, label)) for label in labels), -1])
        self.columns = [labels.index(label) for label in model.parents]
        self._families = [
            [parent, *(column for column in self.columns if self.parent[column] == parent)]
            for parent in np.unique(self.parent[self.columns])
        ]

    def split(self, tables: Tables) -> tuple[Tables, Tables]:
        """The model without its refinements, and with no other objects."""
        spaces = tables.spaces
        refining = np.isin(spaces.column, self.columns)
        broad, narrow = (
            tables._replace(spaces=spaces._replace(log_prior=np.where(muted, _MUTED, spaces.log_prior)))
            for muted in (refining, ~refining & (spaces.column >= 0))
        )
        return broad, narrow

    def share(self, scores: np.ndarray, plain: np.ndarray) -> None:
        """Divide each parent's odds in `scores` among its family, in the proportions of the `plain` ones."""
        for family in self._families:
            members = plain[:, family]
            scores[:, family] = (
                scores[:, family[:1]] + members - np.logaddexp.reduce(members, 1, keepdims=True)
            )
        scores[:, self.columns] = np.maximum(scores[:, self.columns], plain[:, self.columns] - _CLEAR_LEAD)

    def level(self, plain: np.ndarray) -> None:
        """Give each family's best the parent's score, so that windows rank as they did under the base."""
        for family in self._families:
            members = plain[:, family]
            plain[:, family] = members[:, :1] + (members - members.max(axis=1, keepdims=True))
