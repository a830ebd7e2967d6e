//! Seeded random kernels in assembly, with every instruction that computes, in nested loops.

use avrhash_jobs::tune::TuneOptions;
use fastrand::Rng;
use rayon::prelude::*;

use crate::support::{BUFFER_BYTES, Case, MEGA, quickly};

/// With MUL and without, with three bytes of return address, and with each newer core.
const CHIPS: [&str; 6] = [
    MEGA,
    "attiny85",
    "atmega2560",
    "atmega4809",
    "atxmega32a4",
    MEGA,
];
/// r2 to r23 hold data. r24 and r25 count, X reads the second buffer, and Y is in the first.
const DATA: std::ops::Range<u8> = 2..24;
const UPPER: std::ops::Range<u8> = 16..24;

struct Writer {
    rng: Rng,
    lines: Vec<String>,
    multiplies: bool,
    labels: usize,
    /// What X may still read, and how far Y may still move.
    input_left: usize,
    steps_left: usize,
}

macro_rules! line {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.lines.push(line);
    }};
}

impl Writer {
    fn word(&mut self, registers: std::ops::Range<u8>, bytes: u8) -> Vec<u8> {
        let first = self.rng.u8(registers.start..=registers.end - bytes);
        (first..first + bytes).collect()
    }

    fn chain(
        &mut self,
        [first, rest]: [&str; 2],
        registers: &[u8],
        mut operand: impl FnMut(usize) -> String,
    ) {
        for (index, register) in registers.iter().enumerate() {
            line!(
                self,
                "{} r{register}{}",
                if index == 0 { first } else { rest },
                operand(index)
            );
        }
    }

    /// `runs` is how often it will run, and `counters` those of the loops around it.
    fn statement(&mut self, runs: usize, counters: &[u8]) {
        let bytes = [1, 2, 3, 4, 4, 8][self.rng.usize(..6)];
        let (mut a, b, upper) = (
            self.word(DATA, bytes),
            self.word(DATA, bytes),
            self.word(UPPER, bytes),
        );
        let (constants, bit, offset) = (
            self.rng.u64(..).to_le_bytes(),
            self.rng.u8(..8),
            self.rng.usize(..56),
        );
        let (other, constant, alone) = (
            |it: usize| format!(", r{}", b[it]),
            |it: usize| format!(", {}", constants[it]),
            |_| String::new(),
        );
        match self.rng.u8(..24) {
            0 | 1 => self.chain(["add", "adc"], &a, other),
            2 => self.chain(["sub", "sbc"], &a, other),
            3 => self.chain(["subi", "sbci"], &upper, constant),
            4 | 5 => self.chain(["eor"; 2], &a, other),
            6 => {
                let op = self.rng.choice(["and", "or", "mov"]).unwrap();
                self.chain([op; 2], &b[..1], |_| format!(", r{}", a[0]));
                self.chain([op; 2], &a, other);
            }
            7 => {
                let op = self.rng.choice(["andi", "ori", "ldi"]).unwrap();
                self.chain([op; 2], &upper[..1], constant);
            }
            8 => {
                let op = self
                    .rng
                    .choice(["com", "neg", "swap", "inc", "dec", "asr"])
                    .unwrap();
                self.chain([op; 2], &a, alone);
            }
            9 | 10 => (0..=bit).for_each(|_| {
                self.chain(["lsl", "rol"], &a, alone);
                line!(self, "adc r{}, r1", a[0]);
            }),
            11 => {
                a.reverse();
                let first = self.rng.choice(["lsr", "asr"]).unwrap();
                (0..=bit).for_each(|_| self.chain([first, "ror"], &a, alone));
            }
            12 => line!(self, "bst r{}, {bit} | bld r{}, {}", a[0], b[0], offset % 8),
            13 if self.multiplies => {
                let op = self.rng.choice(["mul", "muls", "mulsu", "fmul"]).unwrap();
                line!(
                    self,
                    "{op} r{}, r{} | add r{}, r0 | adc r{}, r1 | clr r1",
                    upper[0],
                    16 + bit,
                    a[0],
                    b[0]
                );
            }
            14 => line!(
                self,
                "cp r{}, r{} | sbc r0, r0 | eor r{}, r0",
                a[0],
                b[0],
                upper[0]
            ),
            15 => line!(self, "sbrc r{}, {bit} | eor r{}, r{}", a[0], b[0], upper[0]),
            16 => line!(
                self,
                "mov r30, r{} | andi r30, 0x3f | clr r31 | subi r30, lo8(-(table)) | sbci r31, hi8(-(table)) | lpm r{}, Z",
                a[0],
                b[0]
            ),
            17 => counters
                .iter()
                .for_each(|counter| line!(self, "add r{}, r{counter}", a[0])),
            18 | 19 => (a.iter().zip(offset..))
                .for_each(|(it, at)| line!(self, "ldd r0, Y+{at} | eor r{it}, r0")),
            20 | 21 => {
                (a.iter().zip(offset..)).for_each(|(it, at)| line!(self, "std Y+{at}, r{it}"))
            }
            22 if runs * a.len() <= self.input_left => {
                self.input_left -= runs * a.len();
                self.chain(["ld"; 2], &a, |_| ", X+".into());
            }
            // An address that goes up unevenly.
            23 => counters.iter().for_each(|counter| {
                let access = ["ldd r0, Z+1 | add r", "st Z, r"][offset % 2];
                let rest = [", r0", ""][offset % 2];
                line!(
                    self,
                    "mov r30, r{counter} | lsl r30 | add r30, r{counter} | andi r30, 7 | clr r31"
                );
                line!(self, "add r30, r28 | adc r31, r29 | {access}{}{rest}", a[0]);
            }),
            _ => {}
        }
    }

