#!/usr/bin/env python3
"""Print the model of docs/ranks.md: each engine on 8 to 1,024 cards.

A card's own time and the messages were measured on one H200. The network is assumed: give your own.
"""

import argparse
import math
from dataclasses import dataclass

CARDS = (8, 64, 256, 1024)
DENSITY = 0.8442
HALO = 2.5 + 0.3 + 0.9 * 2.5  # The cutoff, the skin and the margin.

# From `one_rank gpu 8`: particles on a card, and microseconds a step as a rank and alone.
SMALL_MELT, LARGE_MELT = (256_000, 227.6, 71.5), (1_000_188, 548.1, 240.7)
COLLECTIVES_IN_A_STEP = 1.45

# A Plummer sphere of 2^20 stars, over 1/1024 of a time unit.
STARS_ALONE, STARS_ON_EIGHT = 1.722, 0.251  # Seconds of one card's work.
POOLED_BLOCKS, POOLED_BYTES = 64, 88e6

ENSEMBLE_ORDER = 20e3  # Microseconds between two reports of a rank.
ENSEMBLE_ON_SIXTEEN = 0.95


@dataclass(frozen=True)
class Network:
    """In microseconds."""

    latency: float
    bytes_per_microsecond: float

    def messages(self, count: float, size: float) -> float:
        return count * self.latency + size / self.bytes_per_microsecond

    def collective(self, cards: int) -> float:
        return self.latency * math.log2(cards)


def ghosts(particles: float) -> float:
    edge = math.pow(particles / DENSITY, 1 / 3)
    return particles * ((1 + 2 * HALO / edge) ** 3 - 1)


def melt(particles: float, cards: int, network: Network) -> float:
    """A lone card's time over a rank's. Both are lines through the two measured sizes."""
    (few, few_shared, few_alone), (many, many_shared, many_alone) = SMALL_MELT, LARGE_MELT
    held, few_held, many_held = (count + ghosts(count) for count in (particles, few, many))
    shared = few_shared + (many_shared - few_shared) * (held - few_held) / (many_held - few_held)
    alone = few_alone + (many_alone - few_alone) * (particles - few) / (many - few)
    exchange = network.messages(min(cards - 1, 26), 12 * ghosts(particles))
    return alone / (shared + exchange + COLLECTIVES_IN_A_STEP * network.collective(cards))


def stars(cards: int, network: Network) -> float:
    unshared = STARS_ON_EIGHT - STARS_ALONE / 8
    partners = min(cards - 1, 15) * math.ceil(math.log2(cards) / 4)
    exchange = 1e-6 * network.messages(POOLED_BLOCKS * partners, POOLED_BYTES)
    return STARS_ALONE / (STARS_ALONE + cards * (unshared + exchange))


def ensemble(cards: int, network: Network) -> float:
    """The leader takes each rank's report in turn."""
    talk = network.collective(cards) + network.messages(2 * cards, 112 * cards)
    return ENSEMBLE_ON_SIXTEEN * ENSEMBLE_ORDER / (ENSEMBLE_ORDER + talk)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--latency", type=float, default=2.0, help="of a message, in microseconds")
    parser.add_argument("--bandwidth", type=float, default=25.0, help="of a card, in GB/s")
    given = parser.parse_args()
    network = Network(given.latency, 1e3 * given.bandwidth)

    rows = {
        f"Melt, {size:,} particles a card": [melt(size, cards, network) for cards in CARDS]
        for size in (256_000, 1_000_000, 16_000_000)
    }
    rows["1,048,576 stars in all"] = [stars(cards, network) for cards in CARDS]
    rows["An ensemble that fills each card"] = [ensemble(cards, network) for cards in CARDS]
    print("| Modelled efficiency |", " | ".join(f"{cards:,} cards" for cards in CARDS), "|")
    print("| --- " * (1 + len(CARDS)) + "|")
    for name, efficiencies in rows.items():
        print(f"| {name} |", " | ".join(f"{each:.0%}" for each in efficiencies), "|")


if __name__ == "__main__":
    main()
