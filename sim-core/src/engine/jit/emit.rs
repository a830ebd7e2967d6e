//! Turns the actions of a block into machine code: the main path first, then its departures.

// `dynasm!` converts every register that is a variable.
#![allow(clippy::useless_conversion)]

use std::mem::offset_of;
use std::ops::Range;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::actions::{Action, Address, Area, BlockLayout, DepartureId, Layout, Place, Way};
use super::allocate::{Allocator, Locations, TooManyValues};
use super::exits::Successor;
use super::graph::{Graph, Id, Node, Op};
use super::schedule::{Lifetimes, Schedule};
use super::services::GaugeCall;
use super::x64::{self, Assembler, Memory, Operand, Register, SCRATCH, Size, x64};
use super::{deferred, native};
use crate::call_tree::Transfer;
use crate::engine::blocks::Version;
use crate::engine::translate::Exit;
use crate::isa::{Cpu, Width};

/// Everything that the code of one block is made from.
pub struct Plan<'a> {
    pub graph: &'a Graph,
    pub schedule: &'a Schedule,
    pub layout: &'a Layout,
    pub exits: &'a [Exit],
    /// By exit.
    pub successors: &'a [Option<Successor>],
    pub most_cycles: u32,
    pub version: Version,
    pub blocks: BlockLayout,
    /// See [`follow_for`](super::helpers::follow_for).
    pub follow: fn(Transfer) -> usize,
}

/// Code that runs at any address.
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// The offset of each [`Action::Boundary`]. See [`native::Code`] for the other entries.
    pub entries: Vec<usize>,
}

impl Plan<'_> {
    pub fn assemble(&self) -> Option<Assembled> {
        let mut code = Assembler::new(0);
        let (start, too_late) = (code.new_dynamic_label(), code.new_dynamic_label());
        code.extend([0; native::CHECKED_ENTRY]);
        x64!(code; cmp r14, DWORD self.most_cycles as i32; jbe =>too_late; =>start);
        assert_eq!(code.offset().0, native::ENTRY);
        let main = &self.schedule.main;
        let mut runs = vec![(None, main.as_slice(), Locations::default())];
        let (mut gauge_calls, mut entries) = (Vec::new(), Vec::new());
        let stop = code.new_dynamic_label();
        while let Some((label, actions, at)) = runs.pop() {
            if let Some(label) = label {
                x64!(code; =>label);
            }
            let lifetimes = Lifetimes::new(self.graph, actions, &self.schedule.departures);
            let mut emitter = Emitter {
                plan: self,
                start,
                stop,
                entries: &mut entries,
                values: Allocator::new(&mut code, self.graph, lifetimes, at),
                carry: None,
                gauge_calls: Vec::new(),
                later: Vec::new(),
            };
            for action in actions {
                emitter.action(action).ok()?;
            }
            runs.extend(emitter.later);
            gauge_calls.extend(emitter.gauge_calls);
        }
        gauge_calls.iter().for_each(|call| call.emit(&mut code));
        x64!(code; =>too_late; mov eax, native::encode(Way::Resume(0)); =>stop; ret);
        let bytes = code.finalize().ok()?;
        Some(Assembled { bytes, entries })
    }
}

