//! The interrupt controllers that have levels: the AVRxt's CPUINT and the AVRxm's PMIC. A handler
//! runs with I still set, and only a higher level can interrupt it.
//!
//! A level is one bit here, as in the STATUS register. The least response includes a cycle of the
//! running instruction, so the CPU sees a request one cycle after it is made.

use std::cmp::Reverse;

use avrhash_sim_core::isa::Bit;
use avrhash_sim_core::isa::board::{Board, Forecast, Interrupt, Peripheral, Registers};

use super::system::Sections;
use crate::devices::{Core, Model};
use crate::peripherals::shared::{Context, Shared, Wiring, protected};

const LOWEST_LEVEL: u8 = 1;

#[derive(Clone)]
pub struct Levels {
    kind: Kind,
    /// The levels whose handlers have not returned.
    status: u16,
    /// The vector that comes last within the lowest level.
    last_in_turn: u16,
    round_robin: Bit,

    /// The latest cycle that was sampled.
    now: u64,
    /// The sources that ask, and those of them that began to in that cycle.
    requests: u128,
    new_requests: u128,
    /// The levels that are enabled, those that were before, and since which cycle.
    open: u8,
    open_before: u8,
    open_since: u64,
}

#[derive(Clone, Copy)]
enum Kind {
    /// A register names the one vector of the higher level.
    Cpuint { urgent_vector: u16 },
    /// Each source's enable is its level, and a register enables each level.
    Pmic { control: u16 },
}

/// The controller's registers, as the firmware sees them.
#[derive(Clone)]
pub struct LevelRegisters {
    /// IVSEL and CVT.
    move_vectors: Bit,
    compact: Bit,
    sections: Sections,
    core: Core,
}

impl LevelRegisters {
    pub fn new(wiring: &mut Wiring, model: &Model) -> Option<Self> {
        wiring
            .instance("PMIC")
            .or_else(|| wiring.instance("CPUINT"))?;
        let status = wiring.layout.register("PMIC_STATUS|CPUINT_STATUS")?;
        wiring.read_only(Bit::new(status, 0xff));
        Some(Self {
            move_vectors: wiring.bit("PMIC_CTRL.IVSEL|CPUINT_CTRLA.IVSEL"),
            compact: wiring.bit("CPUINT_CTRLA.CVT"),
            sections: Sections::new(model),
            core: model.core,
        })
    }
}

impl Peripheral<Shared> for LevelRegisters {
    fn write(&mut self, at: &mut Context, address: u16, value: u8) -> Option<u8> {
        let guarded = self.move_vectors.mask | self.compact.mask;
        let kept = value & !guarded | at.io[address] & guarded;
        match address != self.move_vectors.address || kept == value {
            true => Some(value),
            false => protected(at, address, value).or(Some(kept)),
        }
    }

    fn refresh(&mut self, at: &mut Context) -> Forecast {
        let [boot, application] = self.sections.starts(&at.chip.memories);
        at.chip.first_vector = if at.io.get(self.move_vectors) {
            boot
        } else {
            application
        };
        at.chip.has_compact_vectors = self.core == Core::Xt && at.io.get(self.compact);
        Forecast::default()
    }
}

