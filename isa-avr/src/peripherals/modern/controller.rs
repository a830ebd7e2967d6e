//! Which interrupt an AVRxm or AVRxt is offered, and when.

use avrhash_sim_core::FaultCause;
use avrhash_sim_core::isa::board::Board;
use avrhash_sim_core::isa::{Bus, Schedule, Width};

use super::hold::Hold;
use super::levels::{LevelRegisters, Levels};
use crate::peripherals::assembly::Assembly;
use crate::peripherals::shared::Shared;
use crate::peripherals::{IoSpace, command, interrupts_enabled};

#[derive(Clone)]
pub struct Controller {
    levels: Levels,
    hold: Hold,
    /// Without the peripherals' own events.
    schedule: Schedule,
    /// The index of the pending source, and its place in the table of vectors.
    offered: Option<(usize, u32)>,
}

impl Controller {
    pub fn new(chip: &mut Assembly) -> Option<Self> {
        let (levels, model) = (Levels::new(&chip.wiring)?, chip.model);
        chip.add(levels.name(), |it| LevelRegisters::new(it, model));
        Some(Self {
            levels,
            hold: Hold::new(&mut chip.wiring)?,
            schedule: Schedule::default(),
            offered: None,
        })
    }

    /// Whether an access to `register` that changes no request would leave it as it is.
    #[inline]
    pub fn ignores(&self, board: &Board<Shared>, register: u16) -> bool {
        !self.hold.is_on() && !self.hold.is_key_register(register) && self.levels.is_settled(board)
    }

    /// Adds its part to the board's schedule.
    #[inline]
    pub fn offer(&self, board: Schedule) -> (Schedule, Option<u32>) {
        let events = board.next_event.into_iter().chain(self.schedule.next_event);
        let schedule = Schedule {
            next_event: events.min(),
            ..self.schedule
        };
        (schedule, self.offered.map(|(_, place)| place))
    }
}

impl IoSpace {
    /// The controller must know which requests are older than `cycle`.
    #[inline]
    pub(in super::super) fn date_requests(
        &mut self,
        bus: &mut Bus,
        cycle: u64,
    ) -> Result<(), FaultCause> {
        let is_overdue = self
            .board
            .schedule()
            .next_event
            .is_some_and(|it| it < cycle);
        if is_overdue && self.controller.is_some() {
            self.board.advance(bus, cycle - 1)?;
            self.sample_requests(cycle - 1);
        }
        Ok(())
    }

    /// Call whenever a flag or an enable may have changed, at `cycle`.
    #[inline]
    pub(in super::super) fn sample_requests(&mut self, cycle: u64) {
        if let Some(controller) = &mut self.controller {
            controller.levels.sample(&self.board, cycle);
            self.reschedule();
        }
    }

    #[inline]
    pub(in super::super) fn reschedule(&mut self) {
        let (Some(controller), board) = (&mut self.controller, &self.board) else {
            return;
        };
        let Controller { levels, hold, .. } = controller;
        if board.requests() == 0 && board.busy() == 0 && !hold.is_on() {
            (controller.schedule, controller.offered) = (Schedule::default(), None);
            return;
        }
        let pending = levels.pending(board).filter(|_| !hold.is_on());
        controller.schedule = Schedule {
            next_event: levels
                .next_event()
                .into_iter()
                .chain(hold.next_event())
                .min(),
            pending: pending.map(|index| board.interrupts()[index].vector),
            may_interrupt: levels.may_interrupt(board),
        };
        controller.offered = pending.map(|index| (index, levels.place(board, index)));
    }

    pub(in super::super) fn read_modern(
        &mut self,
        bus: &mut Bus,
        register: u16,
    ) -> Result<u32, FaultCause> {
        let register = self.parts.virtual_ports.resolve(&self.board.io, register);
        let is_quick = self.last_quick_load == Some(bus.now);
        let cycle = bus.end.saturating_sub(1 + u64::from(is_quick)).max(bus.now);
        self.date_requests(bus, cycle)?;
        let value = self.board.read(bus, Width::Byte, register, cycle)?;
        self.sample_requests(cycle);
        Ok(value.into())
    }

    pub(in super::super) fn write_modern(
        &mut self,
        bus: &mut Bus,
        register: u16,
        value: u8,
    ) -> Result<(), FaultCause> {
        let register = self.parts.virtual_ports.resolve(&self.board.io, register);
        self.date_requests(bus, bus.end)?;
        match &mut self.controller {
            Some(Controller { hold, .. }) if hold.is_key_register(register) => {
                hold.take_key(&mut self.board, value, bus.end);
            }
            _ => {
                self.store(bus, register, value)?;
                self.release_hold();
            }
        }
        self.sample_requests(bus.end);
        Ok(())
    }

    pub(in super::super) fn advance_modern(&mut self, bus: &mut Bus) -> Result<(), FaultCause> {
        if let Some(controller) = &mut self.controller {
            controller.hold.count(&mut self.board, bus.now);
        }
        self.date_requests(bus, bus.now)?;
        self.board.advance(bus, bus.now)?;
        self.sample_requests(bus.now);
        Ok(())
    }

    #[inline]
    pub(in super::super) fn release_hold(&mut self) {
        if let Some(controller) = self.controller.as_mut().filter(|it| it.hold.is_on()) {
            controller.hold.release(&mut self.board);
            self.reschedule();
        }
    }

    /// The CPU has taken the interrupt that was offered.
    pub(in super::super) fn enter_level(&mut self) {
        if let Some(controller) = &mut self.controller
            && let Some((index, _)) = controller.offered
        {
            controller.levels.enter(&mut self.board, index);
            self.reschedule();
        }
    }

    /// RETI, or a write to one of the CPU's own ports.
    pub(in super::super) fn tell_controller(&mut self, bus: &Bus, code: u8) {
        let Some(Controller { levels, hold, .. }) = &mut self.controller else {
            return;
        };
        if code == command::RETURN_FROM_INTERRUPT {
            levels.leave(&mut self.board.io);
        } else if interrupts_enabled(bus) {
            hold.release(&mut self.board);
            if code == command::SPL_WRITTEN {
                hold.start(bus.end);
            }
        }
        self.reschedule();
    }
}
