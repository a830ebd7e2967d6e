//! The hot loop: goes from visit to visit along the edges, and counts them.

use std::mem::take;

use super::{BlockEngine, Edge, Entry, Handover, Version};
use crate::Activity;
use crate::call_tree::Transfer;
use crate::engine::context::{Context, Executed, Run, Served, follow, moment};
use crate::engine::jit::Code;
use crate::engine::micro_ops::{self, Leave};
use crate::engine::trail::Trail;
use crate::engine::{Engine, Halt, State, stepper};
use crate::isa::{ALL_FLAGS, Isa};

/// How a run through linked visits ended, in its last.
pub(super) enum End {
    /// By an exit, with its target if that is computed, and whether the tree has followed it.
    Exit(usize, Option<u32>, bool),
    NotStarted,
    /// Before this member, with the deadline in the block.
    Stopped(usize),
    /// At this member, which the stepper must retire.
    Unretired(usize, Executed),
}

impl<I: Isa> BlockEngine<I> {
    /// Runs blocks up to `deadline`, or if that need not be exact, those that end before it.
    /// The state is [calm](State::is_calm).
    #[inline(never)]
    pub fn run(
        &mut self,
        isa: &I,
        state: &mut State,
        engine: Engine,
        (deadline, is_exact): (u64, bool),
    ) -> Result<Handover, Halt> {
        let mut next = self.begin(isa, state, engine);
        if engine.compiles() {
            (self.jit).prepare(&state.touched, &mut self.blocks, &mut self.edges);
        }
        while state.cycles < deadline {
            let entry = match next {
                Ok(entry) => entry,
                Err(handover) => return Ok(handover),
            };
            let (mut first_edge, member) = (entry.first_edge, entry.member as usize);
            let index = self.visit_of[first_edge as usize].block;
            let block = &self.blocks[index as usize];
            // A block that was paused goes on as if it had started so much earlier.
            let start = match member {
                0 => state.cycles,
                _ => state.cycles - u64::from(block.members[member].start),
            };
            let fits = start + u64::from(block.most_cycles) < deadline;
            if !fits && !is_exact {
                return Ok(Handover::NearDeadline);
            }
            let version = match member {
                0 if fits => Version::Whole,
                _ => Version::Stoppable,
            };
            let mut code = (block.compiled.entry(version, member)).filter(|_| engine.compiles());
            if member != 0 {
                self.resume(entry);
                state.cycles = start;
            } else if code.is_none() && engine.compiles() {
                if !self.warm(isa, state, engine, (index, version)) {
                    return Ok(Handover::Again);
                }
                code = self.blocks[index as usize].compiled.entry(version, 0);
            }
            let end = if fits || code.is_some() {
                let start = (&mut first_edge, member, code);
                self.run_linked(isa, state, engine, start, deadline)
            } else {
                self.run_part(isa, state, entry, deadline)
            };
            next = match end {
                End::NotStarted => Ok(Entry::start(first_edge)),
                End::Stopped(member) => {
                    if self.stop_before(state, (first_edge, member), deadline) {
                        break;
                    }
                    return Ok(Handover::NearDeadline);
                }
                End::Unretired(member, executed) => {
                    self.leave_early(first_edge, member);
                    let block = self.visit_of[first_edge as usize].block;
                    let member = &self.blocks[block as usize].members[member];
                    stepper::retire(isa, state, &member.instruction, executed)?;
                    return Ok(match take(&mut self.polls.has_found) {
                        true => Handover::Polling,
                        false => Handover::Again,
                    });
                }
                End::Exit(exit, target, is_ahead) => {
                    self.take_exit(isa, state, engine, first_edge, (exit, target, is_ahead))
                }
            };
        }
        if state.deadline(u64::MAX) <= state.cycles {
            self.pace.count_event();
        }
        Ok(Handover::Again)
    }

    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        isa: &I,
        state: &mut State,
        engine: Engine,
    ) -> Result<Entry, Handover> {
        if self.pace.review(state.cycles) {
            self.drop_all(&mut state.sites);
        }
        if self.needs_upkeep(state) {
            self.keep_up(state);
        }
        let (reported, scope) = (state.tree.reported(), state.tree.scope());
        if self.watched.0 != *reported || self.watched.1 != *scope {
            self.watched = (reported.clone(), scope.clone());
            self.edges.iter_mut().for_each(|edge| edge.code = None);
        }
        state.cpu.interrupt_waits = state.schedule.pending.is_some();
        state.activity = Activity::Instruction;
        self.entry(isa, state, engine)
    }

    /// Runs a visit from a member on, by its code if it has any, and those that it is linked to.
    /// Afterwards `first_edge` is that of the last. The clock is at its start, or else at the
    /// member that is unretired.
    #[inline(always)]
    fn run_linked(
        &mut self,
        isa: &I,
        state: &mut State,
        engine: Engine,
        (first_edge, from, code): (&mut u32, usize, Option<Code>),
        deadline: u64,
    ) -> End {
        let mut run = Run {
            first_edge: *first_edge,
            budget: deadline - state.cycles,
        };
        let mut context = Context {
            isa,
            deadline,
            code_version: state.memory.code_version(),
            state,
            polls: &mut self.polls,
            is_ahead: false,
            unretired: None,
        };
        let block_of = |run: Run| self.visit_of[run.first_edge as usize].block as usize;

        let mut leave = Leave::Trap(from);
        if let Some(code) = code {
            let first_budget = run.budget;
            leave = self.jit.run(
                code,
                &mut context,
                (&self.blocks, &mut self.edges),
                &mut run,
            );
            *first_edge = run.first_edge;
            if context.is_ahead {
                self.jit.settle_flags(&mut context.state.cpu, ALL_FLAGS);
            } else if let Leave::Trap(member) = leave {
                let block = &mut self.blocks[block_of(run)];
                (self.jit).settle_flags(&mut context.state.cpu, block.deferred_flags(member));
                let has_moved = run.budget != first_budget;
                if let Some(executed) = context.unretired {
                    return End::Unretired(member, executed);
                } else if run.budget <= u64::from(block.most_cycles) {
                    (context.state.pc, context.state.cycles) =
                        (block.address, deadline - run.budget);
                    return match member {
                        0 if has_moved => End::NotStarted,
                        _ => End::Stopped(member),
                    };
                } else if has_moved || from == 0 {
                    block.compiled.gave_up(member);
                }
            }
        }

        while let Leave::Trap(from) = leave {
            let State {
                cpu,
                memory,
                touched,
                tree,
                ..
            } = &mut *context.state;
            let mut trail = Trail {
                // The JIT must see every block, to count its heat and to enter its code.
                blocks: if engine.compiles() { &[] } else { &self.blocks },
                edges: &mut self.edges,
                tree,
                deadline,
                interrupt_waits: cpu.interrupt_waits,
                is_ahead: false,
                run,
            };
            let block = &self.blocks[block_of(run)];
            let start = (block, &*block.ops, from);
            leave = micro_ops::run(isa, (cpu, memory, touched), start, &mut trail);
            (run, context.is_ahead) = (trail.run, trail.is_ahead);
            *first_edge = run.first_edge;
            if let Leave::Trap(index) = leave {
                let block = &self.blocks[block_of(run)];
                let member = &block.members[index];
                let execute = |isa: &I, state: &mut State| {
                    stepper::execute(isa, state, &member.instruction, None)
                };
                leave = match context.serve(member, &mut run.budget, execute) {
                    Served::Taken => Leave::Exit(member.exits_before.into()),
                    _ if index + 1 == block.members.len() => Leave::Exit(block.exits.len() - 1),
                    _ => Leave::Trap(index + 1),
                };
                if let Some(executed) = context.unretired {
                    return End::Unretired(index, executed);
                }
            }
        }
        context.state.cycles = deadline - run.budget;
        match leave {
            Leave::Goto(exit, target) => End::Exit(exit, Some(target), context.is_ahead),
            Leave::Exit(exit) | Leave::Trap(exit) => End::Exit(exit, None, context.is_ahead),
        }
    }

    /// Counts the members that ran before one that the stepper counts.
    pub(super) fn leave_early(&mut self, first_edge: u32, ran: usize) {
        if ran != 0 {
            *self.early_leaves.entry((first_edge, ran)).or_default() += 1;
        }
    }

    /// Counts an exit of a visit, whose start the state is at, and links it to the next visit.
    #[inline(always)]
    pub(super) fn take_exit(
        &mut self,
        isa: &I,
        state: &mut State,
        engine: Engine,
        first_edge: u32,
        (exit, target, is_ahead): (usize, Option<u32>, bool),
    ) -> Result<Entry, Handover> {
        let from = self.visit_of[first_edge as usize];
        let index = first_edge as usize + exit;
        let (edge, exit) = (
            &mut self.edges[index],
            self.blocks[from.block as usize].exits[exit],
        );
        edge.count += 1;
        state.cycles += u64::from(exit.cycles);
        (state.previous_pc, state.pc) = (exit.site, target.unwrap_or(exit.target));
        let is_local = exit.transfer == Transfer::Local;
        if !is_local {
            if !is_ahead {
                let cpu = (&state.cpu.registers, &mut state.cpu.stack);
                let mut at = moment::<I>(cpu, &exit, state.pc, state.cycles);
                follow(&mut state.tree, exit.transfer, &mut at, edge.node);
            }
            if state.must_pause() {
                return Err(Handover::Again);
            }
            state.follow_scope();
        }

        let (block, next) = if (edge.address, edge.node) == (state.pc, state.tree.node) {
            (edge.block, edge.leads_from(first_edge))
        } else {
            match self.entry(isa, state, engine)? {
                entry if entry.member != 0 => return Ok(entry),
                Entry { first_edge, .. } => (self.visit_of[first_edge as usize].block, first_edge),
            }
        };
        let code = self.blocks[block as usize].compiled.code();
        let is_repeatable = code.is_some()
            && matches!(exit.transfer, Transfer::Call(_))
            && (state.tree).is_repeatable(from.node, (exit.site, exit.next), state.pc);
        let edges = next as i32 - first_edge as i32;
        let edge = &mut self.edges[index];
        *edge = Edge {
            count: edge.count,
            code: if is_local {
                code
            } else {
                code.map(|code| code.checked())
            },
            distance: edges * size_of::<Edge>() as i32
                + i32::from(is_repeatable) * Edge::IS_REPEATABLE,
            block,
            address: state.pc,
            node: state.tree.node,
        };
        Ok(Entry::start(next))
    }
}
