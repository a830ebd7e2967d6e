//! The ports of the AVRxm and AVRxt. Nothing outside drives them, so an input follows its pull-up.

use std::collections::VecDeque;

use avrhash_sim_core::isa::Bit;
use avrhash_sim_core::isa::board::{Forecast, Peripheral, QuietWrite, Registers, Trigger};

use super::Names;
use crate::devices::Core;
use crate::peripherals::classic::EDGE_DELAY;
use crate::peripherals::shared::{Context, Shared, Wiring, always};

/// Offsets from DIR. That and OUT are each followed by registers that set, clear and toggle.
const OUTPUT: u16 = 0x04;
const INPUT: u16 = 0x08;
const PIN_CONTROL: u16 = 0x10;
const PORT_BYTES: u16 = 0x20;

/// The first I/O addresses show DIR, OUT, IN and INTFLAGS of some ports.
#[derive(Clone, Default)]
pub struct VirtualPorts {
    /// Its first address, its port's base, and the field that chooses a later port.
    ports: Vec<(u16, u16, Bit)>,
    flags: u16,
}

impl VirtualPorts {
    pub fn new(wiring: &mut Wiring) -> Self {
        let layout = wiring.layout.clone();
        let base = |letter| layout.register(&format!("PORT{letter}_DIR"));
        let instances = layout.instances().filter(|it| it.kind() == "VPORT");
        let ports = instances.filter_map(|instance| {
            let own = instance.name.chars().last()?;
            let choice = format!("PORTCFG_VPCTRLA.VP{own}MAP|PORTCFG_VPCTRLB.VP{own}MAP");
            let choice = layout.bit(&choice);
            let letter = match own.to_digit(10) {
                Some(_) if choice.exists() => wiring.storage(choice.address).map(|_| 'A')?,
                Some(number) => *['A', 'C', 'D', 'R'].get(number as usize)?,
                None => own,
            };
            Some((instance.base?, base(letter)?, choice))
        });
        let flags = layout.register("PORTA_INTFLAGS").zip(base('A'));
        Self {
            ports: ports.collect(),
            flags: flags.map_or(0, |(flags, base)| flags - base),
        }
    }

    /// The register that an address leads to.
    #[inline]
    pub fn resolve(&self, io: &Registers, address: u16) -> u16 {
        if address >= 0x20 {
            return address;
        }
        let port = self.ports.iter().find(|(first, ..)| *first == address & !3);
        port.map_or(address, |&(_, base, choice)| {
            let offset = [0, OUTPUT, INPUT, self.flags][usize::from(address & 3)];
            base + PORT_BYTES * u16::from(io.number(choice)) + offset
        })
    }
}

/// What the PINnCTRL registers say, with a bit for each pin.
#[derive(Clone, Copy, Default)]
struct Settings {
    inverted: u8,
    pulled_up: u8,
    disabled: u8,
    on_rise: u8,
    on_fall: u8,
    on_low: u8,
}

#[derive(Clone)]
pub struct Port {
    core: Core,
    base: u16,
    existing: u8,
    flags: u16,
    /// An XMEGA's interrupts each have a mask of pins. Most have one flag for all of them.
    masks: Vec<u16>,
    enables: Bit,
    /// The XMEGA's MPCMASK. The AVR Dx's PINCONFIG is followed by masks that copy, set and clear.
    several_pins: Option<u16>,

    settings: Settings,
    /// The synchroniser shows a new level one cycle late.
    old_level: u8,
    changed_at: u64,
    /// The pins whose change reaches the flags at each cycle, the oldest first.
    under_way: VecDeque<(u64, u8)>,
}

