//! Tables that take RAM although they are only read.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use avrhash_sim_core::{Machine, MemoryKind};

use super::{Saving, Search};
use crate::AdviceKind;
use crate::data::as_linked;
use crate::names::demangle;

/// Anything smaller is more likely a setting than a table.
const SMALLEST: u32 = 8;

pub fn find(search: &mut Search) {
    let (machine, samples) = (search.survey.machine, search.survey.samples);
    let (program, device) = (machine.program(), machine.program().device());
    let stored = samples.touched.stored().map(|it| as_linked(program, it));
    let stored: BTreeSet<u32> = stored.collect();
    let code = search.code;
    let calls_main = |&block: &usize| code.main.is_some() && code.direct_callee(block) == code.main;
    let start_up = (0..code.blocks.len()).filter(calls_main);
    let start_up: BTreeSet<usize> = start_up.map(|block| code.blocks[block].unit).collect();
    for table in program.symbols().objects() {
        let (range, bytes) = (&table.range, table.range.len() as u32);
        let pointers =
            (device.pointer(range.start) as i32, 0)..(device.pointer(range.end) as i32, 0);
        let storers = || {
            search
                .values
                .stored_near
                .range(pointers)
                .map(|&(_, unit)| unit)
        };
        let is_constant = bytes >= SMALLEST
            && device.map.kind_at(range.start) == Some(MemoryKind::Ram)
            && has_first_value(machine, range) == Some(true)
            && stored.range(range.clone()).next().is_none()
            && storers().all(|unit| start_up.contains(&unit));
        if !is_constant {
            continue;
        }
        let readers = range.clone().filter_map(|it| samples.readers.get(&it));
        let readers = readers.filter_map(|&address| search.code.op_at(address));
        let Some(reader) = readers.min_by_key(|&op| (Reverse(search.times(op)), op)) else {
            continue;
        };
        let message = format!(
            "`{}` takes {bytes} bytes of RAM, and this run only read it. If nothing ever writes it, {}.",
            demangle(&table.name),
            search.survey.style.table_in_flash
        );
        let saving = Saving {
            count: search.times(reader),
            cycles: 0,
            bytes: bytes.into(),
        };
        search.advise(AdviceKind::TableInRam, &[reader], saving, message);
    }
}

/// Whether a variable still holds what the file gives it.
fn has_first_value(machine: &Machine, range: &Range<u32>) -> Option<bool> {
    let image = machine.program().image();
    let mut sections = image.sections().iter();
    let section = sections.find(|it| it.initialised && it.range.contains(&range.start))?;
    let offset = (range.start - section.range.start) as usize;
    let first = image
        .section_data(&section.name)?
        .get(offset..offset + range.len())?;
    Some(machine.read(range.clone())? == first)
}
