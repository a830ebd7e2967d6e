//! Records the accesses to peripherals that are [quiet](crate::isa::Peripherals::read_quietly).

use super::Recorder;
use crate::engine::jit::actions::{Action, PortAccess, Way};
use crate::engine::jit::helpers;
use crate::engine::jit::term::Term;
use crate::isa::{Isa, Width};

impl<'a, I: Isa> Recorder<'a, I> {
    pub(super) fn load_port(&mut self, width: Width, at: Term) -> Option<Term<'a>> {
        let address = self.port_address(width, at)?;
        let sample = self.state.peripherals.read_quietly(width, address)?;
        let access = self.port_access(
            helpers::load_port_for::<I>(self.layout.marks.is_some()),
            width,
            address,
        );
        let value = self.graph.borrow_mut().input(width.mask(), sample.into());
        self.push(Action::LoadPort(value, access));
        Some(Term::Node(self.graph, value))
    }

    pub(super) fn store_port(&mut self, width: Width, at: Term, value: Term) -> Option<()> {
        let address = self.port_address(width, at)?;
        let is_quiet = self.state.peripherals.may_write_quietly(width, address);
        (is_quiet && !self.members[self.member].may_repeat_store).then(|| {
            let access = self.port_access(
                helpers::store_port_for::<I>(self.layout.marks.is_some()),
                width,
                address,
            );
            self.push(Action::StorePort(value.id(self.graph), access));
        })
    }

    /// Only an address that the instruction holds will do. By a pointer, even a known one, the
    /// ISA may reach a register of the CPU, or take other cycles.
    fn port_address(&self, width: Width, at: Term) -> Option<u32> {
        let Term::Number(address) = at else {
            return None;
        };
        let is_memory = self.state.memory.read_data(width, address).is_some();
        (!is_memory && !self.is_irregular && !self.is_stoppable).then_some(address)
    }

    fn port_access(&mut self, function: usize, width: Width, address: u32) -> PortAccess {
        let member = &self.members[self.member];
        self.port_guesses.push(self.member);
        PortAccess {
            function,
            width,
            address,
            end: member.start + u32::from(member.instruction.cycles),
            departure: self.departure(Way::Resume(self.member)),
        }
    }
}
