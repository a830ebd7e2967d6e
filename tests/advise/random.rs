//! Seeded random functions, on which all the advice is followed at once.

use std::collections::BTreeSet;

use avrhash_profiler::SourceMap;
use fastrand::Rng;

use crate::support::{AVR, MSP430, MSP430X, Subject, is_avr};

/// `R` is a register, `P` the first of a pair, `N` a small number, `E` an even one and `W` a word.
const AVR_LINES: &[&str] = &[
    "mov R, R",
    "mov r18, r22 | mov r19, r23",
    "mov r21, r17",
    "mov r20, r16",
    "movw P, P",
    "ldi R, N",
    "clr R",
    "add R, R",
    "adc R, R",
    "sub R, R",
    "sbci R, N",
    "subi R, N",
    "andi R, N",
    "or R, R",
    "eor R, R",
    "lsr R",
    "ror R",
    "com R",
    "swap R",
    "cp R, R",
    "cpc R, R",
    "bst R, N",
    "bld R, N",
    "ldd R, Z+N",
    "ldd R, Z+N",
    "std Z+N, R",
    "std Z+N, R",
    "ldd R, Y+1+N",
    "std Y+1+N, R",
    "lds R, buffer+N",
    "sts buffer+N, R",
    "ld R, X",
    "st X, R",
    "movw r26, r30 | adiw r26, N",
    "movw r26, r30 | ld R, X | adiw r26, 1",
    "movw r26, r28 | adiw r26, 4 | sbiw r26, 2",
    "movw r26, r30 | st X+, R | sbiw r26, 1",
    "sbrc R, N | inc R",
    "mul R, R | mov R, r0 | clr r1",
];
const MSP430_LINES: &[&str] = &[
    "mov R, R",
    "mov.b R, R",
    "mov #N, R",
    "add R, R",
    "addc R, R",
    "subc R, R",
    "add #W, R",
    "sub #W, R",
    "and #W, R",
    "and.b #0xfe, R",
    "bis R, R",
    "xor R, R",
    "rrc R",
    "swpb R",
    "sxt R",
    "cmp R, R",
    "clrc",
    "mov E(r12), R",
    "add E(r12), R",
    "mov.b N(r12), R",
    "mov R, E(r12)",
    "mov.b R, N(r12)",
    "add R, E(r12)",
    "mov E(r9), R",
    "mov R, E(r9)",
    "mov R, E(sp)",
    "xor E(sp), R",
    "mov &buffer+E, R",
    "mov R, &buffer+E",
    "mov r12, r9 | add 0(r9), R | incd r9",
    "mov sp, r9",
];

struct Writer {
    random: Rng,
    is_avr: bool,
    labels: u32,
}

impl Writer {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn fill(&mut self, pattern: &str) -> String {
        let mut text = String::new();
        for c in pattern.chars() {
            match c {
                'R' if self.is_avr => {
                    text += self.pick(&["r16", "r17", "r18", "r19", "r20", "r22"])
                }
                'R' => text += self.pick(&["r10", "r11", "r13", "r14"]),
                'P' => text += self.pick(&["r16", "r18", "r22"]),
                'N' => text += self.pick(&["0", "1", "2", "3"]),
                'E' => text += self.pick(&["0", "2"]),
                'W' => text += self.pick(&["-2", "-4", "-9", "0xff", "3"]),
                _ => text.push(c),
            }
        }
        text + " | "
    }

    fn stretch(&mut self, depth: u32, may_call: bool) -> String {
        let mut code = String::new();
        for _ in 0..self.random.usize(2..if depth == 0 { 24 } else { 7 }) {
            self.labels += 1;
            let (label, is_avr) = (self.labels + 10, self.is_avr);
            let either = |avr, msp430| if is_avr { avr } else { msp430 };
            code += &match self.random.u32(..if depth < 2 { 24 } else { 20 }) {
                20 => {
                    let branch = self.pick(if is_avr {
                        &["breq", "brcs", "brts"]
                    } else {
                        &["jz", "jc", "jn"]
                    });
                    format!(
                        "{branch} {label}f | {}{label}: | ",
                        self.stretch(depth + 1, may_call)
                    )
                }
                21 if may_call => {
                    let counter = [either("r24", "r8"), either("r25", "r7")][depth as usize];
                    let start = either("ldi C, 2", "mov #2, C").replace('C', counter);
                    let (body, again) = (
                        self.stretch(depth + 1, true),
                        either("breq .+2 | rjmp", "jnz"),
                    );
                    format!("{start} | {label}: | {body}dec {counter} | {again} {label}b | ")
                }
                22 if is_avr => {
                    let register = self.fill("R");
                    format!(
                        "push {register}{}pop {register}",
                        self.stretch(depth + 1, may_call)
                    )
                }
                23 if may_call => either("rcall helper | ", "call #helper | ").into(),
                _ => {
                    let pattern = self.pick(if is_avr { AVR_LINES } else { MSP430_LINES });
                    // A helper's own stack holds its return address.
                    self.fill(if may_call || !pattern.contains("sp") {
                        pattern
                    } else {
                        "nop"
                    })
                }
            };
        }
        code
    }

