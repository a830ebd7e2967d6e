//! The domain in which instructions become a graph.

use avrhash_sim_core::isa::{Control, Domain, Isa, Request, StackChange, Trap, Width};

use super::term::{Cells, Term, Terms};
use crate::tune::graph::{Bit, Byte, Graph, Known, constant};
use crate::tune::location::{CELLS, FIRST_FLAG, STACK_POINTER_HIGH};
use crate::tune::subject::{Cause, Subject};

/// The flags that can carry data into a register: C and T. And I, which must not change.
const FOLLOWED_FLAGS: [u8; 3] = [0, 6, 7];
pub const STACK_POINTER: u8 = 32;

/// An instruction set, with its types erased and its code at hand.
pub trait Code {
    fn instruction(&self, address: u32) -> Option<Facts>;
    fn execute<'a>(&self, address: u32, cpu: &mut Cpu<'a, '_>) -> Result<Control<Term<'a>>, Trap>;
}

#[derive(Clone, Copy)]
pub struct Facts {
    pub next: u32,
    pub flow: avrhash_sim_core::Flow,
    pub touches_memory: bool,
    /// Whether it is a store, whose requests are only about the CPU's own ports.
    pub is_port_store: bool,
}

type Decoded<I> = Option<(avrhash_sim_core::isa::Decoded<I>, Facts)>;

/// The flash, decoded as it is met.
struct Flash<I: Isa> {
    isa: I,
    bytes: Vec<u8>,
    decoded: Vec<std::cell::OnceCell<Decoded<I>>>,
}

pub fn code(subject: &Subject) -> Option<Box<dyn Code>> {
    Some(Box::new(Flash {
        isa: avrhash_isa_avr::instruction_set(&subject.mcu)?,
        bytes: subject.flash.clone(),
        decoded: vec![std::cell::OnceCell::new(); subject.flash.len() / 2],
    }))
}

impl<I: Isa> Flash<I> {
    fn decode(&self, address: u32) -> Option<&(avrhash_sim_core::isa::Decoded<I>, Facts)> {
        let decode = || {
            let fetch = |at: u32| {
                let bytes = self.bytes.get(at as usize..)?.first_chunk()?;
                Some(u16::from_le_bytes(*bytes))
            };
            let decoded = self.isa.decode(address, &fetch).ok()?;
            let class = self.isa.classify(&decoded);
            let facts = Facts {
                next: decoded.next,
                flow: decoded.flow,
                touches_memory: class == avrhash_sim_core::InstructionClass::LoadStore,
                is_port_store: matches!(&*self.isa.disassemble(address, &fetch).0, "out" | "sts"),
            };
            Some((decoded, facts))
        };
        let cell = self.decoded.get(address as usize / 2)?;
        cell.get_or_init(decode).as_ref()
    }
}

impl<I: Isa> Code for Flash<I> {
    fn instruction(&self, address: u32) -> Option<Facts> {
        self.decode(address).map(|it| it.1)
    }

    fn execute<'a>(&self, address: u32, cpu: &mut Cpu<'a, '_>) -> Result<Control<Term<'a>>, Trap> {
        let (decoded, facts) = self.decode(address).ok_or(Trap)?;
        cpu.grants_requests = facts.is_port_store;
        self.isa.execute(cpu, decoded.opcode, &decoded.operands)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Data,
    Flash,
}

/// What lies behind the CPU.
pub trait Bus {
    fn load(&mut self, graph: &mut Graph, space: Space, address: [Byte; 2]) -> Result<Byte, Cause>;
    fn store(&mut self, graph: &Graph, address: [Byte; 2], value: Byte) -> Result<(), Cause>;
}

/// The machine during one instruction.
pub struct Cpu<'a, 'b> {
    terms: &'a Terms,
    graph: &'b mut Graph,
    cells: &'b mut [Byte; CELLS],
    bus: &'b mut dyn Bus,
    /// The instruction takes effect only if this is 1.
    guard: Bit,
    grants_requests: bool,
    written: Cells,
    cause: Option<Cause>,
}

/// What an instruction did, besides changing the cells and the bus.
pub struct Done {
    pub control: Control<[Byte; 3]>,
    pub written: Cells,
    /// The cells whose constants met data.
    pub mixed: Cells,
    /// Whether it read any data.
    pub handles_data: bool,
}

/// The registers and flags.
pub struct State {
    pub cells: [Byte; CELLS],
    terms: Terms,
}

impl State {
    pub fn new(cells: [Byte; CELLS]) -> Self {
        let terms = Terms::default();
        Self { cells, terms }
    }

