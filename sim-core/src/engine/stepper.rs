//! The reference engine. It alone runs events, takes interrupts and ends runs.

mod decode_cache;
mod exact;
mod polling;
mod quick;
mod reset;

use std::mem::take;

use super::polls::Verdict;
use super::{Halt, State, stack_top};
use crate::call_tree::{NO_NODE, Transfer};
use crate::isa::{Decoded, Isa};
use crate::{Access, Activity, FaultCause, Flow, Stop};
pub(crate) use decode_cache::DecodeCache;
pub(super) use exact::{Effects, Outcome, execute_as};
pub(super) use polling::skip_polling;
pub(super) use quick::{Until, run_quickly};
pub(crate) use reset::Resets;

/// Takes an interrupt, sleeps until `limit` at most, or runs one instruction.
#[inline(always)]
pub(crate) fn step<I: Isa>(
    isa: &I,
    cache: &mut DecodeCache<I>,
    state: &mut State,
    limit: u64,
    log: Option<&mut Vec<Access>>,
) -> Result<(), Halt> {
    catch_up(state)?;
    step_after_events(isa, cache, state, limit, log)
}

/// The same, once the peripherals have [caught up](catch_up).
pub(super) fn step_after_events<I: Isa>(
    isa: &I,
    cache: &mut DecodeCache<I>,
    state: &mut State,
    limit: u64,
    log: Option<&mut Vec<Access>>,
) -> Result<(), Halt> {
    if state.output.reset.is_some() {
        state.activity = Activity::Reset;
        return reset::restart(isa, state);
    }
    // A sleep is the one instruction that the delay allowed.
    let open = state.interrupts_enabled::<I>() && (state.asleep || !state.interrupts_delayed);
    if open
        && let Some(vector) = state.schedule.pending
        && let Some(entry) = isa.interrupt(vector, state.pc, state.asleep)
    {
        let asleep = state.asleep;
        state.with_bus(|peripherals, bus| {
            if asleep {
                peripherals.wake(bus.now);
            }
            peripherals.acknowledge(vector);
        });
        state.activity = Activity::Interrupt;
        return take_interrupt(isa, state, &entry, log);
    }
    if state.asleep {
        state.activity = Activity::Sleep;
        return sleep::<I>(state, limit);
    }
    state.activity = Activity::Instruction;
    let instruction = cache.decode(isa, state).map_err(Halt::Fault)?;
    let (address, is_watched) = (state.pc, log.is_some());
    run_instruction(isa, state, &instruction, log)?;
    if state.pc == address && !is_watched && jumps_to_itself(address, instruction.flow) {
        idle(state, &instruction, state.deadline(limit));
    }
    Ok(())
}

/// Lets the peripherals do what is due.
#[inline]
pub(crate) fn catch_up(state: &mut State) -> Result<(), Halt> {
    if state.deadline(u64::MAX) <= state.cycles {
        let advanced = state.with_bus(|peripherals, bus| peripherals.advance(bus));
        advanced.map_err(Halt::Fault)?;
    }
    Ok(())
}

/// Repeats a jump to itself up to the deadline, in one go.
fn idle<I: Isa>(state: &mut State, jump: &Decoded<I>, deadline: u64) {
    if state.schedule.pending.is_some() && state.interrupts_enabled::<I>() {
        return;
    }
    let is_branch = matches!(jump.flow, Flow::Branch(_));
    let each = u64::from(if is_branch {
        jump.taken_cycles
    } else {
        jump.cycles
    });
    let laps = deadline.saturating_sub(state.cycles) / each.max(1);
    let taken = if is_branch { laps } else { 0 };
    state
        .sites
        .add(state.tree.node, state.pc, laps, taken, laps * each);
    state.cycles += laps * each;
}

/// Stops a loop that waits on a register which cannot change.
#[cold]
fn judge_polling<I: Isa>(state: &mut State) -> Result<(), Halt> {
    let interruptible = can_be_interrupted::<I>(state);
    let polls = &mut state.output.polls;
    match polls.after_instruction(state.pc, &state.cpu, state.cycles, interruptible) {
        Some(Verdict::Endless(reason)) => return Err(Halt::Fault(FaultCause::EndlessWait(reason))),
        Some(Verdict::UntilInterrupt(reason)) => state.output.note(format!(
            "only an interrupt can end the firmware's wait on {reason}"
        )),
        None => {}
    }
    Ok(())
}

/// The one copy of [`execute_as`] for any opcode.
#[inline(never)]
pub(super) fn execute<I: Isa>(
    isa: &I,
    state: &mut State,
    instruction: &Decoded<I>,
    log: Option<&mut Vec<Access>>,
) -> Result<Outcome, Box<FaultCause>> {
    execute_as::<I, false>(isa, state, instruction.opcode, instruction, log)
}

