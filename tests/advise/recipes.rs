//! Writes shifts as loops, and as the words of their advice say.

use crate::support::is_avr;

/// The registers of a value, the lowest first.
pub struct Value {
    mcu: &'static str,
    pub lanes: Vec<String>,
}

impl Value {
    pub fn new(mcu: &'static str, lanes: usize) -> Self {
        let first = if is_avr(mcu) { 18 } else { 12 };
        let lanes = (first..first + lanes).map(|it| format!("r{it}")).collect();
        Self { mcu, lanes }
    }

    fn pick<'a>(&self, avr: &'a str, msp430: &'a str) -> &'a str {
        if is_avr(self.mcu) { avr } else { msp430 }
    }

    fn copy(&self, to: &str, from: &str) -> String {
        match is_avr(self.mcu) {
            true => format!("mov {to}, {from} | "),
            false => format!("mov {from}, {to} | "),
        }
    }

    /// One bit, on `lanes`, which start where the bits come from.
    pub fn step(&self, lanes: &[String], motion: &str, is_first: bool) -> String {
        let (first, last) = (&lanes[0], &lanes[lanes.len() - 1]);
        let (start, rest) = match motion {
            "shift left" | "rotate left" => {
                (self.pick("lsl", "rla").into(), self.pick("rol", "rlc"))
            }
            "shift right" if is_first => (
                self.pick("lsr", "clrc | rrc").into(),
                self.pick("ror", "rrc"),
            ),
            "shift right" => (self.pick("lsr", "rra").into(), self.pick("ror", "rrc")),
            "signed" => (self.pick("asr", "rra").into(), self.pick("ror", "rrc")),
            _ if is_avr(self.mcu) => (format!("bst {last}, 0 | lsr"), "ror"),
            _ => (format!("bit #1, {last} | rrc"), "rrc"),
        };
        let others: String = lanes[1..]
            .iter()
            .map(|it| format!("{rest} {it} | "))
            .collect();
        let end = match motion {
            "rotate left" => format!("adc {first}{} | ", self.pick(", r1", "")),
            "rotate right" if is_avr(self.mcu) => format!("bld {first}, 7 | "),
            _ => String::new(),
        };
        format!("{start} {first} | {others}{end}")
    }

    fn ordered(&self, motion: &str) -> Vec<String> {
        let mut lanes = self.lanes.clone();
        if !motion.ends_with("left") {
            lanes.reverse();
        }
        lanes
    }

    pub fn in_a_loop(&self, motion: &str, amount: usize) -> String {
        let step = self.step(&self.ordered(motion), motion, true);
        match is_avr(self.mcu) {
            true => format!("ldi r30, {amount} | 1: {step}dec r30 | brne 1b | "),
            false => format!("mov #{amount}, r11 | 1: {step}dec r11 | jnz 1b | "),
        }
    }

    /// `lanes` are those that still hold data, and this takes away those that it empties.
    fn by_bytes(&self, lanes: &mut Vec<String>, motion: &str, bytes: usize) -> String {
        let (spare, lane_bytes) = (self.pick("r0", "r11"), if is_avr(self.mcu) { 1 } else { 2 });
        let (by, count, mut code) = (bytes / lane_bytes, lanes.len(), String::new());
        if motion.starts_with("rotate") {
            let cycles = (1..=by).rfind(|&it| by.is_multiple_of(it) && count.is_multiple_of(it));
            for start in 0..cycles.unwrap_or(0) {
                let from = |at: usize| (at + count - by) % count;
                let mut at = start;
                code += &self.copy(spare, &lanes[at]);
                while from(at) != start {
                    code += &self.copy(&lanes[at], &lanes[from(at)]);
                    at = from(at);
                }
                code += &self.copy(&lanes[at], spare);
            }
        } else if by != 0 {
            code.extend(
                (by..count)
                    .rev()
                    .map(|at| self.copy(&lanes[at], &lanes[at - by])),
            );
            let emptied: Vec<_> = lanes.drain(..by).filter(|it| it != spare).collect();
            for (at, lane) in emptied.iter().enumerate() {
                code += &match (motion, at) {
                    ("signed", 0) if is_avr(self.mcu) => {
                        format!("lsl {lane} | sbc {lane}, {lane} | ")
                    }
                    ("signed", 0) => format!("rla {lane} | subc {lane}, {lane} | inv {lane} | "),
                    ("signed", _) => self.copy(lane, &emptied[0]),
                    _ => format!("clr {lane} | "),
                };
            }
        }
        code + &if bytes.is_multiple_of(lane_bytes) {
            String::new()
        } else {
            by_half_a_word(lanes, motion)
        }
    }

    /// The code that a recipe describes.
    pub fn follow(&self, message: &str, motion: &str) -> String {
        let (_, recipe) = message.trim_end_matches('.').rsplit_once(": ").unwrap();
        let (mut code, mut lanes) = (String::new(), self.ordered(motion));
        for phrase in recipe.split(", then ") {
            let words: Vec<_> = phrase.split(' ').collect();
            let (verb, number) = (words[..2].join(" "), words[3].parse().unwrap());
            let verb = if motion == "signed" { motion } else { &verb };
            if motion.starts_with("rotate") {
                lanes = self.ordered(verb);
            }
            if phrase.ends_with("spare register") {
                let bytes: usize = recipe.rsplit(' ').nth(2).unwrap().parse().unwrap();
                lanes.insert(0, "r0".into());
                let moving: Vec<_> = lanes[..=lanes.len() - bytes]
                    .iter()
                    .rev()
                    .cloned()
                    .collect();
                code += &format!("clr r0 | {}", self.step(&moving, verb, true).repeat(number));
            } else if words[4].starts_with("byte") {
                code += &self.by_bytes(&mut lanes, verb, number);
            } else {
                code.extend((0..number).map(|it| self.step(&lanes, verb, it == 0)));
            }
        }
        code
    }
}

fn by_half_a_word(lanes: &[String], motion: &str) -> String {
    let (first, last) = (&lanes[0], &lanes[lanes.len() - 1]);
    let swaps: String = lanes.iter().map(|it| format!("swpb {it} | ")).collect();
    let take = |to: &str, from: &str| format!("xor.b {from}, {to} | xor {from}, {to} | ");
    let takes: String = lanes
        .windows(2)
        .rev()
        .map(|it| take(&it[1], &it[0]))
        .collect();
    let (keep, end) = match motion {
        "signed" => (String::new(), format!("sxt {first} | ")),
        "shift left" | "shift right" => (String::new(), format!("mov.b {first}, {first} | ")),
        _ if lanes.len() == 1 => return swaps,
        _ => (format!("mov {last}, r11 | "), take(first, "r11")),
    };
    match motion.ends_with("left") {
        true => format!("{keep}{takes}{end}{swaps}"),
        false => format!("{swaps}{keep}{takes}{end}"),
    }
}