impl Port {
    pub fn new(wiring: &mut Wiring, name: &str, core: Core) -> Option<Self> {
        let (names, layout) = (Names(name), wiring.layout.clone());
        let base = names.register(wiring, "*_DIR")?;
        let flags = wiring.register(&names.of("*_INTFLAGS"))?;
        wiring.address(base + INPUT);
        for register in layout.registers_of(name) {
            wiring.setting_at(register.address);
        }
        (base..=base + INPUT).for_each(|address| wiring.quiet(address));
        let masks = ["*_INT0MASK|*_INTMASK", "*_INT1MASK"];
        let masks: Vec<_> = masks
            .iter()
            .filter_map(|it| names.register(wiring, it))
            .collect();
        let enables = match names.register(wiring, "*_INTCTRL") {
            Some(control) => Bit::new(control, 0x0f),
            None => always(wiring),
        };
        if masks.len() == 2 {
            for (index, mask) in [(0, 0x03), (1, 0x0c)] {
                let (enable, flag) = (Bit::new(enables.address, mask), Bit::at(flags, index));
                wiring.interrupt(&format!("{name}_INT{index}"), enable, Trigger::Flag(flag));
            }
        } else {
            let trigger = Trigger::StickyFlag(Bit::new(flags, 0xff));
            wiring.interrupt(&names.of("*_PORT|*_INT"), enables, trigger);
        }
        let several_pins = names.register(wiring, "PORTCFG_MPCMASK|*_PINCONFIG");
        let pins = layout
            .fact(name)
            .and_then(|mask| u8::from_str_radix(mask, 16).ok());
        let mut port = Self {
            core,
            base,
            existing: pins.unwrap_or(0xff),
            flags,
            masks,
            enables,
            several_pins: several_pins.and_then(|address| wiring.storage(address)),
            settings: Settings::default(),
            old_level: 0,
            changed_at: 0,
            under_way: VecDeque::new(),
        };
        port.read_settings(&wiring.io);
        Some(port)
    }

    fn read_settings(&mut self, io: &Registers) {
        let pins = |test: &dyn Fn(u8) -> bool| {
            let controls = (0..8).map(|pin| io[self.base + PIN_CONTROL + pin]);
            controls.rfold(0, |pins, control| pins << 1 | u8::from(test(control)))
        };
        let senses = |modes: &[u8]| pins(&|control| modes.contains(&(control & 7)));
        self.settings = match self.core {
            Core::Xt => Settings {
                inverted: pins(&|control| control & 0x80 != 0),
                pulled_up: pins(&|control| control & 0x08 != 0),
                disabled: senses(&[4]),
                on_rise: senses(&[1, 2]),
                on_fall: senses(&[1, 3]),
                on_low: senses(&[5]),
            },
            _ => Settings {
                inverted: pins(&|control| control & 0x40 != 0),
                pulled_up: pins(&|control| matches!(control >> 3 & 7, 3 | 7)),
                disabled: senses(&[7]),
                on_rise: senses(&[0, 1]),
                on_fall: senses(&[0, 2]),
                on_low: senses(&[3]),
            },
        };
    }

    /// The pins that can raise a flag.
    #[inline]
    fn unmasked(&self, io: &Registers) -> u8 {
        match self.core {
            Core::Xt => 0xff,
            _ => self.masks.iter().fold(0, |pins, &mask| pins | io[mask]),
        }
    }

    fn raise(&self, io: &mut Registers, pins: u8) {
        io[self.flags] |= match self.masks[..] {
            [first, second] => {
                u8::from(pins & io[first] != 0) | u8::from(pins & io[second] != 0) << 1
            }
            _ => pins & self.unmasked(io),
        };
    }

    /// A write to DIR, OUT or IN, or to a register that sets, clears or toggles their bits.
    #[inline]
    fn drive(&self, io: &mut Registers, offset: u16, value: u8) {
        let offset = match offset {
            INPUT if self.core == Core::Xt => OUTPUT + 3,
            INPUT => return,
            _ => offset,
        };
        // All four addresses read as the register.
        let first = self.base + (offset & OUTPUT);
        let (old, pins) = (io[first], value & self.existing);
        let new = [pins, old | pins, old & !pins, old ^ pins][usize::from(offset & 3)];
        (first..first + 4).for_each(|address| io[address] = new);
    }

