//! Seeded random kernels for the MSP430, by words and by bytes, in nested loops.

use fastrand::Rng;

use crate::random_assembly::tune_all;
use crate::support::{Case, MSP430};

const CHIPS: [&str; 3] = [MSP430, "msp430f5529", "msp430fr5969"];
/// r12 is in the first buffer, r13 reads the second, r14 and r15 count, and r11 is spare.
const DATA: std::ops::Range<u8> = 4..11;

fn statement(rng: &mut Rng, counters: &[u8]) -> String {
    let limbs = rng.u8(1..=4);
    let [a, b] = [(); 2].map(|()| rng.u8(DATA.start..=DATA.end - limbs));
    let (offset, constant, by) = (2 * rng.u8(..24), rng.u16(..), rng.usize(1..12));
    let chain = |first: &str, rest: &str, source: &dyn Fn(u8) -> String| {
        let line = |it: u8| {
            format!(
                "{} {}r{}",
                if it == 0 { first } else { rest },
                source(it),
                a + it
            )
        };
        (0..limbs).map(line).collect::<Vec<_>>()
    };
    let (other, alone) = (|it: u8| format!("r{}, ", b + it), |_| String::new());
    let right = || {
        chain("rrc", "rrc", &alone)
            .into_iter()
            .rev()
            .collect::<Vec<_>>()
            .join(" | ")
    };
    let op = rng
        .choice(["xor", "xor", "and", "bis", "bic", "mov", "xor.b", "add.b"])
        .unwrap();
    match rng.u8(..17) {
        0 | 1 => chain("add", "addc", &other).join(" | "),
        2 => chain("sub", "subc", &other).join(" | "),
        3 => chain("add", "addc", &|it| format!("#{}, ", constant >> it)).join(" | "),
        4 | 5 => chain("xor", "xor", &other).join(" | "),
        6 => format!("mov r{b}, r11 | {op} r{a}, r11 | xor r11, r{}", rng.u8(DATA)),
        7 => format!("{} r{a}", rng.choice(["swpb", "inv", "rra", "sxt", "inc"]).unwrap()),
        8 | 9 => format!("{} | adc r{a} | ", chain("rla", "rlc", &alone).join(" | ")).repeat(by),
        10 => format!("bit #1, r{a} | {} | ", right()).repeat(by),
        11 => format!("clrc | {} | ", right()).repeat(by),
        12 => chain("xor", "xor", &|it| format!("{}(r12), ", offset + 2 * it)).join(" | "),
        13 => format!("{op} r{a}, {offset}(r12)"),
        14 => format!("mov.b {offset}(r13), r11 | add r11, r{a} | xor.b r{b}, {}(r13)", offset + 1),
        15 => format!("mov r{a}, r11 | and #30, r11 | xor table(r11), r{b}"),
        _ => counters.iter().map(|it| format!("mov r{it}, r11 | xor #5, r11 | rla r11 | add r11, r{b} | add r12, r11 | add @r11, r{a} | ")).collect(),
    }
}

fn block(rng: &mut Rng, counters: &[u8], labels: &mut usize) -> String {
    let part = |_| {
        if counters.len() == 2 || rng.u8(..5) != 0 {
            return statement(rng, counters);
        }
        *labels += 1;
        let (counter, label, times) = (14 + counters.len() as u8, *labels, rng.u8(2..8));
        let body = block(rng, &[counters, &[counter]].concat(), labels);
        let [step, back] = match counters.is_empty() && rng.bool() {
            true => [
                "incd r12 | inc r13".into(),
                format!("sub #{}, r12 | sub #{times}, r13", 2 * times),
            ],
            false => Default::default(),
        };
        format!(
            "mov #{times}, r{counter} | .L{label}: | {body} | {step} | dec r{counter} | jeq .+6 | br #.L{label} | {back}"
        )
    };
    (0..9).map(part).collect::<Vec<_>>().join(" | ")
}

fn kernel(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let enter: String = DATA
        .map(|it| format!("push r{it} | mov {}(r12), r{it} | ", 2 * it))
        .collect();
    let leave: String = DATA
        .rev()
        .map(|it| format!("mov r{it}, {}(r12) | pop r{it} | ", 60 + 2 * it))
        .collect();
    let table: Vec<_> = (0..16).map(|_| rng.u16(..).to_string()).collect();
    let (body, table) = (block(rng, &[], &mut 0), table.join(", "));
    let text =
        format!("{enter}{body} | {leave}ret | .section .rodata | .balign 2 | table: .word {table}");
    Case::new(CHIPS[seed as usize % CHIPS.len()], &text)
}

#[test]
fn random_kernels_stay_the_same() {
    let (with_loops, unproved) = tune_all(kernel, 1..10);
    assert!(with_loops >= 3 && unproved == 0, "{with_loops}, {unproved}");
}

#[test]
#[ignore = "takes half a minute"]
fn many_more_random_kernels_stay_the_same() {
    let (with_loops, unproved) = tune_all(kernel, 10..50);
    println!("{with_loops} kept a loop, and {unproved} were not proved");
    assert!(with_loops >= 10 && unproved <= 1);
}
