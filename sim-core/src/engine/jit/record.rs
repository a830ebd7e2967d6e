//! Records what a block does, by running [`Isa::execute`] on terms instead of numbers.

mod accesses;
mod ports;

use std::cell::RefCell;

use super::actions::{
    Action, Address, Area, Departure, DepartureId, Layout, Place, Recording, Way,
};
use super::bounds::Bounds;
use super::graph::{Graph, Id, Node, Op};
use super::helpers;
use super::term::Term;
use crate::Flow;
use crate::engine::State;
use crate::engine::blocks::Version;
use crate::engine::context::Served;
use crate::engine::translate::{Block, Member};
use crate::isa::{Control, Domain, Flags, Isa, Request, StackChange, Trap, Value, Width};

/// Records `block`, which is about to run. No guess is made about the `irregular` members.
pub fn record<I: Isa>(
    isa: &I,
    state: &State,
    layout: &Layout,
    (block, version): (&Block<I>, Version),
    irregular: &[usize],
) -> Recording {
    let graph = RefCell::default();
    let mut recorder = Recorder::<I> {
        graph: &graph,
        state,
        bounds: Bounds::new(layout.clone()),
        actions: Vec::new(),
        departures: Vec::new(),
        read: Vec::new(),
        assigned: Vec::new(),
        samples: Vec::new(),
        members: &block.members,
        is_stoppable: version == Version::Stoppable,
        member: 0,
        port_guesses: Vec::new(),
        is_irregular: false,
        needed_flags: 0,
        last_store: None,
        deepest_push: None,
        layout,
        isa,
    };
    let last = recorder.run(block, irregular);
    let last = recorder.departure(last);
    recorder.push(Action::Depart(last));
    let mut guesses = recorder.bounds.finish(&mut recorder.actions);
    guesses.extend(recorder.port_guesses.iter().map(|&member| (member, member)));
    Recording {
        graph: graph.take(),
        actions: recorder.actions,
        departures: recorder.departures,
        guesses,
        sets_marks: layout.marks.is_some(),
    }
}

struct Recorder<'a, I: Isa> {
    graph: &'a RefCell<Graph>,
    state: &'a State,
    bounds: Bounds,
    actions: Vec<(Id, Action)>,
    departures: Vec<Departure>,
    read: Vec<(Place, Id)>,
    assigned: Vec<(Place, Id)>,
    /// What the places that were forgotten had held.
    samples: Vec<(Place, u32)>,
    members: &'a [Member<I>],
    /// Then it leaves the peripherals to the block engine.
    is_stoppable: bool,
    member: usize,
    /// The members that take an access to a peripheral to be quiet.
    port_guesses: Vec<usize>,
    is_irregular: bool,
    needed_flags: Flags,
    /// Its base and offset.
    last_store: Option<(Id, i32)>,
    deepest_push: Option<Push<'a>>,
    layout: &'a Layout,
    isa: &'a I,
}

#[derive(Clone, Copy)]
struct Push<'a> {
    base: Id,
    offset: i32,
    /// The low mark without the pushes from this base.
    low_before: Term<'a>,
}

impl<'a, I: Isa> Recorder<'a, I> {
    /// Returns the way out that is left when no other was taken.
    fn run(&mut self, block: &Block<I>, irregular: &[usize]) -> Way {
        let isa = self.isa;
        let mut exit = 0;
        for (index, member) in block.members.iter().enumerate() {
            self.member = index;
            self.is_irregular = irregular.contains(&index);
            self.needed_flags = member.needed_flags;
            if self.is_stoppable {
                self.settle();
                self.push(Action::Boundary(index, member.threshold()));
                self.needed_flags = member.written_flags;
            }
            let instruction = &member.instruction;
            if member.is_guarded {
                let waits = self.get(Place::InterruptWaits);
                // It is no constant, so this cannot fail.
                let _ = self.depart_if(waits, Way::Resume(index));
            }
            let mut control = isa.execute(self, instruction.opcode, &instruction.operands);
            let has_flags = block.deferred_flags(index) == 0;
            if control.is_err()
                && has_flags
                && !self.is_stoppable
                && matches!(instruction.flow, Flow::Next | Flow::Branch(_))
            {
                control = Ok(self.serve(member));
            }
            match control {
                Ok(Control::Next) => {}
                Ok(Control::TakenIf(condition)) => {
                    if self.depart_if(condition, Way::Exit(exit)).is_err() {
                        break;
                    }
                    self.bounds.close();
                    exit += 1;
                }
                Ok(Control::Goto(target)) => {
                    let target = target.id(self.graph);
                    if self.graph.borrow().as_constant(target) == Some(block.exits[exit].target) {
                        break;
                    }
                    return Way::Goto(exit, target);
                }
                Err(Trap) => return Way::Resume(index),
            }
        }
        Way::Exit(exit)
    }