/// Emits one run of actions.
pub struct Emitter<'a, 'b> {
    pub plan: &'a Plan<'a>,
    pub start: DynamicLabel,
    /// Of a `ret`.
    stop: DynamicLabel,
    entries: &'b mut Vec<usize>,
    pub values: Allocator<'b>,
    /// The value that the host's carry flag holds.
    pub carry: Option<Id>,
    /// Those that lie out of its way.
    pub gauge_calls: Vec<GaugeCall>,
    /// The departures that it refers to. The last is emitted next, so it needs no label.
    later: Vec<(Option<DynamicLabel>, &'a [Action], Locations)>,
}

type Emitted = Result<(), TooManyValues>;

impl Emitter<'_, '_> {
    fn action(&mut self, action: &Action) -> Emitted {
        self.values.lifetimes.advance(self.plan.graph, action);
        self.save_carry(action)?;
        match *action {
            Action::Boundary(member, threshold) => self.boundary(member, threshold),
            Action::Compute(id) => self.compute(id)?,
            Action::Get(place, id) => self.values.found(place, id),
            Action::Assign(place, id) => self.values.assign(place, Some(id)),
            Action::Put(place, id) => self.values.put(place, id)?,
            Action::Forget(place) => self.values.vacate(place)?,
            Action::Load(id, width, address) => self.load(id, width, address)?,
            Action::Store(id, width, address) => self.store(id, width, address)?,
            Action::LoadPort(id, access) => self.load_port(id, access)?,
            Action::StorePort(id, access) => self.store_port(id, access),
            Action::Check(id, ref range, departure) => {
                let register = self.values.in_register(id)?;
                let outside = self.label_for(departure);
                self.jump_unless_in(register, *range.start()..range.end() + 1, outside);
            }
            Action::DepartIf(a, b, if_equal, departure) => {
                self.depart_if(a, b, if_equal, departure)?
            }
            Action::Depart(departure) => self.defer(None, departure),
            Action::MoveStack(change, top) => self.move_stack(change, top),
            Action::Serve(function, member, id) => self.serve(function, member, id),
            Action::Defer(recipe) => self
                .values
                .put_number(Place::Deferred(deferred::NUMBER), recipe),
            Action::Chain(exit) => self.chain(exit),
            Action::ChainToStoppable(exit) => self.chain_to_stoppable(exit),
            Action::Follow(exit, target) => self.follow(exit, target),
            Action::Return(way) => self.leave(way),
        }
        self.values.end_action();
        Ok(())
    }

    fn boundary(&mut self, member: usize, threshold: u32) {
        self.values.lose_registers();
        self.entries.push(self.values.code.offset().0);
        x64!(self.values.code
            ; mov eax, native::encode(Way::Resume(member))
            ; cmp r14, threshold as i32
            ; jbe =>self.stop
        );
    }

    fn defer(&mut self, label: Option<DynamicLabel>, departure: DepartureId) {
        let actions = &self.plan.schedule.departures[departure];
        self.later.push((label, actions, self.values.at.clone()));
    }

    /// No value may move between this and the jump.
    pub fn label_for(&mut self, departure: DepartureId) -> DynamicLabel {
        let label = self.values.code.new_dynamic_label();
        self.defer(Some(label), departure);
        label
    }

    fn compute(&mut self, id: Id) -> Emitted {
        let (op, mut a, mut b) = match self.plan.graph.node(id) {
            Node::Binary(op, a, b) => (op, a, b),
            Node::ByteSum(a, b, carry) => return self.add_bytes(id, [a, b, carry]),
            _ => unreachable!("only operations are scheduled"),
        };
        let values = &mut self.values;
        if values.expiring(b).is_some() && op.commutes() && values.expiring(a).is_none() {
            (a, b) = (b, a);
        }
        let to = match values.expiring(a) {
            Some(register) => register,
            None => values.take_register()?,
        };
        let constant = self.plan.graph.as_constant(b);
        match (op, values.holder(a), values.holder(b), constant) {
            (Op::And, _, _, Some(0xff)) => values.copy(to, Size::Byte, a),
            (Op::And, _, _, Some(0xffff)) => values.copy(to, Size::Word, a),
            (Op::Shl, Some(a), _, Some(1)) if a != to => {
                x64::load_sum(values.code, to, Memory::Indexed(a, a, 0));
            }
            (Op::Add, Some(a), _, Some(b)) if a != to => {
                x64::load_sum(values.code, to, Memory::Offset(a, b as i32));
            }
            (Op::Add, Some(a), Some(b), _) if a != to => {
                x64::load_sum(values.code, to, Memory::Indexed(a, b, 0));
            }
            _ => {
                values.copy(to, Size::Long, a);
                let right = values.operand(b)?;
                x64::operate(values.code, op, to, right);
            }
        }
        values.define(to, id);
        Ok(())
    }

    fn depart_if(&mut self, a: Id, b: Id, if_equal: bool, departure: DepartureId) -> Emitted {
        let left = self.values.in_register(a)?;
        let right = self.values.operand(b)?;
        let label = self.label_for(departure);
        let code = &mut *self.values.code;
        x64::compare(code, left, right);
        if if_equal {
            x64!(code; je =>label);
        } else {
            x64!(code; jne =>label);
        }
        Ok(())
    }

