//! The digital ports. Nothing outside drives them, so an input follows its pull-up.

use avrhash_sim_core::isa::board::{Forecast, Peripheral, QuietWrite, Registers, Units};
use avrhash_sim_core::isa::{Bit, Layout};

use crate::devices::Model;
use crate::peripherals::shared::{Context, Shared, Wiring, lose};

/// From a change of a pin to its effect: the synchroniser, then two more stages.
pub const EDGE_DELAY: u64 = 3;

/// A pin, by its bits in PINx and DDRx. The default is one that the chip lacks.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pin {
    pub level: Bit,
    pub direction: Bit,
}

impl Pin {
    /// Such as `PB0`.
    pub fn named(layout: &Layout, name: &str) -> Option<Self> {
        let (port, index) = name.strip_prefix('P')?.split_at_checked(1)?;
        let bit = |register| {
            let address = layout.register(&format!("{register}{port}"))?;
            Some(Bit::at(address, index.parse().ok()?))
        };
        Some(Self {
            level: bit("PIN")?,
            direction: bit("DDR")?,
        })
    }
}

/// The peripherals that must hear of a change of a pin, which the others then need not cost.
#[derive(Default)]
pub struct Watchers(Vec<(Bit, Option<u16>, Units)>);

impl Watchers {
    /// With a `mask` register, only while that is not 0.
    pub fn add(&mut self, pin: Pin, mask: Option<u16>, unit: Units) {
        self.0.push((pin.level, mask, unit));
    }
}

#[derive(Clone)]
pub struct Port {
    pins: u16,
    direction: u16,
    output: u16,
    /// The output register, unless the chip has one for the purpose.
    pull_ups: u16,
    pull_ups_off: Bit,
    existing: u8,
    toggles: bool,
    /// Some pins, the register that must not be 0, and who then watches them.
    watchers: Vec<(u8, Option<u16>, Units)>,

    driven: u8,
    /// The synchroniser shows a new level one cycle late.
    old_level: u8,
    changed_at: u64,
}

impl Port {
    pub fn new(wiring: &mut Wiring, model: &Model, letter: char, all: &Watchers) -> Option<Self> {
        let output = wiring.setting(&format!("PORT{letter}"))?;
        let pins = wiring.register(&format!("PIN{letter}"))?;
        let mut watchers: Vec<(u8, Option<u16>, Units)> = Vec::new();
        for &(pin, mask, unit) in all.0.iter().filter(|(pin, ..)| pin.address == pins) {
            match watchers.iter_mut().find(|it| (it.1, it.2) == (mask, unit)) {
                Some(same) => same.0 |= pin.mask,
                None => watchers.push((pin.mask, mask, unit)),
            }
        }
        let own = model.layout.registers().find(|it| it.address == output)?;
        let direction = wiring.setting(&format!("DDR{letter}"))?;
        for register in [output, pins, direction] {
            wiring.quiet(register);
        }
        Some(Self {
            pins,
            direction,
            output,
            pull_ups: wiring.setting(&format!("PUE{letter}")).unwrap_or(output),
            pull_ups_off: wiring.option("PUD"),
            existing: own.mask as u8,
            toggles: !model.has_trait("whole-register-writes"),
            watchers,
            driven: 0,
            old_level: 0,
            changed_at: 0,
        })
    }

    #[inline]
    fn level(&self, io: &Registers) -> u8 {
        let pulled = match io.get(self.pull_ups_off) {
            true => 0,
            false => io[self.pull_ups],
        };
        io[self.output] & io[self.direction] | pulled & !io[self.direction]
    }

    /// Those that must hear of it when the pins go to `level`.
    #[inline(always)]
    fn concerned(&self, io: &Registers, level: u8) -> Units {
        let changed = level ^ io[self.pins] | io[self.direction] ^ self.driven;
        let is_concerned = |&&(pins, mask, _): &&(u8, Option<u16>, Units)| {
            changed & pins != 0 && mask.is_none_or(|mask| io[mask] != 0)
        };
        let watchers = self.watchers.iter().filter(is_concerned);
        watchers.fold(0, |units, &(.., unit)| units | unit)
    }

    #[inline(always)]
    fn show(&mut self, io: &mut Registers, level: u8, now: u64) {
        self.driven = io[self.direction];
        if level != io[self.pins] {
            self.old_level = std::mem::replace(&mut io[self.pins], level);
            self.changed_at = now;
        }
    }
}

impl Peripheral<Shared> for Port {
    fn read(&mut self, at: &mut Context, address: u16) -> Option<u8> {
        if at.now <= self.changed_at {
            return Some(self.old_level);
        }
        at.steady(address, "but nothing outside the chip drives its pins");
        None
    }

    #[inline]
    fn write(&mut self, at: &mut Context, address: u16, value: u8) -> Option<u8> {
        if address != self.pins {
            return Some(value);
        }
        if !self.toggles && value != 0 {
            return lose(at, address, "this chip cannot toggle a pin that way");
        }
        at.io[self.output] ^= value & self.existing;
        None
    }

    fn write_quietly(&mut self, io: &mut Registers, write: QuietWrite, now: u64) -> bool {
        let (address, new) = match write.address {
            address if address != self.pins => (address, write.stored),
            _ if self.toggles => (self.output, io[self.output] ^ write.value & self.existing),
            _ => return false,
        };
        let old = std::mem::replace(&mut io[address], new);
        let level = self.level(io);
        if self.concerned(io, level) != 0 {
            io[address] = old;
            return false;
        }
        self.show(io, level, now);
        true
    }

    #[inline(always)]
    fn refresh(&mut self, at: &mut Context) -> Forecast {
        let level = self.level(at.io);
        at.notify(self.concerned(at.io, level));
        self.show(at.io, level, at.now);
        Forecast::default()
    }
}