fn run_instruction<I: Isa>(
    isa: &I,
    state: &mut State,
    instruction: &Decoded<I>,
    log: Option<&mut Vec<Access>>,
) -> Result<Outcome, Halt> {
    let (start, waits) = (state.cycles, &mut state.memory.waits);
    let waits_before = waits.is_on().then_some(*waits);
    if waits.is_on() {
        state.output.extra_cycles += waits.fetch(state.pc, instruction.length.into()) as i32;
    }
    let executed = execute(isa, state, instruction, log);
    let retired = retire(isa, state, instruction, executed);
    // An instruction that ends the run instead of running does not wait either.
    if let Some(waits) = waits_before.filter(|_| retired.is_err() && state.cycles == start) {
        state.memory.waits = waits;
    }
    retired
}

/// Counts an instruction that has been executed, and moves on from it.
#[inline]
pub(super) fn retire<I: Isa>(
    isa: &I,
    state: &mut State,
    instruction: &Decoded<I>,
    executed: Result<Outcome, Box<FaultCause>>,
) -> Result<Outcome, Halt> {
    let (address, extra) = (state.pc, take(&mut state.output.extra_cycles));
    let outcome = executed.map_err(|cause| Halt::Fault(*cause))?;
    if outcome.target.is_some()
        && jumps_to_itself(address, instruction.flow)
        && is_stuck::<I>(state)
    {
        return Err(Halt::Stop(Stop::Exit(isa.return_value(&state.cpu))));
    }

    if state.output.polls.is_alert() {
        judge_polling::<I>(state)?;
    }

    let taken = outcome.takes_branch(instruction);
    let cycles = if taken {
        instruction.taken_cycles
    } else {
        instruction.cycles
    };
    let cycles = u64::from(cycles).saturating_add_signed(extra.into());
    state
        .sites
        .add(state.tree.node, address, 1, taken.into(), cycles);
    state.cycles += cycles;
    state.previous_pc = address;
    state.pc = outcome.target.unwrap_or(instruction.next);
    state.interrupts_delayed = state.interrupts_enabled::<I>()
        && if outcome.were_enabled {
            isa.always_delays_interrupts(instruction.opcode)
        } else {
            isa.delays_interrupts(instruction.opcode)
        };

    let flow = outcome.target.map_or(Flow::Next, |_| instruction.flow);
    let transfer = state.tree.classify(address, instruction.next, flow);
    let (tree, mut moment) = state.moment(address, stack_top::<I>(&state.cpu));
    tree.follow(transfer, &mut moment, NO_NODE);
    match state.output.exit_value.take() {
        Some(value) => Err(Halt::Stop(Stop::Exit(value))),
        None if outcome.asks_for_break => Err(Halt::Stop(Stop::Break)),
        None => Ok(outcome),
    }
}

fn take_interrupt<I: Isa>(
    isa: &I,
    state: &mut State,
    entry: &Decoded<I>,
    log: Option<&mut Vec<Access>>,
) -> Result<(), Halt> {
    let interrupted = state.pc;
    state.output.polls.abandon_lap();
    state.asleep = false;
    state.interrupts_delayed = false;
    let executed = execute(isa, state, entry, log);
    let extra = take(&mut state.output.extra_cycles);
    let handler = executed.map_err(|cause| Halt::Fault(*cause))?.target;
    let cycles = u64::from(entry.cycles).saturating_add_signed(extra.into());
    (state.previous_pc, state.pc) = (interrupted, handler.unwrap_or(interrupted));
    if let Flow::Call { pushed, .. } = entry.flow {
        let (tree, mut moment) = state.moment(interrupted, stack_top::<I>(&state.cpu));
        tree.follow(Transfer::Interrupt(pushed), &mut moment, NO_NODE);
        tree.delay_start(cycles);
    }
    state.sites.add(state.tree.node, state.pc, 0, 0, cycles);
    state.cycles += cycles;
    Ok(())
}

/// Skips ahead to the next event.
fn sleep<I: Isa>(state: &mut State, limit: u64) -> Result<(), Halt> {
    if state.schedule.next_event.is_none() || is_stuck::<I>(state) {
        return Err(Halt::Stop(Stop::Sleep));
    }
    let slept = state.deadline(limit).saturating_sub(state.cycles);
    state.sites.add(state.tree.node, state.pc, 0, 0, slept);
    state.cycles += slept;
    Ok(())
}

pub(super) fn is_at_exit<I: Isa>(isa: &I, state: &State) -> bool {
    let instruction = isa.decode(state.pc, &|at| state.fetch(at));
    let is_self_jump = instruction.is_ok_and(|decoded| decoded.flow == Flow::Jump(Some(state.pc)));
    is_self_jump && !state.asleep && is_stuck::<I>(state)
}

pub(super) fn jumps_to_itself(address: u32, flow: Flow) -> bool {
    flow == Flow::Jump(Some(address)) || flow == Flow::Branch(address)
}

/// Whether nothing can end a sleep, or a jump to itself, at the program counter.
fn is_stuck<I: Isa>(state: &State) -> bool {
    !can_be_interrupted::<I>(state) && !state.peripherals.will_reset(&state.memory, state.pc)
}

fn can_be_interrupted<I: Isa>(state: &State) -> bool {
    let schedule = state.schedule;
    state.interrupts_enabled::<I>() && (schedule.may_interrupt || schedule.pending.is_some())
}
