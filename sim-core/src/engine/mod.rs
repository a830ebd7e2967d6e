//! The engines: the stepper, blocks of micro-ops, and the JIT.

mod blocks;
mod context;
mod dispatch;
mod fast;
#[cfg_attr(not(jit), path = "no_jit.rs")]
mod jit;
mod liveness;
mod micro_ops;
mod polls;
mod shadowed;
mod state;
pub(crate) mod stepper;
mod trail;
mod translate;

use crate::explain::Reader;
use crate::isa::{
    BusEffects, CallSetup, CallingConvention, Cpu, Effect, Isa, Memory, Stylist, Width,
};
use crate::references::Interpreter;
use crate::shadow::Shadow;
use crate::site_table::SiteTable;
use crate::{Access, Argument, FaultCause, Flow, Instruction, Stop};
use blocks::BlockEngine;
pub use dispatch::Limits;
pub(crate) use micro_ops::Leave;
pub(crate) use polls::PollWatch;
pub use state::State;
pub(crate) use stepper::DecodeCache;
pub(crate) use translate::Member;

/// How a machine runs code. Results never depend on the choice.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// One instruction at a time: the reference.
    Step,
    /// Whole blocks, decoded once.
    Block,
    /// Blocks that run often are compiled to the host's machine code. This is [`Engine::Block`]
    /// on a host other than x86-64, without the `jit` feature, or where the system refuses
    /// executable memory.
    #[default]
    Jit,
    /// Compiles every block before its first run, so that tests reach compiled code.
    #[doc(hidden)]
    EagerJit,
}

impl Engine {
    #[inline(always)]
    fn compiles(self) -> bool {
        jit::IS_AVAILABLE && matches!(self, Self::Jit | Self::EagerJit)
    }
}

/// Why the stepper did not simply run an instruction.
pub enum Halt {
    /// For a reason that needs no explanation.
    Stop(Stop),
    /// The instruction at the program counter cannot run.
    Fault(FaultCause),
}

/// The engines of one instruction set, with its types erased.
pub trait Processor: Send {
    /// Puts the registers in their state after a reset.
    fn reset(&self, cpu: &mut Cpu);
    /// Takes an interrupt, sleeps until `deadline` at most, or runs one instruction.
    fn step(
        &mut self,
        state: &mut State,
        deadline: u64,
        log: Option<&mut Vec<Access>>,
    ) -> Result<(), Halt>;
    /// Runs up to one of the limits, or until the state must pause.
    fn run(&mut self, state: &mut State, engine: Engine, limits: Limits) -> Result<(), Halt>;
    /// How many blocks have machine code.
    fn compiled_blocks(&self) -> usize;
    /// Adds what the blocks have counted to `sites`.
    fn add_block_counts(&self, sites: &mut SiteTable);
    /// Forgets those counts.
    fn clear_block_counts(&mut self);
    /// Moves them to `sites`, and drops all that was decoded.
    fn drop_translations(&mut self, sites: &mut SiteTable);
    /// The exit value, if the next instruction would end the run by jumping to itself.
    fn exit_value(&self, state: &State) -> Option<u32>;
    /// The instruction at `address`, if the chip can run it.
    fn instruction(&self, state: &State, address: u32) -> Option<Instruction>;
    /// Where the instruction at `address` in the flash can go, and the address after it.
    fn flow(&self, memory: &Memory, address: u32) -> Option<(Flow, u32)>;
    /// The text of whatever is at `address`.
    fn disassemble(&self, state: &State, address: u32) -> (String, String);
    /// The decoder and the disassembler, for code that is in no machine.
    fn reader(&self) -> &dyn Reader;
    /// The instruction set, for code that has not run.
    fn interpreter(&self) -> &dyn Interpreter;
    /// What the instruction at `address` does, if the chip can run it.
    fn effect(&self, state: &State, address: u32) -> Option<Effect>;
    /// How good code is written for the instruction set.
    fn stylist(&self) -> &dyn Stylist;
    /// As [`Processor::step`], with `shadow` following.
    fn step_shadowed(
        &mut self,
        state: &mut State,
        deadline: u64,
        shadow: &mut Shadow,
    ) -> Result<(), Halt>;
    /// As [`Processor::run`], with `shadow` following.
    fn run_shadowed(
        &mut self,
        state: &mut State,
        engine: Engine,
        limits: Limits,
        shadow: &mut Shadow,
    ) -> Result<(), Halt>;
    /// See [`Isa::calling_convention`].
    fn calling_convention(&self) -> CallingConvention;
    /// See [`Isa::bus_effects`].
    fn bus_effects(&self) -> BusEffects;
    /// The address of the newest byte on the stack.
    fn stack_top(&self, cpu: &Cpu) -> u32;
    /// Moves the stack pointer.
    fn set_stack_top(&self, cpu: &mut Cpu, top: u32);
    /// See [`Isa::prepare_call`].
    fn prepare_call(&self, arguments: &[Argument], return_address: u32) -> CallSetup;
    /// See [`Isa::return_value`].
    fn return_value(&self, cpu: &Cpu) -> u32;
}

