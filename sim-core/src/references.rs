//! The addresses that code can use, whether it ran or not.
//!
//! Machine code does not say which of its constants are addresses. So they are followed through
//! the registers, along every path and into callees, to the loads and stores that use them.

mod guess;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::call_tree::Transfer;
use crate::engine::State;
use crate::isa::CallingConvention;
use crate::{Address, Flow, Space};
pub(crate) use guess::Interpreter;
use guess::{Guess, Guesser, Registers};

/// So many paths to one instruction are kept apart, as for `flag ? table_a : table_b`.
const MOST_PATHS: usize = 4;
/// After so many instructions, a function is no longer walked again for other arguments.
const MOST_STEPS: usize = 200_000;

/// An address that an instruction uses, if all that is unknown about it is 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Reference {
    /// That address.
    pub address: Address,
    /// How it is used.
    pub way: Way,
    /// If it stores there, its own address.
    pub stored_by: Option<u32>,
}

/// How an instruction uses a [`Reference`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Way {
    /// It loads or stores just there.
    Exact,
    /// It adds a small unknown number first.
    Indexed,
    /// It adds an unknown number that is wide enough to be the pointer itself.
    Offset,
    /// It calls it, or jumps to it.
    Code,
}

/// A path that has arrived at an instruction, from the one at `from`.
struct Arrival {
    from: u32,
    registers: Registers,
}

struct Walk<'a> {
    isa: &'a dyn Interpreter,
    state: &'a State,
    convention: &'a CallingConvention,
    unknown: Registers,
    found: BTreeSet<Reference>,
    /// The instructions that have been walked, and the address after each.
    walked: FxHashMap<u32, u32>,
    calls: VecDeque<(u32, Registers)>,
    known_calls: FxHashSet<(u32, Registers)>,
    steps: usize,
}

/// The references of the functions at `entries` and their callees, and of any other `code`.
pub(crate) fn references(
    isa: &dyn Interpreter,
    state: &State,
    convention: &CallingConvention,
    entries: &[u32],
    code: &[Range<u32>],
) -> BTreeSet<Reference> {
    let mut unknown = isa.unknown_registers();
    if let Some(zero) = convention.zero {
        unknown[usize::from(zero)] = 0.into();
    }
    let mut walk = Walk {
        isa,
        state,
        convention,
        unknown,
        found: BTreeSet::new(),
        walked: FxHashMap::default(),
        calls: VecDeque::new(),
        known_calls: FxHashSet::default(),
        steps: 0,
    };
    entries.iter().for_each(|&entry| walk.all_from(entry));
    // Such as the cases of a jump table.
    for range in code {
        let mut address = range.start;
        while address < range.end {
            if !walk.walked.contains_key(&address) {
                walk.all_from(address);
            }
            let next = walk.walked.get(&address).copied().unwrap_or(0);
            address = next.max(address + 2);
        }
    }
    walk.found
}

impl Walk<'_> {
    fn all_from(&mut self, entry: u32) {
        self.calls.push_back((entry, self.unknown));
        while let Some((entry, registers)) = self.calls.pop_front() {
            self.function(entry, registers);
        }
    }

    /// Takes the lowest address first, so that a loop is done before what follows it.
    fn function(&mut self, entry: u32, registers: Registers) {
        let mut pending = BTreeMap::from([(entry, vec![Arrival { from: 0, registers }])]);
        let mut seen: FxHashMap<u32, Vec<Registers>> = FxHashMap::default();
        let is_thrifty = self.steps > MOST_STEPS;
        while let Some(mut next) = pending.first_entry() {
            let address = *next.key();
            let Some(Arrival { from, registers }) = next.get_mut().pop() else {
                next.remove();
                continue;
            };
            let earlier = seen.entry(address).or_default();
            if earlier.is_empty() && is_thrifty && self.walked.contains_key(&address) {
                continue;
            }
            let is_loop = from >= address && !earlier.is_empty();
            let registers = match is_loop || earlier.len() >= MOST_PATHS {
                true => earlier.iter().fold(registers, either),
                false => registers,
            };
            if is_loop {
                // The paths that have left the loop know only its first pass.
                let left = pending.values_mut().flatten();
                for arrival in left.filter(|arrival| (address..=from).contains(&arrival.from)) {
                    forget_changes(&mut arrival.registers, &earlier[0], &registers);
                }
            }
            if !earlier.contains(&registers) {
                earlier.push(registers);
                self.block(address, registers, &mut pending);
            }
        }
    }

    /// Runs up to the next place at which paths part or meet.
    fn block(
        &mut self,
        mut address: u32,
        registers: Registers,
        pending: &mut BTreeMap<u32, Vec<Arrival>>,
    ) {
        let mut code = Vec::new();
        let mut guesser = Guesser {
            registers,
            flags: [Guess::any(0); 16],
            address,
            found: &mut |reference| _ = self.found.insert(reference),
        };
        while let Some((flow, next)) = self.isa.guess(self.state, address, &mut guesser) {
            self.walked.insert(address, next);
            self.steps += 1;
            let mut go = |to, registers| {
                let from = address;
                pending
                    .entry(to)
                    .or_default()
                    .push(Arrival { from, registers });
            };
            match flow {
                Flow::Branch(target) => {
                    go(target, guesser.registers);
                    go(next, guesser.registers);
                    break;
                }
                Flow::Jump(Some(target)) => {
                    code.push(target);
                    go(target, guesser.registers);
                    break;
                }
                Flow::Call { target, .. } if target != Some(next) => {
                    code.extend(target);
                    let call = target.map(|target| (target, arguments(&guesser, &self.unknown)));
                    (self.calls).extend(call.filter(|&call| self.known_calls.insert(call)));
                    let saved = &self.convention.saved;
                    let lost = (0..).zip(&mut guesser.registers).zip(&self.unknown);
                    for ((_, register), unknown) in lost.filter(|((r, _), _)| !saved.contains(r)) {
                        *register = *unknown;
                    }
                    // A call that ends a function does not return.
                    if self.state.tree.classify(address, next, Flow::Next) != Transfer::Local {
                        break;
                    }
                }
                Flow::Next | Flow::Call { .. } => {}
                _ => break,
            }
            if next <= address || pending.contains_key(&next) {
                let (from, registers) = (address, guesser.registers);
                pending
                    .entry(next)
                    .or_default()
                    .push(Arrival { from, registers });
                break;
            }
            address = next;
        }
        let space = match self.state.memory.unified {
            true => Space::Data,
            false => Space::Program,
        };
        self.found.extend(code.into_iter().map(|target| Reference {
            address: space.at(target),
            way: Way::Code,
            stored_by: None,
        }));
    }
}

/// The registers with which a callee is walked. The fewer that differ, the fewer walks.
fn arguments(guesser: &Guesser, unknown: &Registers) -> Registers {
    std::array::from_fn(|index| match guesser.registers[index] {
        register if register.is_unknown() => unknown[index],
        register => register,
    })
}

fn either(one: Registers, other: &Registers) -> Registers {
    std::array::from_fn(|index| one[index].or(other[index]))
}

fn forget_changes(registers: &mut Registers, before: &Registers, after: &Registers) {
    let changes = before.iter().zip(after);
    for (register, (before, after)) in registers.iter_mut().zip(changes) {
        if before != after {
            *register = register.or(*after);
        }
    }
}
