//! [`LiveMachine`], for Python.

use std::sync::{Arc, Mutex};

use avrhash_jobs::live::{Argument, LiveMachine, State};
use avrhash_jobs::{Error, Verdict};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict, PyString, PyTuple};

use crate::keywords::{Keywords, firmware};
use crate::signals::Signals;
use crate::{json, refuse};

#[pyclass(frozen)]
pub struct Machine {
    live: Mutex<LiveMachine>,
    signals: Arc<Signals>,
}

#[pyclass(frozen)]
pub struct Snapshot(State);

/// As the Python half spells it. A derived conversion would build an exception for each variant
/// that it tries, which takes as long as a short call.
fn argument(given: &Bound<PyAny>) -> PyResult<Argument> {
    Ok(if given.is_instance_of::<PyString>() {
        Argument::Variable(given.extract()?)
    } else if given.is_instance_of::<PyTuple>() {
        let (bytes, value) = given.extract()?;
        Argument::Number(bytes, value)
    } else {
        Argument::Buffer(given.extract()?)
    })
}

/// The arguments of a call, and which of them are to be read back.
fn call(given: &[Bound<PyAny>]) -> PyResult<(Vec<Argument>, Vec<usize>)> {
    let outputs = (0..given.len()).filter(|&at| given[at].is_instance_of::<PyByteArray>());
    let arguments = given.iter().map(argument).collect::<PyResult<_>>()?;
    Ok((arguments, outputs.collect()))
}

impl Machine {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut LiveMachine) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let work = || {
            self.live
                .lock()
                .map_err(refuse)
                .and_then(|mut live| work(&mut live).map_err(refuse))
        };
        self.signals.allow(py, work)?
    }
}

#[pymethods]
impl Machine {
    #[new]
    fn new(py: Python, given: &Bound<PyAny>, keywords: Bound<PyDict>) -> PyResult<Self> {
        let (keywords, signals) = (Keywords(keywords), Arc::<Signals>::default());
        let (firmware, options) = (firmware(given)?, keywords.options(signals.clone())?);
        keywords.finish()?;
        let live = signals.allow(py, || LiveMachine::start(&firmware, &options))?;
        let live = Mutex::new(live.map_err(refuse)?);
        Ok(Self { live, signals })
    }

    /// The reports as one JSON array, and what was left in each buffer that came as a `bytearray`.
    /// It ends at a call that does not pass.
    fn sweep(
        &self,
        py: Python,
        name: &str,
        calls: Vec<Vec<Bound<PyAny>>>,
    ) -> PyResult<(String, Vec<Vec<u8>>)> {
        let calls = calls.into_iter().map(|given| call(&given));
        let calls = calls.collect::<PyResult<Vec<_>>>()?;
        let (reports, buffers) = self.with(py, |live| {
            let function = live.function(name)?;
            let (mut reports, mut buffers) = (Vec::with_capacity(calls.len()), Vec::new());
            for (mut arguments, outputs) in calls {
                let report = live.call(function, &mut arguments)?;
                for at in outputs {
                    if let Argument::Buffer(bytes) = &mut arguments[at] {
                        buffers.push(std::mem::take(bytes));
                    }
                }
                let verdict = report.verdict;
                reports.push(report);
                if verdict != Verdict::Passed {
                    break;
                }
            }
            Ok((reports, buffers))
        })?;
        Ok((json(&reports)?, buffers))
    }

    fn run(&self, py: Python, until: Option<&str>) -> PyResult<String> {
        json(&self.with(py, |live| live.run(until))?)
    }

    fn step(&self, py: Python, count: u64) -> PyResult<String> {
        json(&self.with(py, |live| live.step(count))?)
    }

    fn read(&self, py: Python, place: &str) -> PyResult<Vec<u8>> {
        self.with(py, |live| live.read(place))
    }

    fn write(&self, py: Python, place: &str, bytes: Vec<u8>) -> PyResult<()> {
        self.with(py, |live| live.write(place, &bytes))
    }

    fn registers(&self, py: Python) -> PyResult<Vec<(String, u32)>> {
        self.with(py, |live| Ok(live.registers()))
    }

    fn set_register(&self, py: Python, name: &str, value: u32) -> PyResult<()> {
        self.with(py, |live| live.set_register(name, value))
    }

    /// The cycles, the program counter and the console.
    fn state(&self, py: Python) -> PyResult<(u64, u32, Vec<u8>)> {
        self.with(py, |live| {
            Ok((
                live.cycles(),
                live.machine().pc(),
                live.machine().console().into(),
            ))
        })
    }

    fn snapshot(&self, py: Python) -> PyResult<Snapshot> {
        self.with(py, |live| Ok(Snapshot(live.snapshot())))
    }

    fn restore(&self, py: Python, snapshot: &Snapshot) -> PyResult<()> {
        self.with(py, |live| live.restore(&snapshot.0))
    }
}