    /// Brings the CPU up to date, and forgets all that is known of it.
    fn settle(&mut self) {
        self.put(|_| true);
        self.forget(|_| true);
        self.deepest_push = None;
        self.bounds.close();
    }

    /// Leaves a member that needs more than RAM and flash to the stepper's domain.
    fn serve(&mut self, member: &Member<I>) -> Control<Term<'a>> {
        self.settle();
        let served = self.graph.borrow_mut().input(3, Served::Next as u32);
        let function = helpers::serve_for::<I>(member.instruction.opcode);
        let address = std::ptr::from_ref(member).expose_provenance();
        self.push(Action::Serve(function, address, served));
        let is = |how: Served| (Term::Node(self.graph, served) ^ how as u32).is_zero();
        let (must_leave, is_taken) = (is(Served::Leave), is(Served::Taken));
        // It is no constant, so this cannot fail.
        let _ = self.depart_if(must_leave, Way::Resume(self.member));
        match member.instruction.flow {
            Flow::Next => Control::Next,
            _ => Control::TakenIf(is_taken),
        }
    }

    fn push(&mut self, action: Action) {
        self.actions.push((self.graph.borrow().end(), action));
    }

    fn departure(&mut self, way: Way) -> DepartureId {
        let changes = self.assigned.clone();
        self.departures.push(Departure { way, changes });
        self.departures.len() - 1
    }

    /// Fails, and records nothing, if the condition always holds.
    fn depart_if(&mut self, condition: Term, way: Way) -> Result<(), Trap> {
        let (condition, zero) = (condition.id(self.graph), Term::from(0).id(self.graph));
        let graph = self.graph.borrow();
        if let Some(constant) = graph.as_constant(condition) {
            return if constant == 0 { Ok(()) } else { Err(Trap) };
        }
        let (tested, negated) = match graph.with_constant(Op::Xor, condition) {
            Some((bit, 1)) if graph.bits(bit) == 1 => (bit, true),
            _ => (condition, false),
        };
        let departure = self.departure(way);
        self.push(match graph.node(tested) {
            Node::Binary(Op::Equal, a, b) => Action::DepartIf(a, b, !negated, departure),
            _ => Action::DepartIf(tested, zero, negated, departure),
        });
        Ok(())
    }

    fn get(&mut self, place: Place) -> Term<'a> {
        let mut known = self.assigned.iter().chain(&self.read);
        if let Some(&(_, id)) = known.find(|(known, _)| *known == place) {
            return Term::Node(self.graph, id);
        }
        let cpu = &self.state.cpu;
        let (bits, sample) = match place {
            Place::Register(index) => (
                self.isa.register_bits(index),
                cpu.registers[usize::from(index)],
            ),
            Place::Flag(flag) => (1, cpu.flag(flag)),
            Place::StackLow | Place::StackBorrowed | Place::Deferred(_) => (u32::MAX, 0),
            Place::InterruptWaits => (1, 0),
        };
        let forgotten = self.samples.iter().rfind(|(known, _)| *known == place);
        let sample = forgotten.map_or(sample, |&(_, sample)| sample & bits);
        let id = self.graph.borrow_mut().input(bits, sample);
        self.read.push((place, id));
        self.push(Action::Get(place, id));
        Term::Node(self.graph, id)
    }

    fn assign(&mut self, place: Place, value: Term) {
        let id = value.id(self.graph);
        match self.assigned.iter_mut().find(|(known, _)| *known == place) {
            Some(entry) => entry.1 = id,
            None => self.assigned.push((place, id)),
        }
        if let Place::Register(_) = place {
            self.push(Action::Assign(place, id));
        }
    }

    /// Brings these places up to date, for an action that reads them in the CPU.
    fn put(&mut self, is_chosen: impl Fn(Place) -> bool) {
        for (place, id) in self.assigned.clone() {
            if is_chosen(place) {
                self.push(Action::Put(place, id));
            }
        }
    }

    /// For an action that may change these places in the CPU. They are up to date.
    fn forget(&mut self, is_chosen: impl Fn(Place) -> bool) {
        let is_chosen = |(place, _): &mut (Place, Id)| is_chosen(*place);
        let mut places: Vec<_> = self.read.extract_if(.., is_chosen).collect();
        places.extend(self.assigned.extract_if(.., is_chosen));
        for (place, id) in places {
            self.samples.push((place, self.graph.borrow().sample(id)));
            self.push(Action::Forget(place));
        }
    }
}

