//! The domain in which instructions become a graph.

use std::ops::Range;

use avrhash_sim_core::isa::{Control, Domain, Request, StackChange, Trap, Width};

use super::code::Code;
use super::term::{Cells, Term, Terms, number};
use crate::compiler::Target;
use crate::compiler::target::members;
use crate::tune::convention::Convention;
use crate::tune::graph::{Bit, Graph, Known, Limb, byte_at, constant};
use crate::tune::location::{CELLS, FIRST_FLAG, STACK_POINTER_HIGH};
use crate::tune::subject::Cause;

/// Among [`Cells`], an instruction's first two loads come after the real ones.
pub const LOADS: Range<usize> = CELLS..CELLS + 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Data,
    Flash,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub width: Width,
    pub address: [Bit; 16],
}

impl Access {
    pub fn known_address(&self) -> Option<u16> {
        Known::of(&self.address).whole()
    }
}

/// What lies behind the CPU.
pub trait Bus {
    fn load(&mut self, graph: &mut Graph, access: Access) -> Result<Limb, Cause>;
    fn store(&mut self, graph: &mut Graph, access: Access, value: Limb) -> Result<(), Cause>;
}

/// The machine during one instruction.
pub struct Cpu<'a, 'b> {
    target: Target,
    terms: &'a Terms,
    graph: &'b mut Graph,
    cells: &'b mut [Limb; CELLS],
    bus: &'b mut dyn Bus,
    /// The instruction takes effect only if this is 1.
    guard: Bit,
    pub grants_requests: bool,
    written: Cells,
    loads: Range<usize>,
    cause: Option<Cause>,
}

/// Where execution goes after an instruction.
pub enum Onward {
    Next,
    TakenIf(Bit),
    /// `None` if that depends on data.
    Goto(Option<u32>),
}

/// What an instruction did, besides changing the cells and the bus.
pub struct Done {
    pub onward: Onward,
    pub written: Cells,
    /// The cells and the loads whose constants met data.
    pub mixed: Cells,
    /// Whether it wrote any data.
    pub handles_data: bool,
}

/// The registers and flags.
pub struct State {
    target: Target,
    pub cells: [Limb; CELLS],
    terms: Terms,
}

impl State {
    pub fn new(target: Target, cells: [Limb; CELLS]) -> Self {
        let terms = Terms::default();
        Self {
            target,
            cells,
            terms,
        }
    }

    /// The address of the newest byte on the stack.
    pub fn stack_top(&self) -> Option<u16> {
        let convention = Convention::of(self.target);
        let halves = [convention.stack_pointer, STACK_POINTER_HIGH];
        let [low, high] = halves.map(|cell| Known::of(&self.cells[usize::from(cell)]).whole());
        Some((high? << 8 | low?).wrapping_add(convention.stack_bias))
    }

    pub fn step(
        &mut self,
        code: &dyn Code,
        address: u32,
        guard: Bit,
        graph: &mut Graph,
        bus: &mut dyn Bus,
    ) -> Result<Done, Cause> {
        let mut cpu = Cpu {
            target: self.target,
            terms: &self.terms,
            graph,
            cells: &mut self.cells,
            bus,
            guard,
            grants_requests: false,
            written: 0,
            loads: LOADS,
            cause: None,
        };
        let control = code.execute(address, &mut cpu);
        let (written, cause) = (cpu.written, cpu.cause);
        let onward = match control.map_err(|Trap| cause.unwrap_or(Cause::Undecodable))? {
            Control::Next => Onward::Next,
            Control::TakenIf(condition) => Onward::TakenIf(condition.bits(graph)[0]),
            Control::Goto(target) => Onward::Goto(number(&target.bits(graph))),
        };
        let is_data = |cell: usize| Known::of(&self.cells[cell]).whole().is_none();
        let data_flags = Cells::from(Convention::of(self.target).data_flags) << FIRST_FLAG;
        Ok(Done {
            onward,
            written,
            mixed: self.terms.finish()
                & (Cells::from(u32::MAX) | data_flags | Cells::MAX << LOADS.start),
            handles_data: members(written).map(usize::from).any(is_data),
        })
    }
}

