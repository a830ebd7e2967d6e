//! A function `f` in assembly, which `main` calls on two buffers of fixed bytes.

use avrhash_jobs::tune::{Tune, TuneOptions};
use avrhash_jobs::{Error, Firmware, Options, Report};
use avrhash_sim_core::Stop;
use avrhash_tests::load;
use avrhash_toolchain::builtin;

pub const MEGA: &str = "atmega128";
pub const MSP430: &str = "msp430f1611";
pub const BUFFER_BYTES: u32 = 96;

pub fn quickly() -> TuneOptions {
    TuneOptions {
        effort: 0,
        returns: Some(0),
        ..TuneOptions::default()
    }
}

/// A program of two files, of which `tune` replaces the second.
pub struct Case {
    pub mcu: &'static str,
    pub main: String,
    pub function: String,
}

impl Case {
    /// In `body`, ` | ` stands for a new line.
    pub fn new(mcu: &'static str, body: &str) -> Self {
        let bytes: Vec<_> = (0..2 * BUFFER_BYTES)
            .map(|it| (it * it * 7 + it * 31 + 5) as u8)
            .collect();
        let bytes = format!("{bytes:?}").replace(['[', ']'], "");
        let call = match mcu.starts_with("msp") {
            true => "mov #first, r12 | mov #second, r13 | call #f | clr r12",
            false => {
                "ldi r24, lo8(first) | ldi r25, hi8(first) | ldi r22, lo8(second) | ldi r23, hi8(second) | rcall f | ldi r24, 0 | ldi r25, 0"
            }
        };
        Self {
            mcu,
            main: format!(
                ".data\n.balign 2\n.global first\nfirst: .byte {bytes}\n.set second, first + {BUFFER_BYTES}\n.text\n.global main\nmain:\n{}\nret\n",
                call.replace(" | ", "\n")
            ),
            function: format!(
                ".text\n.global f\n.type f, @function\nf: {}\n",
                body.replace(" | ", "\n")
            ),
        }
    }

    /// Replaces words in `main`.
    pub fn calling(mut self, old: &str, new: &str) -> Self {
        assert!(self.main.contains(old));
        self.main = self.main.replace(old, &new.replace(" | ", "\n"));
        self
    }

    #[track_caller]
    pub fn link(&self, function: &str) -> Vec<u8> {
        let target = builtin::target(self.mcu).unwrap();
        let files = [("main.S", &*self.main), ("f.S", function)];
        let read = |name: &str| Some(files.iter().find(|it| it.0 == name)?.1.into());
        let linked = builtin::Assembler::new(&target).link(&files.map(|it| it.0.into()), &read);
        linked
            .unwrap_or_else(|errors| panic!("{errors}\n{function}"))
            .elf
    }

    /// The program's variables after a run with this function.
    fn result(&self, function: &str) -> Vec<u8> {
        let program = load(&self.link(function));
        let mut machine = program.machine();
        machine.set_cycle_limit(10_000_000);
        assert_eq!(machine.run(), Stop::Exit(0));
        let start = program.symbols().find("first").unwrap().address;
        machine.read(start..start + 2 * BUFFER_BYTES).unwrap()
    }

    /// Tunes it, and runs the program with any new code in place of the old.
    #[track_caller]
    pub fn tuned(&self, tune: &TuneOptions) -> Result<Report<Tune>, Error> {
        let firmware = Firmware::image("f.elf", self.link(&self.function));
        let report = avrhash_jobs::tune(&firmware, &Options::default(), "f", tune)?;
        assert!(report.proved, "{:?}\n{}", report.errors, self.function);
        assert!(report.after.unwrap().flash_bytes <= report.max_flash);
        if let Some(source) = &report.source {
            assert_eq!(self.result(source), self.result(&self.function), "{source}");
        }
        Ok(report)
    }

    #[track_caller]
    pub fn assert_tuned(&self, tune: &TuneOptions) -> Report<Tune> {
        self.tuned(tune).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        let error = self.tuned(&quickly()).unwrap_err().to_string();
        assert!(words.iter().all(|it| error.contains(it)), "{error}");
    }
}

/// Wastes time, so that whatever comes with it can be made faster.
pub const DELAY: &str = "ldi r18, 40 | 9: dec r18 | brne 9b";
