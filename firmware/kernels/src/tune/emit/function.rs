//! Joins a plan's blocks into one function.

use super::frame::Frame;
use super::pointers::{Pass, Y};
use super::{Code, Costs, Line};
use crate::compiler::Target;
use crate::compiler::target::{Registers, members};
use crate::tune::allocate::Allocation;
use crate::tune::convention::Convention;
use crate::tune::location::{Base, Location};
use crate::tune::lower::Tasks;
use crate::tune::structure::{Item, Origin, Plan};

/// On an AVR and an MSP430: moving the stack pointer down and up, saving a register, and returning.
const FRAME_COSTS: [Costs; 2] = [
    Costs {
        cycles: 16,
        bytes: 32,
    },
    Costs {
        cycles: 4,
        bytes: 8,
    },
];
const SAVING_COSTS: [Costs; 2] = [
    Costs {
        cycles: 4,
        bytes: 4,
    },
    Costs {
        cycles: 5,
        bytes: 4,
    },
];
/// Wiping the frame, with the cycles for each limb.
const WIPING_COSTS: [Costs; 2] = [
    Costs {
        cycles: 6,
        bytes: 16,
    },
    Costs {
        cycles: 9,
        bytes: 16,
    },
];
const RETURN_COSTS: [Costs; 2] = [
    Costs {
        cycles: 5,
        bytes: 4,
    },
    Costs {
        cycles: 3,
        bytes: 2,
    },
];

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
        lookup_tables: &[Vec<u16>],
    ) -> Self {
        let lines = lines(plan, pointers, pieces);
        let counters = pieces.iter().filter_map(|it| it.counter).map(|it| 1 << it);
        let changed = pieces
            .iter()
            .map(|it| it.allocation.changed_registers)
            .chain(counters);
        let changed = changed.fold(0, |all, it| all | it);

        let (target, convention) = (plan.target, Convention::of(plan.target));
        let tables = tables(target, pieces, lookup_tables);

        // Where everything lies depends on which pointers are used and saved, and the reverse.
        let (mut slots, mut pointer_registers) = (Vec::new(), 0);
        loop {
            let frame = Frame::new(target, &lines, slots.len(), plan.homes.array_bytes());
            let mut places = lines.iter().filter_map(|it| it.place());
            let has_frame = frame.bytes != 0 || places.any(|it| it.anchor.origin == Origin::Caller);
            let frame_pointer =
                target.either(3 << convention.pointers[Y], 0) * u32::from(has_frame);
            let saved_registers =
                (changed | frame_pointer | pointer_registers) & target.call_saved_registers();
            let pushes = members(saved_registers).count();
            let pushed = (pushes * target.limb_bytes()) as u32;
            let mut lines = lines.clone();
            frame.resolve(&mut lines, pushed as i32);
            let mut pass = Pass::new(target, &lines, slots.clone());
            pass.state.held[Y] = Some(Origin::Frame.at(-i32::from(convention.stack_bias)));
            pass.run(lines.len());
            let written = pass.code.iter().filter_map(|code| match code {
                Code::Run(instruction, _) => instruction.operands[0].register(),
                _ => None,
            });
            let written =
                written.fold(0, |all, it| all | 1 << it.0) & target.call_saved_registers();
            if pass.slots.len() > slots.len() || written & !saved_registers != 0 {
                (slots, pointer_registers) = (pass.slots, pointer_registers | written);
                continue;
            }

            let mut costs = pass.costs;
            let saves = std::iter::repeat_n(SAVING_COSTS, pushes);
            for more in saves
                .chain([RETURN_COSTS])
                .chain(has_frame.then_some(FRAME_COSTS))
            {
                costs.cycles += more[target as usize].cycles;
                costs.bytes += more[target as usize].bytes;
            }
            if plan.wipes_frame {
                let wiping = WIPING_COSTS[target as usize];
                costs.cycles += wiping.cycles * frame.bytes as u64 / target.limb_bytes() as u64;
                costs.bytes += wiping.bytes;
            }
            costs.bytes += tables.iter().map(|it| it.1.len() as u32).sum::<u32>();
            let nesting = plan
                .blocks
                .iter()
                .map(|it| it.loops.len())
                .max()
                .unwrap_or(0);
            let changes_r1 = changed & 2 != 0
                || nesting != 0
                || pointers.iter().any(|it| it.base != Base::Registers);
            return Self {
                saved_registers,
                clears_r1: changes_r1 && target == Target::Avr,
                frame: has_frame
                    .then(|| (frame.bytes, pass.state.held[Y].map_or(0, |it| it.offset))),
                body: pass.code,
                tables,
                costs,
                stack_bytes: frame.bytes as u32 + pushed + 2 + target.either(nesting as u32, 0),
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
        let (is_passed, scratch) = (
            location.base == Base::Registers,
            Convention::of(plan.target).scratch,
        );
        let limbs = (0..).zip(members(scratch)).filter(|_| !is_passed);
        lines.extend(limbs.map(|(half, it)| Line::Load(it, plan.homes.place(location.plus(half)))));
        let first = if is_passed {
            location.offset as u8
        } else {
            scratch.trailing_zeros() as u8
        };
        lines.push(Line::Adopt(
            plan.homes.place(Base::Pointer(number).at(0)).anchor,
            first,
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

/// Each has an even length, as code may follow it.
fn tables(target: Target, pieces: &[Piece], lookup_tables: &[Vec<u16>]) -> Vec<(Origin, Vec<u8>)> {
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
    let bytes = |(origin, limbs): (Origin, Vec<u16>)| {
        let all = limbs
            .into_iter()
            .flat_map(|it| it.to_le_bytes().into_iter().take(target.limb_bytes()));
        let mut bytes: Vec<_> = all.collect();
        bytes.resize(bytes.len().next_multiple_of(2), 0);
        (origin, bytes)
    };
    lookups.chain(constants).map(bytes).collect()
}
