"""The estimators. Tests compare each with statsmodels, which is too heavy to serve with."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, erfc, sqrt
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

ERROR_RATE = 0.05
POWER = 0.8
normal_quantile = NormalDist().inv_cdf
Z = normal_quantile(1 - ERROR_RATE / 2)


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def wilson(successes: float, trials: float) -> Interval:
    rate, weight = successes / trials, Z**2 / trials
    centre = (rate + weight / 2) / (1 + weight)
    reach = sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Interval(rate, max(centre - reach, 0), min(centre + reach, 1))


def clustered_share(clusters: Sequence[tuple[int, int]]) -> Interval:
    """From each user's (successes, trials): Wilson's interval at the effective sample size."""
    successes, trials = np.array(clusters, dtype=float).T
    total = float(trials.sum())
    rate = float(successes.sum()) / total
    variance = float(((successes - rate * trials) ** 2).sum()) / total**2
    variance *= len(clusters) / (len(clusters) - 1)
    # Where all agree, nothing shows how alike one user's trials are: assume entirely.
    effective = min(rate * (1 - rate) / variance, total) if variance > 1e-15 else len(clusters)
    return wilson(rate * effective, effective)


def t_quantile(probability: float, freedom: float) -> float:
    """By the Cornish-Fisher expansion, which is ample from 10 degrees of freedom."""
    z = normal_quantile(probability)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


@dataclass(frozen=True)
class Moments:
    """Of one value from 0 to 1 for each user."""

    size: int
    mean: float
    variance: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        mean = float(np.mean(values)) if values else 0.0
        return cls(len(values), mean, float(np.var(values, ddof=1)) if len(values) > 1 else 0.0)

    def padded(self) -> "Moments":
        """With one more user at 0 and one at 1, so that a rare outcome never looks certain."""
        size = self.size + 2
        mean = (self.size * self.mean + 1) / size
        squares = (self.size - 1) * self.variance + self.size * self.mean**2 + 1
        return Moments(size, mean, (squares - size * mean**2) / (size - 1))


def difference(first: Moments, second: Moments, error_rate: float) -> Interval:
    """Welch's interval for first minus second, with Agresti and Caffo's padding."""
    a, b = first.padded(), second.padded()
    of_a, of_b = a.variance / a.size, b.variance / b.size
    freedom = (of_a + of_b) ** 2 / (of_a**2 / (a.size - 1) + of_b**2 / (b.size - 1))
    reach = t_quantile(1 - error_rate / 2, freedom) * sqrt(of_a + of_b)
    return Interval(first.mean - second.mean, a.mean - b.mean - reach, a.mean - b.mean + reach)


def users_needed(variance: float, margin: float, share: float, error_rate: float) -> int:
    """In both arms together, to detect a true difference of `margin` with the usual power."""
    reach = normal_quantile(1 - error_rate / 2) + normal_quantile(POWER)
    return ceil(reach**2 * variance / (share * (1 - share)) / margin**2)


def split_p_value(withheld: int, total: int, share: float) -> float:
    """How often chance alone would split users at least this far from the plan."""
    return erfc(abs(withheld - total * share) / sqrt(2 * total * share * (1 - share)))


@dataclass(frozen=True)
class Curve:
    """A logistic regression of "was right" on the log-odds of the confidence."""

    weights: NDArray[np.float64]
    covariance: NDArray[np.float64]

    @classmethod
    def fit(cls, bands: Sequence[tuple[float, float, float]]) -> Self:
        """From (confidence, right, judged) at two or more confidences, by Newton's method."""
        confidence, right, judged = np.array(bands, dtype=float).T
        # Half a verdict each way, spread over the bands, keeps a flawless record finite.
        right, judged = right + 0.5 / len(bands), judged + 1 / len(bands)
        design, weights = design_of(confidence), np.zeros(2)
        for _ in range(100):
            chance = logistic(design @ weights)
            covariance = np.linalg.inv(design.T * (judged * chance * (1 - chance)) @ design)
            step = covariance @ design.T @ (right - judged * chance)
            weights += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-9:
                break
        return cls(weights, covariance)

    def at(self, confidence: float) -> Interval:
        (row,) = design_of(np.array([confidence]))
        centre, reach = row @ self.weights, Z * sqrt(row @ self.covariance @ row)
        return Interval(*logistic(np.array([centre, centre - reach, centre + reach])).tolist())


def design_of(confidence: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.column_stack([np.ones(len(confidence)), np.log(confidence / (1 - confidence))])


def logistic(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
