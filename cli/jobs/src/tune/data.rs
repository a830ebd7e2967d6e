//! Which of a program's data are constants. In an AVR's file they look like any other variables.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};

use avrhash_kernels::tune::Datum;
use avrhash_profiler::Declarations;
use avrhash_sim_core::{
    Binding, CallEvent, Calls, Machine, MemoryKind, Observer, Program, Space, Touched, Way,
};

/// Marks what is stored once the start-up code has set the variables.
pub struct Stores {
    /// Where that ends, until it has.
    main: Option<u32>,
    touched: Option<Touched>,
}

impl Stores {
    /// With `calls_hash`, the start-up code is not watched at all.
    pub fn new(program: &Program, calls_hash: bool) -> Self {
        let main = program.symbols().find("main").map(|it| it.address);
        Self {
            main: main.filter(|_| !calls_hash),
            touched: (calls_hash || main.is_some()).then(|| Touched::new(program.device())),
        }
    }
}

impl Observer for Stores {
    fn calls(&mut self) -> Calls {
        Calls::Of(self.main.into_iter().collect())
    }

    fn call(&mut self, _: &Machine, event: &CallEvent) -> ControlFlow<()> {
        self.main = self.main.filter(|&main| main != event.entry);
        ControlFlow::Continue(())
    }

    fn touched(&mut self) -> Option<&mut Touched> {
        self.touched.as_mut().filter(|_| self.main.is_none())
    }
}

/// How sure it is that a datum never changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constancy {
    /// It lies in flash, or is declared `const`.
    Declared,
    /// Nothing in this file writes it, and no other file can.
    Private,
    /// Nothing in this file writes it, and the file does not say whether it is `const`.
    Unwritten,
    Variable,
}

/// Each datum with its first content, after `machine` has run.
pub fn survey(
    machine: &Machine,
    stores: &Stores,
    declarations: &Declarations,
    entry: u32,
) -> Vec<(Datum, Constancy)> {
    let (program, device) = (machine.program(), machine.program().device());
    let written = written(machine, stores, entry);
    let mut all = Vec::new();
    for section in program.image().sections() {
        let start = device.map.locate(section.range.start);
        // Where an AVR's data space shows flash, the linker gives constants their address there.
        let is_shown = start.space == Space::Program && section.name.starts_with(".rodata");
        if start.space != Space::Data && !is_shown {
            continue;
        }
        // FRAM holds variables too.
        let is_flash = device.map.kind_at(section.range.start) == Some(MemoryKind::Flash);
        let is_for_constants = section.name.starts_with(".rodata") && device.data_origin == 0;
        let bytes = program
            .image()
            .section_data(&section.name)
            .filter(|_| section.initialised);
        for (range, symbol) in parts(program, &section.range) {
            let offsets = (range.start - section.range.start) as usize
                ..(range.end - section.range.start) as usize;
            let content = bytes.and_then(|it| it.get(offsets)).map(Vec::from);
            let pointers = device.pointer(range.start)..device.pointer(range.end);
            let is_global = symbol.is_some_and(|name| {
                let symbol = program
                    .symbols()
                    .find(name)
                    .filter(|it| it.address == range.start);
                symbol.is_some_and(|it| it.binding != Binding::Local)
                    && super::symbol::is_plain(name)
            });
            let declared =
                symbol.and_then(|it| declarations.is_constant(it.split('.').next()?, range.start));
            let is_unwritten = written.range(pointers.clone()).next().is_none()
                && machine.read(range.clone()) == content;
            let constancy = match declared {
                _ if content.is_none() => Constancy::Variable,
                _ if is_flash || is_shown || is_for_constants && is_unwritten => {
                    Constancy::Declared
                }
                Some(true) if machine.read(range) == content => Constancy::Declared,
                _ if is_unwritten && !is_global => Constancy::Private,
                None if is_unwritten => Constancy::Unwritten,
                _ => Constancy::Variable,
            };
            let name = symbol.map_or_else(
                || format!("{} at {:#06x}", section.name, pointers.start),
                String::from,
            );
            all.push((
                Datum {
                    name,
                    range: pointers,
                    content,
                    is_global,
                },
                constancy,
            ));
        }
    }
    all.sort_by_key(|it| it.0.range.start);
    all
}

/// The objects of a section, and what lies between them.
fn parts<'a>(program: &'a Program, section: &Range<u32>) -> Vec<(Range<u32>, Option<&'a str>)> {
    let (mut parts, mut next) = (Vec::new(), section.start);
    for object in program.symbols().objects() {
        if (next..section.end).contains(&object.range.start) {
            let range = object.range.start..object.range.end.min(section.end);
            parts.push((next..range.start, None));
            next = range.end;
            parts.push((range, Some(&*object.name)));
        }
    }
    parts.push((next..section.end, None));
    parts.retain(|it| !it.0.is_empty());
    parts
}

/// The data addresses that the run stored to, or that any code but the function's own can.
fn written(machine: &Machine, stores: &Stores, entry: u32) -> BTreeSet<u32> {
    let program = machine.program();
    let functions = program.symbols().functions().iter();
    let is_start_up = |name: &str| name.starts_with("__") && !name.starts_with("__vector_");
    let code: Vec<_> = functions
        .filter(|it| !is_start_up(&it.name))
        .map(|it| it.range.clone())
        .collect();
    let entries: Vec<_> = code.iter().map(|it| it.start).collect();
    let (all, own) = (
        machine.references(&entries, &code),
        machine.references(&[entry], &[]),
    );
    // A loop's first store shows where it goes. For its later ones, only a lower bound is known.
    let exact = all.iter().filter(|it| it.way == Way::Exact);
    let shown: BTreeSet<_> = exact.map(|it| it.stored_by).collect();
    let possible = all.difference(&own).filter(|it| {
        it.stored_by.is_some() && (it.way == Way::Exact || !shown.contains(&it.stored_by))
    });
    let possible = possible.map(|it| it.address.offset);
    let stored = stores.touched.iter().flat_map(Touched::stored);
    possible
        .chain(stored.map(|it| program.device().pointer(it)))
        .collect()
}