    fn load(&mut self, id: Id, width: Width, address: Address) -> Emitted {
        let base = self.base(address)?;
        let to = self.values.take_register()?;
        self.access((width, false), address, base, |code, memory, size| {
            x64::load(code, to, size, Operand::Memory(memory));
        });
        self.values.define(to, id);
        Ok(())
    }

    fn store(&mut self, id: Id, width: Width, address: Address) -> Emitted {
        let base = self.base(address)?;
        let from = self.values.in_register(id)?;
        self.access((width, true), address, base, |code, memory, size| {
            x64::store(code, memory, size, from);
        });
        Ok(())
    }

    fn base(&mut self, address: Address) -> Result<Option<Register>, TooManyValues> {
        let base = address.base().map(|id| self.values.in_register(id));
        base.transpose()
    }

    /// Every access to guest memory is made here, and only to an address that has been bounded.
    fn access(
        &mut self,
        (width, is_store): (Width, bool),
        address: Address,
        base: Option<Register>,
        instruction: impl Fn(&mut Assembler, Memory, Size),
    ) {
        let size = match width {
            Width::Byte => Size::Byte,
            Width::Word => Size::Word,
        };
        match (address, base) {
            (Address::Within(area, _, offset), _) => {
                let memory = self.guest_memory(area, base, offset);
                instruction(self.values.code, memory, size);
                self.mark((area, is_store), (base, offset), size);
            }
            (Address::Among(areas, _, departure), Some(register)) => {
                let (nowhere, done) = (self.label_for(departure), self.new_label());
                for &area in areas {
                    let (starts, elsewhere) =
                        (self.plan.layout.starts(area, width), self.new_label());
                    if !starts.is_empty() {
                        self.jump_unless_in(register, starts, elsewhere);
                        let memory = self.guest_memory(area, base, 0);
                        instruction(self.values.code, memory, size);
                        self.mark((area, is_store), (base, 0), size);
                        x64!(self.values.code; jmp =>done; =>elsewhere);
                    }
                }
                x64!(self.values.code; jmp =>nowhere; =>done);
            }
            (Address::Among(..), None) => unreachable!("such an address is its own base"),
        }
    }

    /// Sets the marks of an access that has been bounded, if the code sets marks.
    fn mark(&mut self, (area, is_store): (Area, bool), at: (Option<Register>, i32), size: Size) {
        if let Some(first) = self.plan.layout.first_mark(area, is_store) {
            let mark = match at {
                (Some(base), offset) => Memory::Indexed(SCRATCH, base, first as i32 + offset),
                (None, offset) => Memory::Offset(SCRATCH, first as i32 + offset),
            };
            let marks = offset_of!(Cpu, marks) - offset_of!(Cpu, registers);
            x64::load_address(self.values.code, SCRATCH, Memory::Cpu(marks as i32));
            x64::store_constant(self.values.code, mark, size, 0x0101);
        }
    }

    pub fn new_label(&mut self) -> DynamicLabel {
        self.values.code.new_dynamic_label()
    }

    fn guest_memory(&mut self, area: Area, base: Option<Register>, offset: i32) -> Memory {
        let origin = match (area, base) {
            (Area::Ram | Area::RamBelowCode | Area::RamAboveCode, _) => x64::RAM_BASE,
            (Area::Flash, _) => {
                x64::load_address(self.values.code, SCRATCH, Memory::Frame(x64::FLASH_BASE));
                SCRATCH
            }
            (Area::Registers, Some(index)) => return Memory::GuestRegister(index),
            (Area::Registers, None) => return Memory::Cpu(4 * offset),
        };
        match base {
            Some(base) => Memory::Indexed(origin, base, offset),
            None => Memory::Offset(origin, offset),
        }
    }

    fn jump_unless_in(&mut self, register: Register, range: Range<u32>, label: DynamicLabel) {
        let code = &mut *self.values.code;
        let distance = Memory::Offset(register, range.start.wrapping_neg() as i32);
        x64::load_sum(code, SCRATCH, distance);
        x64!(code; cmp eax, range.len() as i32; jae =>label);
    }
}
