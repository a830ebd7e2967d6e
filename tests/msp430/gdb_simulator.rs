//! MSP430X's results against GDB's simulator, which counts no cycles. Debian has only its source.
//!
//! Each case is one instruction on random values. What GDB 13 does otherwise than TI's guides is
//! left out:
//!
//! | Case | GDB 13.1 | Here |
//! |---|---|---|
//! | V | In bit 7 of SR. Never set by SUB or SUBA. Follows other rules after RRC, RLAM and DADD | Bit 8 |
//! | SXT | Clears C, and fills 16 bits of a register | C is "not zero". 20 bits |
//! | SWPBX.A; DADDX.A | Clears bits 19 to 16; has four digits | Keeps them; five |
//! | ZC | Affects only RRC | Every operation that takes in the carry |
//! | A shift, SWPB or SXT of `@Rn+` | Steps the register twice | Once |
//! | Bits 19 to 16 of a lone operand | From the source's field, where GNU as puts them | From the destination's, as objdump reads them |

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use avrhash_sim_core::Program;
use avrhash_tests::run_tool;
use fastrand::Rng;

use crate::asm::*;
use crate::bench::*;

const SOURCES: &str = "/usr/src/gdb.tar.xz";
const PROGRAMS: u64 = 100;
const CASES: usize = 200;

const LOG: u32 = 0x1_0000;
/// SR, SP, R5 to R8, and the 16 bytes around both the operand and the top of the stack.
const RECORD_BYTES: usize = 2 + 5 * 4 + 2 * 16;
const RECORDER: u32 = 0x1_3000;
/// What operands in memory lie around.
const CENTRES: [u32; 2] = [RAM, 0x1_3f00];
const TOP: u32 = STACK - 0x20;

const CARRY: u16 = 0x001;
const OVERFLOW: u16 = 0x100;
/// GDB keeps V one bit too low.
const THEIR_OVERFLOW: u16 = 0x080;
const FLAGS: u16 = 0x007 | OVERFLOW;

fn build_simulator(folder: &Path) -> PathBuf {
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let script = format!(
        "tar -xf {SOURCES} --exclude=gdb/gdb/testsuite --exclude=gdb/sim/testsuite/*/* && \
         mkdir build && cd build && \
         CFLAGS=-O0 ../gdb/configure --target=msp430-elf --with-system-zlib --disable-nls \
             --disable-werror --disable-gdb --disable-gdbserver && \
         make -j{jobs} MAKEINFO=true all-sim"
    );
    run_tool(Command::new("sh").args(["-c", &script]).current_dir(folder));
    folder.join("build/sim/msp430/run")
}

fn intel_hex(program: &Program) -> String {
    let mut text = String::new();
    let mut record = |kind: u8, address: u16, data: &[u8]| {
        let [high, low] = address.to_be_bytes();
        let bytes = [&[data.len() as u8, high, low, kind], data].concat();
        let check = bytes.iter().fold(0_u8, |sum, &one| sum.wrapping_sub(one));
        writeln!(text, ":{}{check:02x}", hex::encode(bytes)).unwrap();
    };
    for (start, bytes) in program.image().segments() {
        record(4, 0, &[0, (start >> 16) as u8]);
        for (address, line) in (start..).step_by(16).zip(bytes.chunks(16)) {
            record(0, address as u16, line);
        }
    }
    record(1, 0, &[]);
    text
}

struct Cases {
    rng: Rng,
    centre: u32,
}

impl Cases {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn value(&mut self) -> u32 {
        let edge = (1 << self.pick(&[0, 7, 8, 15, 16, 19])) - self.rng.u32(..2);
        let any = self.rng.u32(..1 << 20);
        self.pick(&[any, any, any, edge, 0xf_ffff])
    }

    /// Modes 0 to 2 can be destinations. `pointer` holds the centre.
    fn operand(&mut self, modes: u8, size: Size, pointer: u16) -> Operand {
        let offset = self.rng.i32(-8..5) & !i32::from(size.bits() != 8);
        let can_reach = self.centre <= 0xffff || !matches!(size, B | W);
        match self.rng.u8(..modes) {
            0 => R(self.pick(&[5, 6])),
            2 if can_reach => Abs(self.centre.wrapping_add_signed(offset)),
            1 | 2 => Idx(offset, pointer),
            3 => At(pointer),
            4 => Next(pointer),
            5 => Gen(self.pick(&CONSTANTS)),
            _ => Imm(self.value()),
        }
    }

    fn repeated(&mut self, code: Code) -> Code {
        let count = self.rng.u32(1..=16);
        repeat(self.pick(&[Imm(count), R(6)]), code)
    }

