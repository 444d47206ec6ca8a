"""Fits the default acceptance of multi-token prediction. Usage: SERVING_CSV > predictors/fitted/speculation.yaml

With k drafts, a first rate a and a later rate b, a step yields 1 + a (1 + b + ... + b^(k-1)) tokens. The rates
minimise the squared relative error over configurations, each with the mean of its rows' accept_length.
"""
import csv
import statistics
import sys
from collections import defaultdict

Point = tuple[int, float]  # drafts, and tokens a step


def gain(drafts: int, later: float) -> float:
    return sum(later**power for power in range(drafts))


def errors(points: list[Point], first: float, later: float) -> list[float]:
    return [(1 + first * gain(drafts, later)) / length - 1 for drafts, length in points]


def fit(points: list[Point]) -> tuple[float, float]:
    def best_first(later: float) -> float:
        return (sum(gain(k, later) * (n - 1) / n**2 for k, n in points)
                / sum((gain(k, later) / n)**2 for k, n in points))

    rates = [(best_first(step / 1000), step / 1000) for step in range(1001)]
    return min(rates, key=lambda pair: sum(error**2 for error in errors(points, *pair)))


def main(path: str) -> None:
    lengths = defaultdict(list)
    with open(path, newline="") as table:
        for row in csv.DictReader(table):
            if row["accept_length"]:
                lengths[row["config_id"], int(row["draft_tokens"])].append(float(row["accept_length"]))
    points = [(drafts, statistics.mean(values)) for (_, drafts), values in lengths.items()]
    left_out = [abs(errors([point], *fit(points[:i] + points[i + 1:]))[0]) for i, point in enumerate(points)]
    first, later = fit(points)
    print("# The acceptance of MTP drafts on random prompts, written by validation/fit_acceptance.py.")
    print(f"# {len(points)} configurations. With each left out of the fit, its tokens a step are off by "
          f"{statistics.median(left_out):.1%} (median) and {max(left_out):.1%} at most.")
    print(f"format_version: 1\nacceptance_rate: {first:.3f}\nlater_acceptance_rate: {later:.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