impl<'a> Cpu<'a, '_> {
    fn read(&self, cell: u8) -> Term<'a> {
        self.terms.limb(self.cells[usize::from(cell)], 1 << cell)
    }

    fn limb(&mut self, value: Term) -> Limb {
        let bits = value.bits(self.graph);
        match self.target {
            Target::Avr => byte_at(&bits, 0),
            Target::Msp430 => std::array::from_fn(|index| bits[index]),
        }
    }

    fn write(&mut self, cell: u8, value: Term) {
        let (value, old) = (self.limb(value), &mut self.cells[usize::from(cell)]);
        *old = match self.guard {
            Bit::ONE => value,
            guard => self.graph.choose(guard, &value, old),
        };
        self.written |= 1 << cell;
    }

    fn is_wide(&self, register: u8) -> bool {
        self.target == Target::Avr && register == Convention::of(self.target).stack_pointer
    }

    fn trap<T>(&mut self, result: Result<T, Cause>) -> Result<T, Trap> {
        result.map_err(|cause| {
            self.cause = Some(cause);
            Trap
        })
    }

    fn access(&mut self, space: Space, width: Width, address: Term) -> Result<Access, Trap> {
        let bits = address.bits(self.graph);
        let address = std::array::from_fn(|index| bits[index]);
        // Every compiler puts its data in the first 64 KB, unless it is told otherwise.
        let is_near = bits[16..].iter().all(|&bit| bit == Bit::ZERO);
        self.trap(
            is_near
                .then_some(Access {
                    space,
                    width,
                    address,
                })
                .ok_or(Cause::Far),
        )
    }

    fn fetch(&mut self, space: Space, width: Width, address: Term) -> Result<Term<'a>, Trap> {
        let access = self.access(space, width, address)?;
        let loaded = self.bus.load(self.graph, access);
        let from = self.loads.next().map_or(0, |it| 1 << it);
        Ok(self.terms.limb(self.trap(loaded)?, from))
    }
}

impl<'a> Domain for Cpu<'a, '_> {
    type Value = Term<'a>;

    fn register(&mut self, index: u8) -> Term<'a> {
        match index {
            _ if self.is_wide(index) => self.read(STACK_POINTER_HIGH) << 8 | self.read(index),
            // An operand that is not a register's number is read too, and not used.
            STACK_POINTER_HIGH.. => 0.into(),
            _ => self.read(index),
        }
    }

    fn set_register(&mut self, index: u8, value: Term<'a>) {
        self.write(index, value);
        if self.is_wide(index) {
            self.write(STACK_POINTER_HIGH, value >> 8);
        }
    }

    fn flag(&mut self, flag: u8) -> Term<'a> {
        self.read(FIRST_FLAG + flag)
    }

    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Term<'a>) {
        let (value, convention) = (value(self), Convention::of(self.target));
        let followed =
            convention.data_flags | convention.clear_flags | 1 << convention.interrupt_flag;
        if followed >> flag & 1 == 1 || value.known().is_some() && self.guard == Bit::ONE {
            return self.write(FIRST_FLAG + flag, value);
        }
        let cell = &mut self.cells[usize::from(FIRST_FLAG + flag)];
        *cell = constant(0);
        cell[0] = Bit::UNKNOWN;
    }

    fn load(&mut self, width: Width, address: Term<'a>) -> Result<Term<'a>, Trap> {
        self.fetch(Space::Data, width, address)
    }

    fn store(&mut self, width: Width, address: Term<'a>, value: Term<'a>) -> Result<(), Trap> {
        let (access, value) = (self.access(Space::Data, width, address)?, self.limb(value));
        let stored = self.bus.store(self.graph, access, value);
        self.trap(stored)
    }

    fn load_program(&mut self, address: Term<'a>) -> Result<Term<'a>, Trap> {
        self.fetch(Space::Flash, Width::Byte, address)
    }

    fn resolve(&self, address: Term<'a>) -> Option<u32> {
        address.known()
    }

    fn move_stack(&mut self, _: StackChange, _: Term<'a>) {}

    fn request(&mut self, _: Request, condition: Term<'a>) -> Result<(), Trap> {
        let is_harmless = self.grants_requests || number(&condition.bits(self.graph)) == Some(0);
        self.trap(is_harmless.then_some(()).ok_or(Cause::SideEffect))
    }
}
