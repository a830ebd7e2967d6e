"""A chip that stays running between questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Unpack

from . import _native
from ._options import Firmware, Options, plain
from ._report import Report, parse, parse_reports


class Number(NamedTuple):
    """An integer argument of a stated width."""

    bytes: int
    value: int


def _number(width: int, value: int) -> Number:
    if not -(1 << 8 * width - 1) <= value < 1 << 8 * width:
        raise _native.Error(f"{value} does not fit {8 * width} bits; u32() and u64() pass wider integers")
    return Number(width, value % (1 << 8 * width))


def u8(value: int) -> Number:
    """An argument of 8 bits. A plain `int` has 16, as on these chips."""
    return _number(1, value)


def u32(value: int) -> Number:
    """An argument of 32 bits."""
    return _number(4, value)


def u64(value: int) -> Number:
    """An argument of 64 bits."""
    return _number(8, value)


Argument = int | Number | bytes | bytearray | str
"""An integer, a buffer that is passed by pointer, or the name of a variable to point to."""


def _passed(argument: Argument, outputs: list[memoryview]) -> Number | str | bytes | bytearray:
    """As the native half takes it. A buffer that can be written joins `outputs`."""
    if isinstance(argument, (bytes, str, Number)):
        return argument
    if isinstance(argument, int):
        return _number(2, argument)
    view = memoryview(argument)
    if view.readonly:
        return view.tobytes()
    outputs.append(view)
    return bytearray(view)


class Registers(Mapping[str, int]):
    """A machine's registers by name, to read and to set."""

    def __init__(self, machine: _native.Machine) -> None:
        self._machine = machine

    def __getitem__(self, name: str) -> int:
        return {known.lower(): value for known, value in self._machine.registers()}[name.lower()]

    def __setitem__(self, name: str, value: int) -> None:
        self._machine.set_register(name, value)

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._machine.registers())

    def __len__(self) -> int:
        return len(self._machine.registers())

    def __repr__(self) -> str:
        return repr(dict(self))


class Machine:
    """Firmware that has run its start-up code, and has stopped at `main`."""

    def __init__(self, firmware: Firmware, **options: Unpack[Options]) -> None:
        self._machine = _native.Machine(firmware, plain(options))
        self.registers = Registers(self._machine)

    def call(self, function: str, *arguments: Argument) -> Report:
        """Call a function as C would. A `bytearray` gets what the function left in it.

        The report has `cycles`, `stack_bytes` and `value`, which is the `int` that it returned.
        """
        return self.sweep(function, [arguments])[0]

    def sweep(self, function: str, calls: Iterable[Sequence[Argument]]) -> list[Report]:
        """Make a call with each list of arguments, without the GIL. It ends early at one that is not `ok`.

        All buffers are read before the first call, so one cannot carry a result to the next.
        """
        outputs: list[memoryview] = []
        text, results = self._machine.sweep(function, [[_passed(one, outputs) for one in call] for call in calls])
        for view, result in zip(outputs, results, strict=False):
            if result:
                view.cast("B")[:] = result
        return parse_reports(text)

    def run(self, until: str | None = None) -> Report:
        """Run on, to the end or to a function, label or address."""
        return Report(parse(self._machine.run(until)))

    def step(self, count: int = 1) -> Report:
        """Run so many instructions. Entering an interrupt handler, and a stretch of sleep, count as one."""
        return Report(parse(self._machine.step(count)))

    def read(self, place: str | int, length: int | None = None) -> bytes:
        """The bytes of a variable, such as "state" or "state+8", or at an address in RAM."""
        name = place if isinstance(place, str) else f"{place:#x}"
        return self._machine.read(name if length is None else f"{name}:{length}")

    def write(self, place: str | int, data: bytes | bytearray) -> None:
        """Write to such a place."""
        self._machine.write(place if isinstance(place, str) else f"{place:#x}", memoryview(data).tobytes())

    @property
    def cycles(self) -> int:
        """Those since reset."""
        return self._machine.state()[0]

    @property
    def pc(self) -> int:
        """The byte address of the next instruction."""
        return self._machine.state()[1]

    @property
    def console(self) -> bytes:
        """The first MiB that the firmware has printed."""
        return self._machine.state()[2]

    def snapshot(self) -> _native.Snapshot:
        """The machine as it is now, for `restore`."""
        return self._machine.snapshot()

    def restore(self, snapshot: _native.Snapshot) -> None:
        """Go back, or forwards, to one of this machine's snapshots."""
        self._machine.restore(snapshot)