impl Levels {
    pub fn new(wiring: &Wiring) -> Option<Self> {
        let layout = &wiring.layout;
        let kind = match layout.register("PMIC_CTRL") {
            Some(control) => Kind::Pmic { control },
            None => Kind::Cpuint {
                urgent_vector: layout.register("CPUINT_LVL1VEC")?,
            },
        };
        let open = kind.open_levels(&wiring.io);
        Some(Self {
            kind,
            status: layout.register("PMIC_STATUS|CPUINT_STATUS")?,
            last_in_turn: layout.register("PMIC_INTPRI|CPUINT_LVL0PRI")?,
            round_robin: layout.bit("PMIC_CTRL.RREN|CPUINT_CTRLA.LVL0RR"),
            now: 0,
            requests: 0,
            new_requests: 0,
            open,
            open_before: open,
            open_since: 0,
        })
    }

    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Cpuint { .. } => "CPUINT",
            Kind::Pmic { .. } => "PMIC",
        }
    }

    /// Takes in the flags and enables. What is new among them dates from `cycle`.
    #[inline]
    pub fn sample(&mut self, board: &Board<Shared>, cycle: u64) {
        let requests = board.requests();
        if cycle > self.now {
            (self.now, self.new_requests) = (cycle, 0);
        }
        if cycle == self.now {
            self.new_requests |= requests & !self.requests;
        }
        (self.requests, self.new_requests) = (requests, self.new_requests & requests);
        let open = self.kind.open_levels(&board.io);
        if open != self.open {
            (self.open_before, self.open, self.open_since) = (self.open, open, cycle);
        }
    }

    /// Whether [`Levels::sample`] would only note the time.
    #[inline]
    pub fn is_settled(&self, board: &Board<Shared>) -> bool {
        self.requests == board.requests()
            && self.next_event().is_none()
            && self.open == self.kind.open_levels(&board.io)
    }

    /// When the CPU will see what is too new for it now.
    pub fn next_event(&self) -> Option<u64> {
        (self.is_opening() || self.new_requests != 0).then_some(self.now + 1)
    }

    /// The index of the source that the CPU would take.
    pub fn pending(&self, board: &Board<Shared>) -> Option<usize> {
        let (io, sources) = (&board.io, board.interrupts());
        let open = match self.is_opening() {
            true => self.open_before,
            false => self.open,
        };
        let seen = indices(self.requests & !self.new_requests);
        let admitted = seen.filter(|&index| self.admits(io, &sources[index], open));
        admitted.min_by_key(|&index| {
            let (level, vector) = (self.kind.level(io, &sources[index]), sources[index].vector);
            let waits = level == LOWEST_LEVEL && vector <= io[self.last_in_turn].into();
            (Reverse(level), waits, vector)
        })
    }

    /// Which entry of the table serves a source.
    pub fn place(&self, board: &Board<Shared>, index: usize) -> u32 {
        let source = &board.interrupts()[index];
        match board.chip.has_compact_vectors {
            true => 4 - u32::from(self.kind.level(&board.io, source)),
            false => source.vector,
        }
    }

    /// Whether a source may get through that asks already, or is in a peripheral that expects to.
    pub fn may_interrupt(&self, board: &Board<Shared>) -> bool {
        let mut sources = indices(board.requests() | board.sources_of(board.busy()));
        sources.any(|index| self.admits(&board.io, &board.interrupts()[index], self.open))
    }

    /// The CPU has taken the source with this index.
    pub fn enter(&mut self, board: &mut Board<Shared>, index: usize) {
        // If its flag was cleared and rises again during the entry, that is a new request.
        self.requests &= board.requests();
        let (source, io) = (board.interrupts()[index], &mut board.io);
        let level = self.kind.level(io, &source);
        io[self.status] |= level;
        if level == LOWEST_LEVEL && io.get(self.round_robin) {
            io[self.last_in_turn] = source.vector as u8;
        }
    }

    /// RETI.
    pub fn leave(&self, io: &mut Registers) {
        if let Some(highest) = io[self.status].checked_ilog2() {
            io[self.status] ^= 1 << highest;
        }
    }

    fn is_opening(&self) -> bool {
        self.open != self.open_before && self.open_since == self.now
    }

    fn admits(&self, io: &Registers, source: &Interrupt, open: u8) -> bool {
        self.kind.level(io, source) & open > io[self.status]
    }
}

fn indices(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        index
    })
}

impl Kind {
    /// 0 if the source is not enabled.
    fn level(self, io: &Registers, source: &Interrupt) -> u8 {
        let setting = io.number(source.enable);
        match self {
            Self::Cpuint { urgent_vector } => {
                setting << u8::from(source.vector == io[urgent_vector].into())
            }
            Self::Pmic { .. } => (1 << setting) >> 1,
        }
    }

    fn open_levels(self, io: &Registers) -> u8 {
        match self {
            Self::Cpuint { .. } => 0b011,
            Self::Pmic { control } => io[control] & 0b111,
        }
    }
}
