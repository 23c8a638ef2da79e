"""Holds ptxsim's counters to their limits, on half points of 128 coordinates in the k-means and kNN benchmarks."""

from __future__ import annotations

import re
import sys

from counters import count, report

DIM = 128
CENTROIDS = 128
QUERIES = 128
MOST_ASSIGNMENT_BYTES = 9  # for each point: a label, a place in the list of doubts, and the counts
MEMBER_BYTES = 8  # for each point: the update's list of members, which shares the launch of the doubts
MOST_FMA_SHARE = 0.05  # of the products' operations: scores, radii and direct distances
LEAST_LOADED_SHARE = 0.7  # of the sectors that are read; a thread measures its own point in 16-byte loads
MOST_BANK_FACTOR = 1.1
MOST_LIST_GROWTH = 2  # of kNN's writes, for four times the points
MOST_ORDER_COST = 2  # the instructions and writes for rising input, over those for the same values shuffled


def check_assignment(program: str, points: int) -> bool:
    is_counted = re.compile(r"assign_(tiles|doubtful)|hopper_assign").search
    totals = count(program, "kmeans half d128", points, is_counted, SMS=4)
    passes = totals["launches"] // 2  # one more launch may measure the team's memory
    written = (totals["store_bytes"] + totals["atomic_bytes"]) / (passes * points) - MEMBER_BYTES
    fma_share = totals["fma_flops"] / totals["tensor_flops"]
    limits = {
        "writes": 0 < written <= MOST_ASSIGNMENT_BYTES,
        "products": totals["tensor_flops"] == passes * 2 * points * CENTROIDS * DIM,
        "FMA": fma_share <= MOST_FMA_SHARE,
        "banks": totals["shared_wavefronts"] <= MOST_BANK_FACTOR * totals["shared_ideal"],
        "local": totals["local_accesses"] == 0,
    }
    return report(f"assignment of {points}", f"{written:.2f} bytes a point, FMA share {fma_share:.3f}", limits)


def check_knn(program: str, points: int) -> bool:
    is_counted = re.compile("knn_tiles").search
    few, many = (count(program, "knn half d128", n, is_counted, SMS=1) for n in (points, 4 * points))
    growth = many["store_bytes"] / few["store_bytes"]
    limits = {
        "writes": growth <= MOST_LIST_GROWTH,
        "loads": many["load_bytes"] >= LEAST_LOADED_SHARE * 32 * many["load_sectors"],
        "products": many["tensor_flops"] == 2 * 4 * points * QUERIES * DIM,
        "local": many["local_accesses"] == 0,
    }
    return report(f"knn of {points}", f"{growth:.2f} times the writes for 4 times the points", limits)


def check_order(program: str, operation: str, kernel: str, size: int) -> bool:
    is_counted = re.compile(kernel).search
    rising, shuffled = (count(program, f"{operation} {of}", size, is_counted, SMS=1) for of in ("rising", "shuffled"))
    work, writes = (rising[name] / shuffled[name] for name in ("warp_instructions", "store_bytes"))
    limits = {"instructions": work <= MOST_ORDER_COST, "writes": writes <= MOST_ORDER_COST}
    return report(f"{operation} of rising input", f"{work:.2f} times the instructions, {writes:.2f} the writes", limits)


def main() -> int:
    results = [
        check_assignment(sys.argv[1], 2048),
        check_assignment(sys.argv[1], 8192),
        check_knn(sys.argv[2], 4096),
        check_order(sys.argv[2], "knn", "knn_tiles", 8192),
        check_order(sys.argv[2], "top_k", "top_k_kernel", 100000),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