    fn block(&mut self, runs: usize, counters: &[u8]) {
        for _ in 0..self.rng.u8(2..14) {
            if counters.len() == 2 || self.rng.u8(..5) != 0 {
                self.statement(runs, counters);
                continue;
            }
            let (counter, times, label) =
                (24 + counters.len() as u8, self.rng.usize(2..9), self.labels);
            self.labels += 1;
            line!(self, "ldi r{counter}, {times} | .L{label}:");
            self.block(runs * times, &[counters, &[counter]].concat());
            if runs * times <= self.steps_left && self.rng.bool() {
                self.steps_left -= runs * times;
                line!(self, "adiw r28, 1");
            }
            line!(self, "dec r{counter} | breq .+2 | rjmp .L{label}");
        }
    }
}

pub fn kernel(seed: u64) -> Case {
    let mcu = CHIPS[seed as usize % CHIPS.len()];
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        lines: Vec::new(),
        multiplies: mcu != "attiny85",
        labels: 0,
        input_left: 96,
        steps_left: 32,
    };
    let saved: Vec<_> = (2..18).chain([28, 29]).collect();
    saved.iter().for_each(|it| line!(writer, "push r{it}"));
    line!(writer, "movw r28, r24 | movw r26, r22");
    DATA.for_each(|it| line!(writer, "ldd r{it}, Y+{it}"));
    writer.block(1, &[]);
    DATA.for_each(|it| line!(writer, "std Y+{}, r{it}", 40 + it));
    saved.iter().rev().for_each(|it| line!(writer, "pop r{it}"));
    let table: Vec<_> = (0..64).map(|_| writer.rng.u8(..).to_string()).collect();
    line!(
        writer,
        "ret | .section .progmem.data, \"a\" | table: .byte {}",
        table.join(", ")
    );
    Case::new(mcu, &writer.lines.join("\n"))
}

#[derive(PartialEq)]
enum Outcome {
    KeptALoop,
    WroteAllOut,
    Refused,
    /// The simulator found no difference, and the proof gave up.
    Unproved,
}

fn tune(seed: u64, case: Case) -> Outcome {
    let buffers = 2 * BUFFER_BYTES;
    let roomy = TuneOptions {
        max_flash: Some(20_000),
        ..quickly()
    };
    let outcome = case.tuned(&roomy).and_then(|report| {
        // Less flash makes it keep loops, and a search changes every order.
        let max_flash = Some(buffers + (report.after.unwrap().flash_bytes - buffers) * 2 / 3);
        case.tuned(&TuneOptions {
            max_flash,
            effort: u32::from(seed.is_multiple_of(8)),
            ..quickly()
        })
    });
    match outcome.map_err(|error| error.to_string()) {
        Ok(report)
            if report
                .source
                .as_ref()
                .is_some_and(|it| it.contains(".Lloop")) =>
        {
            Outcome::KeptALoop
        }
        Ok(_) => Outcome::WroteAllOut,
        Err(error) if error.contains("the smallest code") => Outcome::WroteAllOut,
        // A random constant can be that of a variable.
        Err(error) if error.contains("may be an address") => Outcome::Refused,
        Err(error) if error.contains("could not be proved equal to the old, at r") => {
            Outcome::Unproved
        }
        Err(error) => panic!("seed {seed}: {error}"),
    }
}

/// How many kept a loop, and how many were not proved.
pub fn tune_all(kernel: fn(u64) -> Case, seeds: std::ops::Range<u64>) -> (usize, usize) {
    let all: Vec<_> = seeds
        .into_par_iter()
        .map(|seed| tune(seed, kernel(seed)))
        .collect();
    let count = |outcome| all.iter().filter(|&it| *it == outcome).count();
    (count(Outcome::KeptALoop), count(Outcome::Unproved))
}

#[test]
fn random_kernels_stay_the_same() {
    let (with_loops, unproved) = tune_all(kernel, 1..13);
    assert!(with_loops >= 4 && unproved == 0, "{with_loops}, {unproved}");
}

/// Such code is full of bits that are constant for no simple reason, which is hard on the proof.
#[test]
#[ignore = "takes a minute"]
fn many_more_random_kernels_stay_the_same() {
    let (with_loops, unproved) = tune_all(kernel, 13..73);
    println!("{with_loops} kept a loop, and {unproved} were not proved");
    assert!(with_loops >= 15 && unproved <= 1);
}
