//! A function `f` in assembly, which `main` calls with a pointer to `buffer` and zeros elsewhere.

use avrhash_jobs::advise::{Advice, Advise};
use avrhash_jobs::{Firmware, Options, advise};
use avrhash_sim_core::{Argument, Program, Stop};
use avrhash_tests::load;
use avrhash_toolchain::builtin;

pub const AVR: &str = "atmega128";
pub const MSP430: &str = "msp430f1611";
pub const MSP430X: &str = "msp430f5529";
const BUFFER_BYTES: u32 = 64;

pub fn is_avr(mcu: &str) -> bool {
    mcu.starts_with("at")
}

/// The body's first line is line 1, and ` | ` stands for a new line.
pub fn source(mcu: &str, body: &str) -> String {
    let call = match mcu {
        "attiny26" => "rcall f",
        _ if is_avr(mcu) => "ldi r24, lo8(buffer)\nldi r25, hi8(buffer)\ncall f",
        _ => "mov #buffer, r12\n.irp n, 10, 11, 13, 14, 15\nclr r\\n\n.endr\ncall #f",
    };
    let separator = if is_avr(mcu) { '$' } else { '{' };
    format!(
        ".global f {separator} .type f, @function {separator} f: {}\n.text\n.global main\nmain:\n{call}\nret\n\
         .comm buffer, {BUFFER_BYTES}, 2\n",
        body.replace(" | ", "\n")
    )
}

pub fn assemble(mcu: &str, body: &str) -> Vec<u8> {
    let (target, text) = (builtin::target(mcu).unwrap(), source(mcu, body));
    let read = |name: &str| (name == "f.S").then(|| text.clone().into());
    let linked = builtin::Assembler::new(&target).link(&["f.S".into()], &read);
    linked
        .unwrap_or_else(|errors| panic!("{errors}\n{text}"))
        .elf
}

pub struct Subject {
    pub program: Program,
    pub report: Advise,
    is_avr: bool,
}

impl Subject {
    #[track_caller]
    pub fn new(mcu: &str, body: &str) -> Self {
        let elf = assemble(mcu, body);
        let options = Options {
            max_cycles: 1_000_000,
            ..Options::default()
        };
        let report = advise(&Firmware::image("f", elf.clone()), &options, Some("f")).unwrap();
        assert!(report.ok, "{:?}\n{body}", report.errors);
        Self {
            program: load(&elf),
            report: report.figures,
            is_avr: is_avr(mcu),
        }
    }

    pub fn advice(&self) -> Vec<&Advice> {
        self.report.advice.iter().map(|it| &it.advice).collect()
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.advice().iter().map(|it| it.kind.into()).collect()
    }

    fn address(&self, name: &str) -> u32 {
        self.program.symbols().find(name).unwrap().address
    }

    pub fn flash_bytes(&self) -> i64 {
        (self.address("main") - self.address("f")).into()
    }

    /// All that a caller in C can see of a call with random registers, flags and memory.
    pub fn behaviour(&self, seed: u64) -> (Vec<u32>, Vec<u8>) {
        let address = |name| self.address(name);
        let (mut machine, mut random) = (self.program.machine(), fastrand::Rng::with_seed(seed));
        machine.set_until([address("main")]);
        machine.run();
        machine.set_until([]);
        machine.set_cycle_limit(1_000_000);
        let (all, mask, flags) = if self.is_avr {
            (2..32, 0xff, 0x7f)
        } else {
            (4..16, 0xffff, 0x107)
        };
        // Small numbers make values equal, and branches go both ways.
        let mask = if seed.is_multiple_of(2) { mask } else { 1 };
        all.clone()
            .for_each(|it| machine.set_register(it, random.u32(..=mask)));
        machine.set_status(random.u32(..) & flags);
        let buffer = address("buffer");
        let bytes: Vec<u8> = (0..BUFFER_BYTES)
            .map(|_| random.u32(..=mask) as u8)
            .collect();
        assert!(machine.write(buffer, &bytes));
        let pointer = Argument::pointer(self.program.device().pointer(buffer));
        machine.begin_call(address("f"), &[pointer]).unwrap();
        assert_eq!(machine.run(), Stop::Returned);
        let scratch: &[u8] = if self.is_avr {
            &[26, 27, 30, 31]
        } else {
            &[11]
        };
        let visible = all.filter(|it| !scratch.contains(it));
        let memory = machine.read(buffer..buffer + BUFFER_BYTES).unwrap();
        (visible.map(|it| machine.register(it)).collect(), memory)
    }

    /// Returns the cycles that `other` saves.
    #[track_caller]
    pub fn assert_same_as(&self, other: &Self, context: &str) -> u64 {
        for seed in 0..6 {
            assert_eq!(self.behaviour(seed), other.behaviour(seed), "{context}");
        }
        self.report.total_cycles - other.report.total_cycles
    }
}

#[track_caller]
pub fn assert_within_a_tenth(promised: u64, found: u64, context: &str) {
    assert!(
        10 * promised.abs_diff(found) <= found,
        "{promised} promised, {found} found: {context}"
    );
}
