"""Fails unless a sweep of calls has half the speed of the command that makes the same calls.

Run it with an optimised build installed: python tests/python/speed.py
"""

import subprocess
import sys
import timeit

import avrhash_sim

IMAGE, BLOCK, BLOCKS = "sha512.paper@atmega128", 128, 30_000


def command():
    words = ["avrhash-sim", "run", IMAGE, "--length", str(BLOCK * BLOCKS), "--max-cycles", "1e12"]
    subprocess.run(words, capture_output=True, check=True)


def sweep():
    machine = avrhash_sim.Machine(IMAGE)
    machine.call("sha512_init", "hash_context")
    calls = machine.sweep("sha512_update", [("hash_context", bytes(BLOCK), BLOCK)] * BLOCKS)
    assert len(calls) == BLOCKS


# In turns, so that other load falls on both. Garbage is collected as in any script.
turns = [[timeit.timeit(work, "gc.enable()", number=1) for work in (command, sweep)] for _ in range(7)]
by_command, by_sweep = map(min, zip(*turns, strict=True))
print(f"command {by_command:.2f} s, sweep {by_sweep:.2f} s: {by_command / by_sweep:.2f} of the command's speed")
sys.exit(by_command / by_sweep < 0.5)
