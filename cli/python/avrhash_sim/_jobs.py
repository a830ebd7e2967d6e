"""A function for each command."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, Unpack

from . import _native
from ._options import Firmware, Options, Path, plain
from ._report import Record, Report, Table, parse

View = Literal["function", "instruction", "line", "loop", "region", "opcode"]


def _job(name: str, subjects: Iterable[object], options: Mapping[str, object], **own: object) -> Report:
    text, content = _native.job(name, list(subjects), plain({**options, **own}))
    report = Report(parse(text))
    report.content = content
    if report.get("verdict") == "undecided":
        raise _native.Error("\n".join(report.errors))
    return report


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def run(firmware: Firmware, **options: Unpack[Options]) -> Report:
    """Run firmware to its end, or its hash on a message."""
    return _job("run", [firmware], options)


def measure(
    firmware: Firmware, function: str, *, budget: Mapping[str, int] | None = None, **options: Unpack[Options]
) -> Report:
    """The cycles, stack, flash and RAM of one function. `budget` limits those, as in `{"cycles": 60000}`."""
    return _job("measure", [firmware], options, function=function, budget=dict(budget or {}))


def profile(
    firmware: Firmware, function: str | None = None, *, by: View = "function", **options: Unpack[Options]
) -> Report:
    """Where the cycles go, in `rows`. The report can be saved, or given to `diff`."""
    return _job("profile", [firmware], options, function=function, by=by)


def advise(firmware: Firmware, function: str | None = None, **options: Unpack[Options]) -> Report:
    """What to change, in `advice`, by the cycles or bytes that it would save. `functions` splits cycles by work."""
    return _job("advise", [firmware], options, function=function)


def tune(
    firmware: Firmware,
    function: str,
    *,
    max_flash: int | None = None,
    returns: int | None = None,
    effort: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """Faster assembly for a function, which `save` writes. `before` and `after` give the figures."""
    return _job("tune", [firmware], options, function=function, max_flash=max_flash, returns=returns, effort=effort)


def flame(
    firmware: Firmware,
    function: str | None = None,
    *,
    format: Literal["svg", "folded", "speedscope", "callgrind", "firefox"] = "svg",
    **options: Unpack[Options],
) -> Report:
    """A flamegraph, which a notebook shows and `save` writes."""
    return _job("flame", [firmware], options, function=function, format=format)


def explore(
    firmware: Firmware,
    function: str | None = None,
    *,
    call: int | None = None,
    max_bytes: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """A page that replays one call, which a notebook shows and `save` writes."""
    return _job("explore", [firmware], options, function=function, call=call, max_bytes=max_bytes)


def diff(
    old: Firmware | Report,
    new: Firmware | Report,
    function: str | None = None,
    *,
    by: Literal["function", "line", "loop", "region", "opcode"] = "function",
    max_increase: int | str | None = None,
    **options: Unpack[Options],
) -> Report:
    """The change between two runs, saved profiles or reports of `profile`. The limit is cycles, or such as "1%".

    A notebook shows the differential flamegraph, and `save` writes it.
    """
    sides = [side.content if isinstance(side, Report) else side for side in (old, new)]
    if None in sides:
        raise _native.Error("only the profile of a run that passed can be compared")
    if isinstance(max_increase, str) and max_increase.endswith("%"):
        millionths = round(float(max_increase[:-1]) * 1e4)
        return _job("diff", sides, options, function=function, by=by, max_increase_millionths=millionths)
    return _job("diff", sides, options, function=function, by=by, max_increase=max_increase)


def verify(
    firmware: Firmware,
    *,
    vectors: Path | None = None,
    seed: int = 0,
    random: int | None = None,
    cuts: Sequence[int] = (),
    squeeze_cuts: Sequence[int] = (),
    **options: Unpack[Options],
) -> Report:
    """Compare a hash, an XOF, a MAC or a cipher with the host's, or with a file of known answers."""
    return _job(
        "verify", [firmware], options, vectors=vectors, seed=seed, random=random, cuts=cuts, squeeze_cuts=squeeze_cuts
    )


def audit(
    firmware: Firmware,
    *,
    secret: str | Iterable[str] = (),
    public: str | Iterable[str] = (),
    excuse: str | Iterable[str] = (),
    deny: str | Iterable[str] = (),
    from_reset: bool = False,
    **options: Unpack[Options],
) -> Report:
    """Find timing leaks, broken calling conventions and memory errors, in `findings`."""
    lists = {"secret": secret, "public": public, "excuse": excuse, "deny": deny}
    return _job("audit", [firmware], options, from_reset=from_reset, **{key: _names(lists[key]) for key in lists})


def bench(
    *filters: Path,
    lengths: Iterable[int] = (),
    names: Mapping[str, str] | None = None,
    page: bool = False,
    **options: Unpack[Options],
) -> Table:
    """A row of figures for each file, and each built-in image that a filter is part of the name of.

    `names` renames rows. With `page`, a notebook shows the charts, and `save` writes them.
    """
    return Table(_job("bench", filters, options, lengths=list(lengths), names=dict(names or {}), page=page))


def build(*sources: Path, **options: Unpack[Options]) -> Report:
    """Compile and link for `mcu`. The report's `content` is the ELF file, which every job takes."""
    return _job("build", sources, options)


def explain(instruction: str, *, mcu: str | None = None) -> Report:
    """What an instruction does, and what it costs on each core."""
    return _job("explain", [instruction], {}, mcu=mcu)


def _list(name: str) -> list[Record]:
    return list(parse(_native.job(name, [], {})[0]))


def images() -> list[Record]:
    """The built-in images."""
    return _list("images")


def algorithms() -> list[Record]:
    """The algorithms that have a host reference."""
    return _list("algorithms")


def devices() -> list[Record]:
    """The chips."""
    return _list("devices")