    /// An instruction, and the flags on which the two disagree.
    fn instruction(&mut self) -> (Code, u16) {
        let (size, wide) = (self.pick(&[B, W, Xb, Xw, Xa, Xa]), self.pick(&[Xw, Xa]));
        let operation = self.pick(&[MOV, ADD, ADDC, SUBC, SUB, CMP, BIT, BIC, BIS, XOR, AND]);
        let subtracts = |operation| if operation == SUB { OVERFLOW } else { 0 };
        // GDB takes a lone operand's upper bits from the wrong field, and steps `@Rn+` twice.
        let lone = self.pick(&[R(5), Idx(2, 7), At(7)]);
        let (count, offset) = (self.rng.u16(1..=4), 2 * self.rng.i32(-4..3));
        match self.rng.u8(..16) {
            0..6 => {
                let (from, to) = (self.operand(7, size, 7), self.operand(3, size, 8));
                (two(operation, size, from, to), subtracts(operation))
            }
            6 => {
                let code = two(operation, wide, R(self.pick(&[5, 6])), R(5));
                (self.repeated(code), subtracts(operation))
            }
            7 => (one(self.pick(&[RRA, PUSH]), size, lone), 0),
            8 => (one(RRC, size, lone), OVERFLOW),
            9 if self.rng.bool() => (one(SWPB, self.pick(&[W, Xw]), lone), 0),
            9 => (one(SXT, Xa, lone), CARRY),
            10 if self.rng.bool() => (self.repeated(one(RRA, wide, R(5))), 0),
            10 => (self.repeated(zero_carry(one(RRC, wide, R(5)))), 0),
            11 => {
                let kind = self.rng.u16(..4);
                let undefined = if kind == 2 { OVERFLOW } else { 0 };
                (rotate(kind, wide, count, 5), undefined)
            }
            12 => (
                self.pick(&[pushm as fn(_, _, _) -> _, popm])(wide, count.min(2), 6),
                0,
            ),
            13 => {
                let (operation, value) = (self.pick(&[MOV, CMP, ADD, SUB]), self.value());
                let from = self.pick(&[R(6), Imm(value)]);
                (address(operation, from, R(5)), subtracts(operation))
            }
            14 => {
                let from = self.pick(&[At(7), Next(7), Idx(offset, 7), Abs(self.centre)]);
                (address(MOV, from, R(5)), 0)
            }
            _ => {
                let to = self.pick(&[Idx(offset, 8), Abs(self.centre)]);
                (address(MOV, R(5), to), 0)
            }
        }
    }

    fn around(&mut self, instruction: &Code) -> Code {
        let (a, b, centre) = (self.value(), self.value(), self.centre);
        let flags = self.rng.u16(..8) | self.pick(&[0, OVERFLOW | THEIR_OVERFLOW]);
        let load = |(register, value)| address(MOV, Imm(value), R(register));
        [
            [(SP, TOP), (5, a), (6, b), (7, centre), (8, centre)]
                .map(load)
                .concat(),
            set(SR, flags.into()),
            instruction.clone(),
            two(MOV, W, R(SR), R(9)),
            address(MOV, R(SP), R(10)),
            load((SP, TOP - 0x40)),
            calla(Imm(RECORDER)),
        ]
        .concat()
    }

    /// Appends a record at R4.
    fn recorder(&self) -> Code {
        let mut code = vec![two(MOV, W, R(9), Idx(0, 4))];
        let registers = (2..).step_by(4).zip([10, 5, 6, 7, 8]);
        code.extend(registers.map(|(at, register)| address(MOV, R(register), Idx(at, 4))));
        let words = [self.centre, TOP].map(|middle| (middle - 8..middle + 8).step_by(2));
        let words = (22..).step_by(2).zip(words.into_iter().flatten());
        code.extend(words.map(|(at, from)| two(MOV, Xw, Abs(from), Idx(at, 4))));
        code.extend([address(ADD, Imm(RECORD_BYTES as u32), R(4)), vec![RETA]]);
        code.concat()
    }
}

fn compare(simulator: &Path, seed: u64) {
    let mut cases = Cases {
        rng: Rng::with_seed(seed),
        centre: CENTRES[seed as usize % 2],
    };
    let instructions: Vec<_> = (0..CASES).map(|_| cases.instruction()).collect();
    let mut body = vec![address(MOV, Imm(LOG), R(4))];
    body.extend(instructions.iter().map(|(code, _)| cases.around(code)));
    let memory: Vec<_> = (0..8).map(|_| cases.rng.u16(..)).collect();
    let others: [(u32, &[u16]); 3] = [
        (RECORDER, &cases.recorder()),
        (cases.centre - 8, &memory),
        (TOP - 8, &memory),
    ];
    let length = (CASES * RECORD_BYTES) as u32;
    let ended = finish(&program(FR5969, &body, &others));
    let ours = ended.machine.read(LOG..LOG + length).unwrap();

    // GDB has no watchdog, and takes a call of 0x185 for `write`.
    let arguments = [(12, 1), (13, LOG), (14, length)];
    body.extend(arguments.map(|(register, value)| address(MOV, Imm(value), R(register))));
    body.extend([calla(Imm(0x185)), vec![HALT]]);
    let file = simulator.with_file_name("cases.hex");
    std::fs::write(&file, intel_hex(&bare(FR5969, &body.concat(), &others))).unwrap();
    let mut command = Command::new("timeout");
    let theirs = command.arg("20").args([simulator, &file]).output().unwrap();
    assert_eq!(theirs.stdout.len(), ours.len(), "{:?}", theirs.status);

    let records = ours.chunks(RECORD_BYTES);
    let records = records.zip(theirs.stdout.chunks(RECORD_BYTES));
    for ((ours, theirs), (code, disputed)) in records.zip(&instructions) {
        let [our_flags, their_flags] = [ours, theirs].map(|at| u16::from_le_bytes([at[0], at[1]]));
        let their_flags = their_flags & 7 | (their_flags & THEIR_OVERFLOW) << 1;
        assert_eq!(
            (our_flags & FLAGS & !disputed, &ours[2..]),
            (their_flags & !disputed, &theirs[2..]),
            "seed {seed}: {code:04x?}"
        );
    }
}

#[test]
#[ignore = "needs gdb-source, make, zlib1g-dev and a C and C++ compiler"]
fn single_instructions_leave_the_same_registers_flags_and_memory() {
    let folder = tempfile::tempdir().unwrap();
    let simulator = build_simulator(folder.path());
    (0..PROGRAMS).for_each(|seed| compare(&simulator, seed));
}
