//! A shift by a constant, and a quick way to do it in place.

use std::fmt;

use avrhash_sim_core::isa::{BitStep, Style};

use super::wiring::Bit;
use crate::advise::finders::counted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Left,
    Right,
    Signed,
    /// To the left.
    Rotation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shift {
    pub motion: Motion,
    pub amount: u32,
    pub width: u32,
}

/// Straight code, in which each instruction takes a cycle and a word.
pub struct Recipe {
    pub instructions: u32,
    pub words: String,
}

impl Shift {
    /// The one that turns the first of each pair of bits into the second.
    pub fn recognise(bits: &[(Bit, Bit)]) -> Option<Self> {
        let (width, motions) = (
            bits.len(),
            [
                Motion::Left,
                Motion::Right,
                Motion::Signed,
                Motion::Rotation,
            ],
        );
        let old = |at: usize| bits.get(at).map(|bit| bit.0);
        let fits = |&(motion, amount): &(Motion, usize)| {
            let expected = |at: usize| match motion {
                Motion::Left => old(at.wrapping_sub(amount)),
                Motion::Right => old(at + amount),
                Motion::Signed => old((at + amount).min(width - 1)),
                Motion::Rotation => old((at + width - amount) % width),
            };
            (bits.iter().enumerate()).all(|(at, bit)| bit.1 == expected(at).unwrap_or(0))
        };
        let mut all = (0..width).flat_map(|amount| motions.map(|motion| (motion, amount)));
        let (motion, amount) = all.find(fits)?;
        Some(Self {
            motion,
            amount: amount as u32,
            width: width as u32,
        })
    }

    /// Such as "rotates 32 bits".
    pub fn action(&self) -> String {
        let width = self.width;
        match self.motion {
            Motion::Left => format!("shifts {width} bits left"),
            Motion::Right => format!("shifts {width} bits right"),
            Motion::Signed => format!("shifts {width} signed bits right"),
            Motion::Rotation => format!("rotates {width} bits"),
        }
    }

    /// Whole bytes are moved, and single bits make up the difference from either side.
    pub fn recipe(&self, style: &Style) -> Recipe {
        let near = (0..=self.width)
            .step_by(8)
            .filter(|it| it.abs_diff(self.amount) < 16);
        let recipes = near.filter_map(|coarse| match self.motion {
            Motion::Rotation => Some(self.rotate(style, coarse)),
            _ if coarse <= self.amount => Some(self.shift(style, coarse)),
            _ => self.overshoot(style, coarse),
        });
        let best = recipes.min_by_key(|recipe| recipe.instructions);
        best.unwrap_or_else(|| self.shift(style, 0))
    }

    fn rotate(&self, style: &Style, coarse: u32) -> Recipe {
        let (lane, lanes) = self.lanes(style);
        let cycle = |by: u32| match by % lanes {
            0 => 0,
            // Each cycle of the permutation goes through a spare register.
            by => {
                lanes
                    + (1..=by)
                        .rfind(|&it| by % it == 0 && lanes % it == 0)
                        .unwrap_or(1)
            }
        };
        let moves = match (coarse % lane, lanes) {
            (0, _) => cycle(coarse / lane),
            (_, 1) => 1,
            (_, 2) => 6,
            _ => 3 * lanes + 1 + cycle(coarse / lane).min(cycle(coarse / lane + 1)),
        };
        let bytes = match coarse % self.width {
            left if 2 * left <= self.width => by_bytes("rotate left", left, moves, style),
            left => by_bytes("rotate right", self.width - left, moves, style),
        };
        bytes.then(match coarse <= self.amount {
            true => by_bits(
                "rotate left",
                self.amount - coarse,
                lanes,
                style.rotate_left,
            ),
            false => by_bits(
                "rotate right",
                coarse - self.amount,
                lanes,
                style.rotate_right,
            ),
        })
    }

    fn shift(&self, style: &Style, coarse: u32) -> Recipe {
        let ((lane, lanes), (verb, step)) = (self.lanes(style), self.step(style));
        let left = lanes - coarse / lane;
        let sign = if self.motion == Motion::Signed { 2 } else { 0 };
        let whole = if left < lanes { lanes + sign } else { 0 };
        let half = if coarse.is_multiple_of(lane) {
            0
        } else {
            3 * left - 1
        };
        by_bytes(verb, coarse, whole + half, style).then(by_bits(
            verb,
            self.amount - coarse,
            left,
            step,
        ))
    }

    /// Goes the other way first, into a spare register.
    fn overshoot(&self, style: &Style, coarse: u32) -> Option<Recipe> {
        let ((lane, lanes), back) = (self.lanes(style), coarse - self.amount);
        let motion = match self.motion {
            _ if lane != 8 || back >= 8 => return None,
            Motion::Left => Motion::Right,
            Motion::Right => Motion::Left,
            _ => return None,
        };
        let (verb, step) = Self { motion, ..*self }.step(style);
        let mut bits = by_bits(
            verb,
            back,
            lanes + 2 - coarse / lane,
            BitStep { setup: 1, ..step },
        );
        bits.words += " into a spare register";
        Some(bits.then(by_bytes(self.step(style).0, coarse, lanes, style)))
    }

    /// The bits of a register, and the registers of the value.
    fn lanes(&self, style: &Style) -> (u32, u32) {
        let lane = style.convention.register_mask.count_ones();
        (lane, self.width / lane)
    }

    fn step(&self, style: &Style) -> (&'static str, BitStep) {
        match self.motion {
            Motion::Left | Motion::Rotation => ("shift left", style.shift_left),
            Motion::Right => ("shift right", style.shift_right),
            Motion::Signed => ("shift right", style.shift_signed),
        }
    }
}

impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (action, amount) = (self.action(), self.amount);
        match self.motion {
            Motion::Rotation if 2 * amount <= self.width => write!(f, "{action} left by {amount}"),
            Motion::Rotation => write!(f, "{action} right by {}", self.width - amount),
            _ => write!(f, "{action} by {amount}"),
        }
    }
}

impl Recipe {
    fn new(instructions: u32, words: String) -> Self {
        let words = if instructions == 0 {
            String::new()
        } else {
            words
        };
        Self {
            instructions,
            words,
        }
    }

    fn then(self, other: Self) -> Self {
        let joint = if self.instructions == 0 || other.instructions == 0 {
            ""
        } else {
            ", then "
        };
        Self::new(
            self.instructions + other.instructions,
            [self.words, other.words].join(joint),
        )
    }
}

fn by_bytes(verb: &str, bits: u32, instructions: u32, style: &Style) -> Recipe {
    let means = style
        .byte_step
        .filter(|_| !bits.is_multiple_of(16))
        .unwrap_or("mov");
    Recipe::new(
        instructions,
        format!("{verb} by {} ({means})", counted(bits / 8, "byte")),
    )
}

fn by_bits(verb: &str, bits: u32, lanes: u32, step: BitStep) -> Recipe {
    let instructions = bits * (lanes + step.extra) + step.setup * bits.min(1);
    Recipe::new(
        instructions,
        format!("{verb} by {} ({})", counted(bits, "bit"), step.mnemonics),
    )
}