    /// Brings IN up to date. Returns the pins' levels, and those that have changed.
    #[inline]
    fn show(&mut self, io: &mut Registers, now: u64) -> (u8, u8) {
        let (settings, driven) = (self.settings, io[self.base]);
        let floating = (settings.pulled_up ^ settings.inverted) & !driven;
        let level = (io[self.base + OUTPUT] & driven | floating) & !settings.disabled;
        let old = std::mem::replace(&mut io[self.base + INPUT], level & self.existing);
        let changed = old ^ level & self.existing;
        if changed != 0 {
            (self.old_level, self.changed_at) = (old, now);
        }
        (level, changed)
    }

    fn configure(&mut self, io: &mut Registers, pins: u8, change: impl Fn(u8) -> u8) {
        for pin in (0..8).filter(|pin| pins >> pin & 1 != 0) {
            let control = self.base + PIN_CONTROL + pin;
            io[control] = change(io[control]);
        }
        self.read_settings(io);
    }
}

impl Peripheral<Shared> for Port {
    #[inline]
    fn catch_up(&mut self, at: &mut Context) {
        while let Some(&(_, pins)) = self.under_way.front().filter(|it| it.0 <= at.now) {
            self.under_way.pop_front();
            self.raise(at.io, pins);
        }
    }

    fn read(&mut self, at: &mut Context, address: u16) -> Option<u8> {
        if address != self.flags && at.now <= self.changed_at {
            return Some(self.old_level);
        }
        if self.under_way.is_empty() {
            at.steady(address, "but nothing outside the chip drives its pins");
        }
        None
    }

    #[inline]
    fn write(&mut self, at: &mut Context, address: u16, value: u8) -> Option<u8> {
        let offset = address - self.base;
        let shared = self
            .several_pins
            .map(|register| (register, at.io[register]));
        match (offset, shared) {
            (..=INPUT, _) => self.drive(at.io, offset, value),
            (PIN_CONTROL.., Some((mask, pins @ 1..))) if self.core == Core::Xm => {
                self.configure(at.io, pins, |_| value);
                at.io[mask] = 0;
            }
            (PIN_CONTROL..0x18, _) => self.configure(at.io, 1 << (offset & 7), |_| value),
            (_, Some((first, bits))) if self.core == Core::Xt && address > first => {
                let which = usize::from(address - first - 1).min(2);
                self.configure(at.io, value, |old| [bits, old | bits, old & !bits][which]);
            }
            _ => return Some(value),
        }
        None
    }

    fn write_quietly(&mut self, io: &mut Registers, write: QuietWrite, now: u64) -> bool {
        let sensed = self.settings.on_rise | self.settings.on_fall | self.settings.on_low;
        let is_quiet = self.under_way.is_empty() && sensed & self.unmasked(io) == 0;
        if is_quiet {
            self.drive(io, write.address - self.base, write.value);
            self.show(io, now);
        }
        is_quiet
    }

    #[inline]
    fn refresh(&mut self, at: &mut Context) -> Forecast {
        let (settings, driven) = (self.settings, at.io[self.base]);
        let (level, changed) = self.show(at.io, at.now);
        // A floating input reads 0 here, but a board would pull it up.
        let low = settings.on_low & driven & !level;
        let edges = changed & (level & settings.on_rise | !level & settings.on_fall);
        if (edges | low) & self.unmasked(at.io) != 0 {
            self.raise(
                at.io,
                if at.now >= self.changed_at + EDGE_DELAY {
                    low
                } else {
                    0
                },
            );
            if edges | low & changed != 0 {
                self.under_way.push_back((at.now + EDGE_DELAY, edges | low));
            }
            at.note(
                "a port's flags are taken to follow its pins by 3 cycles; the data sheet gives no figure",
            );
        }
        let next = self.under_way.front().filter(|_| at.io.get(self.enables));
        Forecast::interrupt(next.map(|&(cycle, _)| cycle))
    }

    /// A low level goes on asking.
    fn acknowledge(&mut self, _io: &mut Registers, _vector: u32) -> bool {
        self.settings.on_low != 0
    }

    fn runs_in(&self, _io: &Registers, _sleep_mode: u8) -> bool {
        true
    }
}