    pub fn stack_pointer(&self) -> Option<u16> {
        number(&[STACK_POINTER, STACK_POINTER_HIGH].map(|cell| self.cells[usize::from(cell)]))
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
            terms: &self.terms,
            graph,
            cells: &mut self.cells,
            bus,
            guard,
            grants_requests: false,
            written: 0,
            cause: None,
        };
        let control = code.execute(address, &mut cpu);
        let (written, cause) = (cpu.written, cpu.cause);
        let mut wide = |term: Term| {
            let [low, high] = term.bytes(graph);
            [low, high, (term >> 16).bytes(graph)[0]]
        };
        let control = match control.map_err(|Trap| cause.unwrap_or(Cause::Undecodable))? {
            Control::Next => Control::Next,
            Control::TakenIf(condition) => Control::TakenIf(wide(condition)),
            Control::Goto(target) => Control::Goto(wide(target)),
        };
        let is_data = |cell: usize| Known::of(&self.cells[cell]).whole().is_none();
        let handles_data = members(written).any(is_data);
        Ok(Done {
            control,
            written,
            mixed: self.terms.finish() & FOLLOWED_CELLS,
            handles_data,
        })
    }
}

const FOLLOWED_CELLS: Cells = 0xffff_ffff | 0x41 << FIRST_FLAG;

pub fn members(mut cells: Cells) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (cells != 0).then(|| cells.trailing_zeros() as usize);
        cells &= cells.wrapping_sub(1);
        lowest
    })
}

/// The number that two bytes make, if it is known.
pub fn number(bytes: &[Byte; 2]) -> Option<u16> {
    let [low, high] = bytes.each_ref().map(|byte| Known::of(byte).whole());
    Some(u16::from_le_bytes([low?, high?]))
}

impl<'a> Cpu<'a, '_> {
    fn read(&self, cell: u8) -> Term<'a> {
        self.terms.byte(self.cells[usize::from(cell)], 1 << cell)
    }

    fn write(&mut self, cell: u8, value: Byte) {
        let old = &mut self.cells[usize::from(cell)];
        *old = match self.guard {
            Bit::ONE => value,
            guard => self.graph.choose(guard, &value, old),
        };
        self.written |= 1 << cell;
    }

    fn trap<T>(&mut self, result: Result<T, Cause>) -> Result<T, Trap> {
        result.map_err(|cause| {
            self.cause = Some(cause);
            Trap
        })
    }

    fn fetch(&mut self, space: Space, address: Term) -> Result<Term<'a>, Trap> {
        let address = address.bytes(self.graph);
        let loaded = self.bus.load(self.graph, space, address);
        Ok(self.terms.byte(self.trap(loaded)?, 0))
    }
}

impl<'a> Domain for Cpu<'a, '_> {
    type Value = Term<'a>;

    fn register(&mut self, index: u8) -> Term<'a> {
        match index {
            STACK_POINTER => self.read(STACK_POINTER_HIGH) << 8 | self.read(index),
            // An operand that is not a register's number is read too, and not used.
            STACK_POINTER_HIGH.. => 0.into(),
            _ => self.read(index),
        }
    }

    fn set_register(&mut self, index: u8, value: Term<'a>) {
        let [low, high] = value.bytes(self.graph);
        self.write(index, low);
        if index == STACK_POINTER {
            self.write(STACK_POINTER_HIGH, high);
        }
    }

    fn flag(&mut self, flag: u8) -> Term<'a> {
        self.read(FIRST_FLAG + flag)
    }

    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Term<'a>) {
        let value = value(self);
        if FOLLOWED_FLAGS.contains(&flag) || value.known().is_some() && self.guard == Bit::ONE {
            let [low, _] = value.bytes(self.graph);
            return self.write(FIRST_FLAG + flag, low);
        }
        let cell = &mut self.cells[usize::from(FIRST_FLAG + flag)];
        *cell = constant(0);
        cell[0] = Bit::UNKNOWN;
    }

    fn load(&mut self, _: Width, address: Term<'a>) -> Result<Term<'a>, Trap> {
        self.fetch(Space::Data, address)
    }

    fn store(&mut self, _: Width, address: Term<'a>, value: Term<'a>) -> Result<(), Trap> {
        let (address, [value, _]) = (address.bytes(self.graph), value.bytes(self.graph));
        let stored = self.bus.store(self.graph, address, value);
        self.trap(stored)
    }

    fn load_program(&mut self, address: Term<'a>) -> Result<Term<'a>, Trap> {
        // Every compiler puts its tables in the first 64 KB.
        match Known::of(&(address >> 16).bytes(self.graph)[0]).whole() {
            Some(0) => self.fetch(Space::Flash, address),
            _ => self.trap(Err(Cause::StrangeLookup)),
        }
    }

    fn resolve(&self, address: Term<'a>) -> Option<u32> {
        address.known()
    }

    fn move_stack(&mut self, _: StackChange, _: Term<'a>) {}

    fn request(&mut self, _: Request, _: Term<'a>) -> Result<(), Trap> {
        let granted = self.grants_requests.then_some(());
        self.trap(granted.ok_or(Cause::SideEffect))
    }
}
