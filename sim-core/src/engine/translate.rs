//! Cuts code into blocks.
//!
//! A block runs on past branches that are not taken, so it has one way in and several exits.

use std::cell::RefCell;

use super::jit::Compiled;
use super::micro_ops::{self, MicroOp, Stoppable};
use super::stepper::jumps_to_itself;
use super::{State, liveness};
use crate::Flow;
use crate::call_tree::Transfer;
use crate::isa::{ALL_FLAGS, Decoded, Flags, Isa, Memory};
use crate::shadow::Plan;

/// Each target of a branch begins a block, so with more of them code would be translated too often.
const MOST_BRANCHES: usize = 8;

pub(super) struct Block<I: Isa> {
    pub ops: Box<[MicroOp<I>]>,
    /// One for each micro-op. Compiled code points at these, and at the exits.
    pub members: Box<[Member<I>]>,
    pub exits: Box<[Exit]>,
    /// By its longest way out.
    pub most_cycles: u32,
    pub flags_wanted: FlagsWanted,
    pub address: u32,
    pub is_in_ram: bool,
    pub compiled: Compiled,
    /// Made when a shadow first runs it.
    pub plan: Option<Box<Plan<I>>>,
    /// Made when a deadline first falls in it.
    pub stoppable: Option<Stoppable<I>>,
}

/// The flags that must be right when a block begins. It sets the others before they can be seen.
#[derive(Clone, Copy)]
pub(super) struct FlagsWanted {
    /// If every access by a pointer reaches RAM or flash.
    pub read: Flags,
    /// In any case. These include the others.
    pub at_traps: Flags,
}

impl FlagsWanted {
    pub const ALL: Self = Self {
        read: ALL_FLAGS,
        at_traps: ALL_FLAGS,
    };
}

impl<I: Isa> Block<I> {
    /// The flags that compiled code may not have computed yet, when it stops before this member.
    #[inline(always)]
    pub fn deferred_flags(&self, member: usize) -> Flags {
        let inherited = match member {
            0 => ALL_FLAGS,
            _ => self.members[member].inherited_flags,
        };
        inherited & !self.flags_wanted.read
    }
}

pub(crate) struct Member<I: Isa> {
    pub instruction: Decoded<I>,
    pub address: u32,
    /// The cycles of the members before this one.
    pub start: u32,
    /// Its block's.
    pub most_cycles: u32,
    /// The exits of the members before this one.
    pub exits_before: u16,
    /// The flags that it must compute.
    pub needed_flags: Flags,
    pub written_flags: Flags,
    /// The flags that no member before it sets.
    inherited_flags: Flags,
    /// It writes the flag that lets interrupts in, so it traps if one is waiting.
    pub is_guarded: bool,
    pub reads_program: bool,
    /// It can trap after a store, which is then made again.
    pub may_repeat_store: bool,
}

