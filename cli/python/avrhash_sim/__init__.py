"""An exact simulator and profiler for hash firmware on AVR and MSP430.

Each job returns the report of the command of its name. A failed check is a report whose `ok` is false. Where the
command has no verdict, the job raises `Error`.

>>> run("sha512.paper@atmega128", text="abc").digest.ok
True
"""

from ._jobs import (
    advise,
    algorithms,
    audit,
    bench,
    build,
    devices,
    diff,
    explain,
    explore,
    flame,
    images,
    measure,
    profile,
    run,
    tune,
    verify,
)
from ._machine import Machine, u8, u32, u64
from ._native import Error, Snapshot
from ._options import Options
from ._report import Record, Report, Table

__all__ = [
    "Error",
    "Machine",
    "Options",
    "Record",
    "Report",
    "Snapshot",
    "Table",
    "advise",
    "algorithms",
    "audit",
    "bench",
    "build",
    "devices",
    "diff",
    "explain",
    "explore",
    "flame",
    "images",
    "measure",
    "profile",
    "run",
    "tune",
    "u8",
    "u32",
    "u64",
    "verify",
]