    fn function(&mut self) -> String {
        let (body, helper) = (self.stretch(0, true), self.stretch(1, false));
        let (start, end) = match self.is_avr {
            true => (
                "push r16 | push r17 | push r28 | push r29 | push r1 | push r1 | push r1 | push r1 | in r28, 0x3d | \
                 in r29, 0x3e | movw r30, r24 | movw r26, r24",
                "pop r0 | pop r0 | pop r0 | pop r0 | pop r29 | pop r28 | pop r17 | pop r16",
            ),
            false => (
                "push r10 | push r9 | push r8 | push r7 | push #0 | push #0 | mov r12, r9",
                "add #4, sp | pop r7 | pop r8 | pop r9 | pop r10",
            ),
        };
        // With a store, the helper is never a mere shift.
        let store = if self.is_avr {
            "sts buffer+9, r19"
        } else {
            "mov r13, &buffer+8"
        };
        format!("nop | {start} | {body}{end} | ret | helper: | {helper}{store} | ret")
    }
}

/// The body with the advice followed, and the cycles that this was to save.
fn follow(
    subject: &Subject,
    body: &str,
    is_avr: bool,
    kinds: &mut BTreeSet<&str>,
) -> (String, u64) {
    let mut lines: Vec<String> = body.split(" | ").map(String::from).collect();
    let (source, mut promised) = (SourceMap::of(&subject.program), 0);
    let line = |address| source.location(address).unwrap().line as usize - 1;
    let mut claimed = BTreeSet::new();
    for advice in subject.advice() {
        assert!(
            advice.addresses.iter().all(|&it| claimed.insert(it)),
            "{body}"
        );
        let words: Vec<_> = advice.message.split([' ', ',']).collect();
        let old = &lines[line(advice.address)];
        let new = match words[0] {
            "Remove" => String::new(),
            "Write" => advice.message.split('`').nth(1).unwrap().into(),
            "Copy" if is_avr => format!("mov {}, {}", words[3], words[1]),
            "Copy" => format!("mov {}, {}", words[1], words[3]),
            "In" => {
                let holder = words[words.iter().position(|it| *it == "from").unwrap() + 1];
                format!(
                    "{} {holder},{}",
                    old.split(' ').next().unwrap(),
                    old.split(',').nth(1).unwrap()
                )
            }
            _ => continue,
        };
        advice
            .addresses
            .iter()
            .for_each(|&it| lines[line(it)].clear());
        lines[line(advice.address)] = new;
        promised += advice.cycles;
        kinds.insert(advice.kind.into());
    }
    (lines.join(" | "), promised)
}

#[test]
fn following_all_the_advice_keeps_the_results_and_saves_exactly_its_sum() {
    let mut kinds = BTreeSet::new();
    for mcu in [AVR, "atmega4809", MSP430, MSP430X] {
        for seed in 0..60 {
            let mut writer = Writer {
                random: Rng::with_seed(seed),
                is_avr: is_avr(mcu),
                labels: 0,
            };
            let body = writer.function();
            let old = Subject::new(mcu, &body);
            let (changed, promised) = follow(&old, &body, is_avr(mcu), &mut kinds);
            let context = format!("{mcu}, seed {seed}:\n{body}\n{changed}");
            let saved = old.assert_same_as(&Subject::new(mcu, &changed), &context);
            assert_eq!(saved, promised, "{context}");
        }
    }
    assert_eq!(kinds.len(), 8, "{kinds:?}");
}
