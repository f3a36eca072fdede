"""Growing a symmetric tree: every node of a level takes the same split."""

import numpy as np

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.compiling import helper, kernel
from treetrial.trees.core.gain import TIE, split_gain
from treetrial.trees.core.tree import NODE, Tree
from treetrial.trees.histogram.building import (
    SPARE,
    affordable,
    new_histograms,
    new_tray,
    partition,
)
from treetrial.trees.histogram.fixed_point import integer_view, new_block_sums, quantise
from treetrial.trees.histogram.layout import Layout
from treetrial.trees.runtime.thread_pool import Member, Team, begin, finish, meet, share
from treetrial.trees.runtime.vectors import highest, position
from treetrial.trees.symmetric.splitting import TINY, Own, Shared, score_level


class SymmetricGrower:
    """With one part the score is plain; with more, parts are bodies and tails in turn."""

    def __init__(
        self, layout: Layout, parts: Ints, depth: int, reg_lambda: float, team: Team
    ) -> None:
        rows, bins, nodes = len(layout.words), len(layout.meanings), 2 ** (depth + 1) - 1
        slots = min(2**depth // 2, affordable(layout) // len(parts))
        self.layout, self.team, self.leaf_of_row = layout, team, np.zeros(rows, np.uint32)
        self._shared = Shared(
            parts,
            np.empty(rows, np.uint32),
            np.empty(rows, np.uint32),
            np.empty((nodes, 2), np.int64),
            new_histograms(layout, (SPARE + slots) * len(parts)).reshape(-1, len(parts), bins, 2),
            np.empty(bins),
            np.empty(bins),
            new_block_sums(int(parts[-1, 1] + parts[-1, 2])),
            np.empty((depth, 2), np.int64),
            self.leaf_of_row,
            float(reg_lambda),
        )
        self._own = [
            Own(np.empty(nodes, np.int64), np.empty((4, 264)), np.empty(256, np.uint8), new_tray())
            for _ in range(team.size)
        ]
        self._level = np.repeat(np.arange(depth), 2 ** np.arange(depth))

    def grow(self, pairs: Floats, features: Ints | None, noise: Floats) -> Tree:
        """The tree's structure, with values of zero. `pairs` holds (g, w), and is overwritten.

        `noise` is added to the ordered score of each cut: it has a row for each level.
        """
        shared, allowed = self._shared, np.full(len(self.layout.features), features is None)
        if features is not None:
            allowed[features] = True
        given = self.layout, shared, *integer_view(pairs), allowed, noise
        depth = self.team.together(_grow, [(*given, own) for own in self._own])
        nodes = np.zeros(2 ** (depth + 1) - 1, NODE)
        level, inner = self._level[: 2**depth - 1], nodes[: 2**depth - 1]
        feature, cut = shared.chosen[:depth].T
        edges = self.layout.meanings[self.layout.features["start"][feature] + cut - 1]
        inner["feature"], inner["threshold"] = feature[level], np.where(cut, edges, -np.inf)[level]
        inner["left"] = np.arange(1, 2 * len(inner), 2)
        nodes["rows"] = shared.bounds[: len(nodes), 1] - shared.bounds[: len(nodes), 0]
        return Tree(nodes, np.zeros((len(nodes), 1)), np.empty(0, np.uint64))


@kernel
def _grow(
    member: Member,
    layout: Layout,
    shared: Shared,
    flat: Floats,
    pairs: Ints,
    allowed: Flags,
    noise: Floats,
    own: Own,
) -> int:
    if not begin(member):
        return 0
    for row in range(*share(member, len(shared.rows))):
        shared.rows[row] = row
    shared.bounds[0, 0], shared.bounds[0, 1] = 0, len(shared.rows)
    units = quantise(member, flat, shared.block_sums)
    depth, next_slot = 0, SPARE
    while depth < len(shared.chosen):
        low, high = share(member, len(layout.groups))
        if low < high:
            next_slot = score_level(layout, shared, own, pairs, units, low, high, depth, next_slot)
            start, end = layout.groups[low].start, layout.groups[high - 1].end
            for at in range(start, end if len(noise) else 0):
                cosine = shared.scores[at] / np.sqrt(shared.norms[at] + TINY)
                shared.scores[at] = cosine + noise[depth, at]
        meet(member)
        feature, cut = _best(layout, shared, allowed)
        if feature < 0:
            break
        shared.chosen[depth, 0], shared.chosen[depth, 1] = feature, cut
        _split_level(member, layout, shared, own, depth, feature, cut)
        meet(member)
        depth += 1
    low, high = share(member, 2**depth)
    for node in range(2**depth - 1 + low, 2**depth - 1 + high):
        for row in shared.rows[shared.bounds[node, 0] : shared.bounds[node, 1]]:
            shared.leaf_of_row[row] = node
    finish(member)
    return depth


@helper
def _best(layout: Layout, shared: Shared, allowed: Flags) -> tuple[int, int]:
    """The first feature, and its lowest cut, with the best score. Feature -1 if none can cut."""
    best, best_feature, best_cut = -np.inf, -1, 0
    for index in range(len(layout.features)):
        feature = layout.features[index]
        # The cut before the first bin parts the missing from the rest, if there are any.
        first = 1 - feature.has_missing
        scores = shared.scores[
            feature.start + first : feature.start + feature.size - feature.has_missing
        ]
        if allowed[index] and len(scores):
            top = highest(scores)
            if top - TIE * abs(top) > best:
                best, best_feature = top, index
                best_cut = first + position(scores, top - TIE * abs(top), False)
    return best_feature, best_cut


@helper
def _split_level(
    member: Member, layout: Layout, shared: Shared, own: Own, depth: int, index: int, cut: int
) -> None:
    feature, bounds = layout.features[index], shared.bounds
    for code in range(feature.size):
        own.sides[code] = code < cut or code >= feature.size - feature.has_missing
    for node in range(2**depth - 1, 2 ** (depth + 1) - 1):
        start, end = bounds[node, 0], bounds[node, 1]
        # A node belongs to the thread in whose share of the rows its middle lies.
        owner = (start + end) // 2 * member.size // len(shared.rows)
        if min(owner, member.size - 1) == member.rank:
            rows, spare = shared.rows[start:end], shared.spare_rows[start:end]
            middle = start + partition(layout, feature, own.sides, rows, spare)
            bounds[2 * node + 1, 0], bounds[2 * node + 1, 1] = start, middle
            bounds[2 * node + 2, 0], bounds[2 * node + 2, 1] = middle, end


@kernel
def weigh_nodes(nodes: Records, sums: Floats, lam: float) -> None:
    """From each leaf's G and H, give every node its weight and every split its gain."""
    for at in range(len(nodes) - 1, -1, -1):
        left = nodes[at].left
        if left:
            gl, hl = sums[left, 0], sums[left, 1]
            sums[at, 0], sums[at, 1] = gl + sums[left + 1, 0], hl + sums[left + 1, 1]
            gain = split_gain(gl, hl, sums[at, 0], sums[at, 1], lam, 0.0)
            nodes[at].gain = gain if 0 < gain < np.inf else 0.0
        nodes[at].weight = sums[at, 1]