impl<I: Isa> Member<I> {
    /// A block runs it only if the deadline is more than so many cycles after the block's start.
    pub fn threshold(&self) -> u32 {
        // Only the stepper delays an interrupt, and asks the peripherals about the flash.
        match self.is_guarded || self.reads_program {
            true => self.start + u32::from(self.instruction.cycles),
            false => self.start,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Exit {
    /// The index of the last member that runs.
    pub member: u16,
    /// Whether that is a branch, taken.
    pub taken: bool,
    pub transfer: Transfer,
    /// That member's address.
    pub site: u32,
    /// The address after it.
    pub next: u32,
    /// Otherwise it is computed.
    pub has_target: bool,
    pub target: u32,
    /// From the block's start.
    pub cycles: u32,
}

/// The block at `start`. It is empty if the instruction there is for the stepper. It ends at a
/// multiple of `page_bytes`, so that blocks which are entered at different places meet again.
pub(super) fn translate<I: Isa>(
    isa: &I,
    state: &mut State,
    start: u32,
    page_bytes: u32,
) -> Block<I> {
    let mut members: Vec<Member<I>> = Vec::new();
    let mut exits: Vec<Exit> = Vec::new();
    let mut run_off = None;
    let (mut address, mut cycles) = (start, 0);
    let is_in_ram = state.memory.holds_code_in_ram(start);

    while let Some(instruction) = decode(isa, state, address) {
        let Decoded { next, flow, .. } = instruction;
        let exit = |flow: Flow, own_cycles: u8| Exit {
            member: members.len() as u16,
            taken: matches!(flow, Flow::Branch(_)),
            transfer: state.tree.classify(address, next, flow),
            site: address,
            next,
            has_target: flow == Flow::Next || flow.target().is_some(),
            target: flow.target().unwrap_or(next),
            cycles: cycles + u32::from(own_cycles),
        };
        let exits_before = exits.len() as u16;
        run_off = matches!(flow, Flow::Next | Flow::Branch(_))
            .then(|| exit(Flow::Next, instruction.cycles));
        match flow {
            Flow::Next => {}
            Flow::Branch(_) => exits.push(exit(flow, instruction.taken_cycles)),
            _ => exits.push(exit(flow, instruction.cycles)),
        }
        members.push(Member {
            instruction,
            address,
            start: cycles,
            most_cycles: 0,
            exits_before,
            needed_flags: ALL_FLAGS,
            written_flags: ALL_FLAGS,
            inherited_flags: ALL_FLAGS,
            is_guarded: false,
            reads_program: false,
            may_repeat_store: false,
        });
        cycles += u32::from(instruction.cycles);

        let goes_on = run_off.is_some_and(|exit| exit.transfer == Transfer::Local)
            && next > address
            && next / page_bytes == start / page_bytes
            && state.memory.holds_code_in_ram(next) == is_in_ram
            && exits.len() < MOST_BRANCHES
            && exits.iter().all(|exit| exit.target != next);
        if !goes_on {
            break;
        }
        address = next;
    }
    exits.extend(run_off);

    let most_cycles = exits.iter().map(|exit| exit.cycles).max().unwrap_or(0);
    (members.iter_mut()).for_each(|member| member.most_cycles = most_cycles);
    let flags_wanted = follow_flags(isa, &state.memory, &mut members);
    Block {
        ops: micro_ops::lower(&members),
        members: members.into(),
        exits: exits.into(),
        most_cycles,
        flags_wanted,
        address: start,
        is_in_ram,
        compiled: Compiled::default(),
        plan: None,
        stoppable: None,
    }
}

/// Fills in what the members know of the flags.
fn follow_flags<I: Isa>(isa: &I, memory: &Memory, members: &mut [Member<I>]) -> FlagsWanted {
    let mut wanted = FlagsWanted::ALL;
    for member in members.iter_mut().rev() {
        let flags = liveness::flag_use(isa, memory, &member.instruction, wanted.at_traps);
        (member.needed_flags, member.written_flags) = (flags.needed, flags.written);
        member.reads_program = flags.reads_program;
        member.may_repeat_store = flags.may_repeat_store;
        member.is_guarded = flags.written & (1 << I::INTERRUPT_FLAG) != 0;
        wanted = FlagsWanted {
            read: flags.read | wanted.read & !flags.written,
            at_traps: if member.is_guarded {
                ALL_FLAGS
            } else {
                flags.live_before
            },
        };
    }
    let mut inherited = ALL_FLAGS;
    for member in members {
        member.inherited_flags = inherited;
        inherited &= !member.written_flags;
    }
    wanted
}

fn decode<I: Isa>(isa: &I, state: &mut State, address: u32) -> Option<Decoded<I>> {
    let instruction = decode_to_keep(isa, &mut state.memory, address)?;
    let may_stop =
        jumps_to_itself(address, instruction.flow) || state.breakpoints.contains(&address);
    (!may_stop).then_some(instruction)
}

/// Decodes an instruction of the main flash or RAM. It holds until the code's version changes.
pub(super) fn decode_to_keep<I: Isa>(
    isa: &I,
    memory: &mut Memory,
    address: u32,
) -> Option<Decoded<I>> {
    let memory = RefCell::new(memory);
    let fetch = |at| memory.borrow_mut().fetch_to_translate(at);
    isa.decode(address, &fetch).ok()
}