impl<'a, I: Isa> Domain for Recorder<'a, I> {
    type Value = Term<'a>;

    fn register(&mut self, index: u8) -> Term<'a> {
        self.get(Place::Register(index))
    }

    fn set_register(&mut self, index: u8, value: Term<'a>) {
        self.assign(Place::Register(index), value);
    }

    fn flag(&mut self, flag: u8) -> Term<'a> {
        self.get(Place::Flag(flag % 16))
    }

    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Term<'a>) {
        if self.needed_flags & (1 << flag) != 0 {
            let value = value(self);
            self.assign(Place::Flag(flag % 16), value);
        }
    }

    fn load(&mut self, width: Width, at: Term<'a>) -> Result<Term<'a>, Trap> {
        if let Some(value) = self.load_port(width, at) {
            Ok(value)
        } else if self.state.memory.unified {
            self.load_from(&[Area::Ram, Area::Flash, Area::Registers], width, at)
        } else {
            self.load_from(&[Area::Ram, Area::Registers], width, at)
        }
    }

    fn store(&mut self, width: Width, at: Term<'a>, value: Term<'a>) -> Result<(), Trap> {
        if self.store_port(width, at, value).is_some() {
            return Ok(());
        }
        let areas: &[Area] = match self.layout.code_in_ram.is_empty() {
            true => &[Area::Ram, Area::Registers],
            false => &[Area::RamBelowCode, Area::RamAboveCode, Area::Registers],
        };
        let address = self.locate(areas, width, at)?;
        self.last_store = match address {
            Address::Within(_, base, offset) => base.map(|base| (base, offset)),
            Address::Among(..) => {
                self.forget(self.is_mapped());
                None
            }
        };
        self.push(Action::Store(value.id(self.graph), width, address));
        Ok(())
    }

    fn load_program(&mut self, at: Term<'a>) -> Result<Term<'a>, Trap> {
        self.load_from(&[Area::Flash], Width::Byte, at)
    }

    fn resolve(&self, _: Term<'a>) -> Option<u32> {
        None
    }

    fn move_stack(&mut self, change: StackChange, top: Term<'a>) {
        if change == StackChange::Pushed {
            return self.pushed(top);
        }
        let is_gauge = |place| matches!(place, Place::StackLow | Place::StackBorrowed);
        self.put(is_gauge);
        self.forget(is_gauge);
        self.deepest_push = None;
        self.push(Action::MoveStack(change, top.id(self.graph)));
    }

    fn request(&mut self, _: Request, condition: Term<'a>) -> Result<(), Trap> {
        self.depart_if(condition, Way::Resume(self.member))
    }
}
