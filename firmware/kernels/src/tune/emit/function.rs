//! Joins a plan's blocks into one function.

use super::frame::Frame;
use super::pointers::{Pass, Y};
use super::{Code, Costs, Line};
use crate::compiler::Target;
use crate::compiler::target::{Registers, members};
use crate::tune::allocate::Allocation;
use crate::tune::location::{Base, Location};
use crate::tune::lower::Tasks;
use crate::tune::structure::{Item, Origin, Plan};

const FRAME_POINTER: Registers = 3 << 28;
/// What it takes to move the stack pointer down and up again.
const FRAME_COSTS: Costs = Costs {
    cycles: 16,
    bytes: 32,
};
const RETURN_COSTS: Costs = Costs {
    cycles: 5,
    bytes: 4,
};

/// One block of the function.
pub struct Piece<'a> {
    pub tasks: &'a Tasks,
    pub allocation: Allocation,
    pub lends_x: bool,
    /// If it is the body of a loop, any register that it leaves to the counter.
    pub counter: Option<u8>,
}

pub struct Function {
    /// Without its entry and its exit.
    pub body: Vec<Code>,
    pub saved_registers: Registers,
    pub clears_r1: bool,
    /// If it has a frame: its bytes, and the offset in it at which the body leaves Y.
    pub frame: Option<(i32, i32)>,
    /// What it has in flash besides code.
    pub tables: Vec<(Origin, Vec<u8>)>,
    /// With the entry, the exit and the tables.
    pub costs: Costs,
    pub stack_bytes: u32,
}

impl Function {
    /// `pointers` says where each arrives.
    pub fn new(
        plan: &Plan,
        pointers: &[Location],
        pieces: &[Piece],
        lookup_tables: &[Vec<u8>],
    ) -> Self {
        let lines = lines(plan, pointers, pieces);
        let counters = pieces.iter().filter_map(|it| it.counter).map(|it| 1 << it);
        let changed = pieces
            .iter()
            .map(|it| it.allocation.changed_registers)
            .chain(counters);
        let changed = changed.fold(0, |all, it| all | it);

        // Where everything lies depends on how many pointers are saved, and the reverse.
        let mut slots = Vec::new();
        loop {
            let frame = Frame::new(&lines, slots.len(), plan.arrays.bytes());
            let mut places = lines.iter().filter_map(|it| it.place());
            let has_frame = frame.bytes != 0 || places.any(|it| it.anchor.origin == Origin::Caller);
            let changed = changed | if has_frame { FRAME_POINTER } else { 0 };
            let saved_registers = changed & Target::Avr.call_saved_registers();
            let pushed = members(saved_registers).count() as u32;
            let mut lines = lines.clone();
            frame.resolve(&mut lines, pushed as i32);
            let mut pass = Pass::new(&lines, slots.clone());
            pass.state.held[Y] = Some(Origin::Frame.at(-1));
            pass.run(lines.len());
            if pass.slots.len() > slots.len() {
                slots = pass.slots;
                continue;
            }

            let tables = tables(pieces, lookup_tables);
            let mut costs = pass.costs;
            for more in [RETURN_COSTS]
                .into_iter()
                .chain(has_frame.then_some(FRAME_COSTS))
            {
                (costs.cycles, costs.bytes) =
                    (costs.cycles + more.cycles, costs.bytes + more.bytes);
            }
            costs.cycles += 4 * u64::from(pushed);
            costs.bytes += 4 * pushed
                + tables
                    .iter()
                    .map(|it| it.1.len().next_multiple_of(2) as u32)
                    .sum::<u32>();
            let nesting = plan
                .blocks
                .iter()
                .map(|it| it.loops.len())
                .max()
                .unwrap_or(0);
            return Self {
                saved_registers,
                clears_r1: changed & 2 != 0
                    || nesting != 0
                    || pointers.iter().any(|it| it.base != Base::Registers),
                frame: has_frame
                    .then(|| (frame.bytes, pass.state.held[Y].map_or(0, |it| it.offset))),
                body: pass.code,
                tables,
                costs,
                stack_bytes: frame.bytes as u32 + pushed + nesting as u32,
            };
        }
    }
}

fn lines(plan: &Plan, pointers: &[Location], pieces: &[Piece]) -> Vec<Line> {
    let mut lines = Vec::new();
    // The busiest pointer comes first, and so gets Z. Those from memory need those that lead there.
    let mut numbered: Vec<_> = (0..).zip(pointers).collect();
    numbered.sort_by_cached_key(|&(number, location)| {
        let all = pieces
            .iter()
            .flat_map(|it| &it.allocation.lines)
            .filter_map(|it| it.place());
        let uses = all
            .filter(|it| it.anchor.origin == Origin::Pointer(number))
            .count();
        (
            (location.base != Base::Registers).then_some(number),
            std::cmp::Reverse(uses),
        )
    });
    for (number, &location) in numbered {
        let is_passed = location.base == Base::Registers;
        let halves = (0..2).filter(|_| !is_passed);
        lines.extend(
            halves.map(|half| Line::Load(half, plan.arrays.place(location.plus(half.into())))),
        );
        lines.push(Line::Adopt(
            Origin::Pointer(number).anchor(),
            if is_passed { location.offset as u8 } else { 0 },
        ));
    }

    for (position, item) in plan.items.iter().enumerate() {
        match *item {
            Item::Block(index) => {
                let Piece {
                    allocation,
                    lends_x,
                    ..
                } = &pieces[index];
                let lends_x = *lends_x && !allocation.lines.is_empty();
                lines.extend(lends_x.then_some(Line::LendX(true)));
                lines.extend(&allocation.lines);
                lines.extend(lends_x.then_some(Line::LendX(false)));
            }
            Item::Open(index) => {
                let counter = match plan.items[position + 1] {
                    Item::Block(body) => pieces[body].counter,
                    _ => None,
                };
                lines.push(Line::Open {
                    index,
                    times: plan.loops[index].times,
                    counter,
                });
            }
            Item::Close if matches!(lines.last(), Some(Line::Open { .. })) => _ = lines.pop(),
            Item::Close => lines.push(Line::Close),
        }
    }
    lines
}

fn tables(pieces: &[Piece], lookup_tables: &[Vec<u8>]) -> Vec<(Origin, Vec<u8>)> {
    let lookups = (0..)
        .zip(lookup_tables)
        .map(|(number, it)| (Origin::Table(number, it.len() as u16), it.clone()));
    let constants = pieces
        .iter()
        .flat_map(|it| it.tasks.constants.iter().zip(&it.allocation.columns));
    let constants = constants
        .filter(|it| !it.1.is_empty())
        .map(|(table, loaded)| {
            let (width, rows) = (table.columns.len(), table.columns[0].len());
            let byte = |at: usize| {
                loaded
                    .get(at % width)
                    .map_or(0, |&it| table.columns[it][at / width])
            };
            (table.anchor.origin, (0..width * rows).map(byte).collect())
        });
    lookups.chain(constants).collect()
}
