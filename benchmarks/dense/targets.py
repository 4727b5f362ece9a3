"""The speed that Relayout aims for on each case, and how the classes fare against it."""

import statistics
from collections.abc import Iterable, Sequence

from benchmarks.dense.case import SIZES
from benchmarks.dense.measure import OURS, PEERS, Result

LEAD_OVER_PEER = 2.0
IN_CACHE_CAP, LARGE_CAP = 0.8, 1.2  # Shares of memcpy.
FLOOR = 0.9  # Of the best peer, on every case.


def best_peer(result: Result) -> str | None:
    timed = [name for name in PEERS if name in result.shares]
    return max(timed, key=result.shares.__getitem__, default=None)


def peer_share(result: Result) -> float:
    return result.shares.get(best_peer(result) or "", 0)


def target(result: Result) -> float:
    peer = peer_share(result)
    if result.case.size == "large":
        return min(LEAD_OVER_PEER * peer, LARGE_CAP)
    return max(peer, min(LEAD_OVER_PEER * peer, IN_CACHE_CAP))


def comparable(result: Result) -> bool:
    return OURS in result.shares and best_peer(result) is not None


def over_peer(result: Result) -> float:
    return result.shares[OURS] / peer_share(result)


def over_target(result: Result) -> float:
    return result.shares[OURS] / target(result)


def below_floor(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if comparable(result) and over_peer(result) < FLOOR]


def mean(values: Iterable[float]) -> float:
    return statistics.geometric_mean(values)


def by_class(results: Sequence[Result]) -> dict[tuple[str, str], list[Result]]:
    """Each class's cases in cache, and its large ones: their targets differ."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        where = f"{SIZES['large'] >> 20} MB" if result.case.size == "large" else "in cache"
        groups.setdefault((result.case.group, where), []).append(result)
    return groups
