"""The module's reports are the command's."""

import json
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import avrhash_sim
import nbclient
import nbformat
import pandas
import pytest

ROOT = Path(__file__).parents[2]
PAPER = "sha512.paper@atmega128"


def fixture(name):
    return ROOT / f"tests/fixtures/elf/{name}.elf"


def command(*words):
    return json.loads(subprocess.run(["avrhash-sim", *words, "--json"], capture_output=True, check=True).stdout)


@pytest.mark.parametrize(
    ("job", "keywords", "flags"),
    [
        ("run", {"text": "abc", "clock": 16e6}, "--text abc --clock 16MHz"),
        ("measure", {"function": "sha512_compress", "budget": {"stack": 200}}, "-f sha512_compress --budget stack=200"),
        ("profile", {"by": "region", "hex": "00ff"}, "--by region --hex 00ff"),
        ("advise", {"function": "sha512_compress", "length": 3}, "-f sha512_compress --length 3"),
        ("verify", {"length": 9, "cuts": [4]}, "--length 9 --cuts 4"),
        ("audit", {"length": 3}, "--length 3"),
        ("bench", {"lengths": [8, 64]}, "--lengths 8,64"),
    ],
)
def test_a_report_is_the_commands_json(job, keywords, flags):
    report = getattr(avrhash_sim, job)(PAPER, **keywords)
    assert report.ok
    assert report.to_dict() == command(job, PAPER, *flags.split())


def test_tuned_assembly_is_the_reports_content():
    report = avrhash_sim.tune("sha512.portable@atmega128", "sha512_compress", effort=0)
    assert report.proved
    assert report.after.cycles < report.before.cycles
    assert b".global sha512_compress" in report.content


def test_a_failed_check_is_a_report_and_no_verdict_is_an_error():
    report = avrhash_sim.measure(PAPER, "sha512_compress", budget={"cycles": 1})
    assert not report and report.verdict == "failed" and "over budget" in report.errors[0]
    with pytest.raises(avrhash_sim.Error, match="sha512.paper"):
        avrhash_sim.run("sha512.papre@atmega128")
    with pytest.raises(avrhash_sim.Error, match="cannot be checked"):
        avrhash_sim.measure(PAPER, "main", budget={"cycles": 10**9}, until="sha512_compress")
    with pytest.raises(TypeError, match="lenght"):
        avrhash_sim.run(PAPER, lenght=3)
    with pytest.raises(TypeError, match="length"):
        avrhash_sim.run(PAPER, length="many")


def test_tables_drop_into_pandas():
    profile = avrhash_sim.profile(PAPER)
    assert pandas.DataFrame(profile.rows).cycles.sum() == profile.total_cycles
    assert list(pandas.DataFrame(avrhash_sim.bench("sha256.fast@atmega128", lengths=[8])).name) == [
        "sha256.fast@atmega128"
    ]
    assert "atmega328p" in set(pandas.DataFrame(avrhash_sim.devices()).name)


def test_a_profile_can_be_compared_later(tmp_path):
    before = avrhash_sim.profile("sha512.fast@atmega128", length=8)
    before.save(tmp_path / "before.json")
    for old in (before, tmp_path / "before.json"):
        assert not avrhash_sim.diff(old, PAPER, length=8, max_increase="1%").ok
    with pytest.raises(avrhash_sim.Error, match="source or header"):
        before.save(tmp_path / "hash.c")


def test_names_stay_text_in_a_notebook(tmp_path):
    path = tmp_path / '<b>"x.elf'
    path.write_bytes(fixture("avr_exit_0").read_bytes())
    assert "<b>" not in avrhash_sim.run(path)._repr_html_()
    picture = avrhash_sim.flame(path)._repr_html_()
    assert "&lt;svg" in picture and "<b>" not in picture


def test_keys_are_bytes():
    report = avrhash_sim.run(
        fixture("hmac_avr").read_bytes(), entry="hmac", key=b"Jefe", text="what do ya want for nothing?"
    )
    assert report.digest.value.startswith("5bdcc146bf60754e")


@pytest.mark.parametrize("work", ["run(path, max_cycles=1e15)", "Machine(path, max_cycles=1e15).run()"])
def test_ctrl_c_stops_work_that_has_released_the_gil(work):
    # The timer's thread can only print if the work has let go of the GIL.
    script = f"""
import sys, threading, avrhash_sim
path = sys.argv[1]
threading.Timer(0.5, print, ["working"], {{"flush": True}}).start()
try:
    avrhash_sim.{work}
except KeyboardInterrupt:
    sys.exit(7)
"""
    with subprocess.Popen([sys.executable, "-c", script, fixture("avr_endless")], stdout=subprocess.PIPE) as child:
        deadline = threading.Timer(60, child.kill)
        deadline.start()
        assert child.stdout.readline() == b"working\n"
        child.send_signal(signal.SIGINT)
        assert child.wait() == 7
        deadline.cancel()


def test_the_manuals_examples_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True)


def test_the_notebook_runs():
    notebook = nbformat.read(ROOT / "docs/notebooks/sha512.ipynb", as_version=4)
    nbclient.NotebookClient(notebook).execute()
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})]
    assert "image/png" in shown and shown.count("text/html") >= 3