/// The engines for `isa`.
pub fn processor<I: Isa>(isa: I) -> Box<dyn Processor> {
    Box::new(Engines {
        isa,
        decoded: DecodeCache::default(),
        blocks: BlockEngine::default(),
    })
}

struct Engines<I: Isa> {
    isa: I,
    decoded: DecodeCache<I>,
    blocks: BlockEngine<I>,
}

#[inline(always)]
pub(crate) fn stack_top<I: Isa>(cpu: &Cpu) -> u32 {
    cpu.registers[usize::from(I::STACK_POINTER)].wrapping_add(I::STACK_BIAS)
}

impl<I: Isa> Processor for Engines<I> {
    fn reset(&self, cpu: &mut Cpu) {
        self.isa.reset(cpu);
    }

    fn step(
        &mut self,
        state: &mut State,
        deadline: u64,
        log: Option<&mut Vec<Access>>,
    ) -> Result<(), Halt> {
        stepper::step(&self.isa, &mut self.decoded, state, deadline, log)
    }

    fn run(&mut self, state: &mut State, engine: Engine, limits: Limits) -> Result<(), Halt> {
        self.dispatch(state, engine, limits)
    }

    fn compiled_blocks(&self) -> usize {
        self.blocks.compiled_blocks()
    }

    fn add_block_counts(&self, sites: &mut SiteTable) {
        self.blocks.add_counts(sites);
    }

    fn clear_block_counts(&mut self) {
        self.blocks.clear_counts();
    }

    fn drop_translations(&mut self, sites: &mut SiteTable) {
        self.blocks.drop_all(sites);
        self.decoded.clear();
    }

    fn exit_value(&self, state: &State) -> Option<u32> {
        stepper::is_at_exit(&self.isa, state).then(|| self.isa.return_value(&state.cpu))
    }

    fn instruction(&self, state: &State, address: u32) -> Option<Instruction> {
        let decoded = self.isa.decode(address, &|at| state.fetch(at)).ok()?;
        let (mnemonic, operands) = self.disassemble(state, address);
        Some(Instruction::new(&self.isa, &decoded, mnemonic, operands))
    }

    fn flow(&self, memory: &Memory, address: u32) -> Option<(Flow, u32)> {
        let fetch = |at| memory.flash.read(Width::Word, at).map(|word| word as u16);
        let decoded = self.isa.decode(address, &fetch).ok()?;
        Some((decoded.flow, decoded.next))
    }

    fn disassemble(&self, state: &State, address: u32) -> (String, String) {
        self.isa.disassemble(address, &|at| state.fetch(at))
    }

    fn interpreter(&self) -> &dyn Interpreter {
        &self.isa
    }

    fn effect(&self, state: &State, address: u32) -> Option<Effect> {
        let decoded = self.isa.decode(address, &|at| state.fetch(at)).ok()?;
        Some(Effect::of(&self.isa, &decoded))
    }

    fn stylist(&self) -> &dyn Stylist {
        &self.isa
    }

    fn reader(&self) -> &dyn Reader {
        &self.isa
    }

    fn step_shadowed(
        &mut self,
        state: &mut State,
        deadline: u64,
        shadow: &mut Shadow,
    ) -> Result<(), Halt> {
        shadow.follow(&self.isa, &mut self.decoded, state, deadline)
    }

    fn run_shadowed(
        &mut self,
        state: &mut State,
        engine: Engine,
        limits: Limits,
        shadow: &mut Shadow,
    ) -> Result<(), Halt> {
        self.dispatch_shadowed(state, engine, limits, shadow)
    }

    fn calling_convention(&self) -> CallingConvention {
        self.isa.calling_convention()
    }

    fn bus_effects(&self) -> BusEffects {
        self.isa.bus_effects()
    }

    fn stack_top(&self, cpu: &Cpu) -> u32 {
        stack_top::<I>(cpu)
    }

    fn set_stack_top(&self, cpu: &mut Cpu, top: u32) {
        cpu.registers[usize::from(I::STACK_POINTER)] = top.wrapping_sub(I::STACK_BIAS);
    }

    fn prepare_call(&self, arguments: &[Argument], return_address: u32) -> CallSetup {
        self.isa.prepare_call(arguments, return_address)
    }

    fn return_value(&self, cpu: &Cpu) -> u32 {
        self.isa.return_value(cpu)
    }
}
