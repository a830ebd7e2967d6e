//! Lays out the frame: saved pointers, then single limbs with the busiest first, then arrays.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Line;
use crate::compiler::Target;
use crate::tune::structure::{Origin, Place};

pub struct Frame {
    slots: FxHashMap<i32, i32>,
    arrays: i32,
    pub bytes: i32,
}

impl Line {
    pub fn place(mut self) -> Option<Place> {
        self.place_mut().copied()
    }

    fn place_mut(&mut self) -> Option<&mut Place> {
        match self {
            Self::Load(_, place)
            | Self::Store(place, _)
            | Self::Point(place, ..)
            | Self::With(.., place)
            | Self::Within(_, place, _) => Some(place),
            _ => None,
        }
    }
}

impl Frame {
    pub fn new(target: Target, lines: &[Line], saved_pointers: usize, array_bytes: usize) -> Self {
        // For each slot, the passes of the busiest loop that uses it, and its first use there.
        let (mut uses, mut passes) = (FxHashMap::default(), vec![1]);
        for (index, line) in lines.iter().enumerate() {
            let runs = passes.last().copied().unwrap_or(1);
            match (line, line.place()) {
                (Line::Open { times, .. }, _) => passes.push(runs * times),
                (Line::Close, _) => _ = passes.pop(),
                (_, Some(place)) if place.anchor.origin == Origin::Slots => {
                    let rank = uses.entry(place.offset).or_insert((Reverse(runs), index));
                    *rank = (Reverse(runs), index).min(*rank);
                }
                _ => {}
            }
        }
        let mut ranked: Vec<_> = uses.into_iter().map(|(slot, rank)| (rank, slot)).collect();
        ranked.sort_unstable();
        let first = 2 * saved_pointers as i32;
        let arrays = first + (ranked.len() * target.limb_bytes()) as i32;
        Self {
            slots: ranked
                .into_iter()
                .map(|it| it.1)
                .zip((first..).step_by(target.limb_bytes()))
                .collect(),
            arrays,
            bytes: arrays + array_bytes as i32,
        }
    }

    /// Gives the places in the frame their offsets. `pushed` bytes lie between it and the caller's.
    pub fn resolve(&self, lines: &mut [Line], pushed: i32) {
        for place in lines.iter_mut().filter_map(Line::place_mut) {
            place.offset = match place.anchor.origin {
                Origin::Slots => self.slots[&place.offset],
                Origin::Arrays => self.arrays + place.offset,
                Origin::Caller => self.bytes + pushed + place.offset,
                _ => continue,
            };
            place.anchor.origin = Origin::Frame;
        }
    }
}
