"""Classical seasonal decomposition, with indices that favour recent cycles and shrink when noisy."""

import numpy as np

from treetrial.arrays import Floats
from treetrial.compiling import helper

DECAYS = 1.0, 0.8, 0.6, 0.3  # what a cycle counts for, beside the one after it
LEAST_INDEX = 0.01


@helper
def remove_season(
    values: Floats, trust: Floats, additive: bool, indices: Floats, trend: Floats, sums: Floats
) -> float:
    """Fill `indices`, a cycle of them from the first value on, and adjust `values` by them.

    `trust` is 0 for a missing value. Returns the share of the pattern that is no noise.
    """
    season, neutral = len(indices), 0.0 if additive else 1.0
    indices[:] = neutral
    if len(values) < season:
        return 0.0
    _centred_means(values, trust, season, trend)
    indices[:] = 0.0
    total, decay, usual = 0.0, 0.0, 0.0
    for each in DECAYS:
        loss = _sum_by_phase(values, trust, trend, additive, each, season, sums) + 1e-300
        usual = usual or loss
        # Each decay counts by its likelihood, tempered because errors in one cycle go together.
        weight = np.exp(min(np.sqrt(len(values) - season) * np.log(usual / loss), 300.0))
        total, decay = total + weight, decay + weight * each
        for phase in range(season):
            indices[phase] += (
                weight * sums[0, phase] / sums[1, phase] if sums[1, phase] > 0 else 0.0
            )
    for phase in range(season):
        indices[phase] /= total
    strength = _strength(values, trust, trend, additive, indices, decay / total)
    for phase in range(season):
        index = max(neutral + strength * indices[phase], -np.inf if additive else LEAST_INDEX)
        indices[phase] = index
        for at in range(phase, len(values), season):
            values[at] = values[at] - index if additive else values[at] / index
            # Dividing by a small index magnifies the noise.
            trust[at] *= 1.0 if additive else min(1.0, index)
    return strength


@helper
def _centred_means(values: Floats, trust: Floats, season: int, trend: Floats) -> None:
    """Over a whole cycle. At each end, where there is none, the line goes on at half its slope."""
    half, count, total, weight, mean = season // 2, len(values), 0.0, 0.0, 0.0
    for at in range(count):
        total, weight = total + trust[at] * values[at], weight + trust[at]
        if at >= season:
            total -= trust[at - season] * values[at - season]
            weight -= trust[at - season]
        if at >= season - 1:
            trend[at - half] = mean = total / weight if weight > 1e-6 else mean
    first, last = season - 1 - half, count - 1 - half
    span = min(season, last - first)
    before = (trend[first + span] - trend[first]) / (season + span)
    after = (trend[last] - trend[last - span]) / (season + span)
    for at in range(first):
        trend[at] = trend[first] - before * (first - at)
    for at in range(last + 1, count):
        trend[at] = trend[last] + after * (at - last)


@helper
def _sum_by_phase(
    values: Floats,
    trust: Floats,
    trend: Floats,
    additive: bool,
    decay: float,
    season: int,
    sums: Floats,
) -> float:
    """Each phase's departures from the trend, and what to divide them by.

    Returns how badly the earlier cycles foretold each later one.
    """
    departures, bases, loss = sums[0, :season], sums[1, :season], 0.0
    departures[:], bases[:] = 0.0, 0.0
    for start in range(0, len(values), season):
        for phase in range(min(season, len(values) - start)):
            at = np.uint64(start + phase)
            base = trust[at] * (1.0 if additive else max(trend[at], 0.0))
            departure = trust[at] * (values[at] - trend[at])
            if bases[phase] > 0:
                loss += abs(departure - base * departures[phase] / bases[phase])
            departures[phase] = decay * departures[phase] + departure
            bases[phase] = decay * bases[phase] + base
    return loss


@helper
def _strength(
    values: Floats, trust: Floats, trend: Floats, additive: bool, effects: Floats, decay: float
) -> float:
    """James and Stein's factor: one, less the effects' sampling variance over their whole variance."""
    season, pattern, noise, count, squares = len(effects), 0.0, 0.0, 0.0, 0.0
    for start in range(0, len(values), season):
        recency = decay ** ((len(values) - start) / season - 1)
        for phase in range(min(season, len(values) - start)):
            at = np.uint64(start + phase)
            effect, weight = effects[phase] * (1.0 if additive else trend[at]), recency * trust[at]
            pattern += weight * effect**2
            noise += weight * (values[at] - trend[at] - effect) ** 2
            count, squares = count + weight, squares + weight * recency
    if pattern <= 0:
        return 0.0
    effective, pattern = count**2 / squares, pattern / count
    # One cycle cannot show its own noise, so a prior takes half of the pattern for it.
    variance = (noise / count * effective + pattern / 2) / (max(effective - season, 0.0) + 1)
    return max(0.0, 1 - variance / max(effective / season, 1.0) / pattern)
