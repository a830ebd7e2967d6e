//! Where the new code keeps each byte.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::tune::location::{Base, CELLS, Location};

/// How deep loops nest.
pub const DEEPEST: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// Single bytes that may go anywhere in the frame. The offset only tells them apart.
    Slots,
    /// The part of the old frame that loops walk through.
    Arrays,
    /// The return address, and the arguments above it.
    Caller,
    /// The three above, once the frame is laid out.
    Frame,
    Pointer(u8),
    Variable(u32),
    /// In flash: a block's constants for each pass, by the block and the table's number in it.
    Constants(u16, u8),
    /// In flash: a table for lookups, by its number and its length.
    Table(u16, u16),
    /// The address that was just computed.
    Computed,
}

/// An address that a pointer can hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Anchor {
    pub origin: Origin,
    /// How far it moves with each pass of the loops around it, the outermost first.
    pub strides: [i16; DEEPEST],
    /// Whether each place there holds only half a limb.
    pub is_narrow: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub anchor: Anchor,
    pub offset: i32,
}

impl Origin {
    pub const fn anchor(self) -> Anchor {
        Anchor {
            origin: self,
            strides: [0; DEEPEST],
            is_narrow: false,
        }
    }

    pub const fn at(self, offset: i32) -> Place {
        self.anchor().at(offset)
    }

    /// Its anchor, for memory of the same width as that of another place.
    pub fn like(self, other: Place) -> Anchor {
        Anchor {
            is_narrow: other.anchor.is_narrow,
            ..self.anchor()
        }
    }

    pub fn is_flash(self) -> bool {
        matches!(self, Self::Constants(..) | Self::Table(..))
    }
}

impl Anchor {
    pub const fn at(self, offset: i32) -> Place {
        Place {
            anchor: self,
            offset,
        }
    }

    /// The depth of the innermost loop that moves it.
    pub fn depth(self) -> Option<usize> {
        self.strides.iter().rposition(|&stride| stride != 0)
    }

    /// What it is in the first pass of the loops from this depth on.
    pub fn outside(mut self, depth: usize) -> Self {
        self.strides[depth..].fill(0);
        self
    }

    /// Whether the linker knows it.
    pub fn is_symbol(self) -> bool {
        let is_linked = self.origin.is_flash() || matches!(self.origin, Origin::Variable(_));
        is_linked && self.depth().is_none()
    }
}

impl Place {
    /// A slot that no location has.
    pub fn spill_slot(number: usize) -> Self {
        Origin::Slots.at((CELLS + number) as i32)
    }

    pub fn plus(self, bytes: i32) -> Self {
        self.anchor.at(self.offset + bytes)
    }
}

/// The strides by which `values`, one for each pass of nested loops, go up, if they do so evenly.
pub fn strides(values: &[i32], passes: &[usize]) -> Option<[i16; DEEPEST]> {
    let (mut strides, mut span) = ([0; DEEPEST], 1);
    for (depth, &times) in passes.iter().enumerate().rev() {
        strides[depth] = i16::try_from(values[span] - values[0]).ok()?;
        span *= times;
    }
    let expected = |index| {
        let counts = counts(index, passes);
        let moved = counts
            .iter()
            .zip(strides)
            .map(|(&n, stride)| n as i32 * i32::from(stride));
        values[0] + moved.sum::<i32>()
    };
    (0..values.len())
        .all(|index| values[index] == expected(index))
        .then_some(strides)
}

/// The count of each loop in a pass of the innermost, by that one's number among all.
pub fn counts(mut index: usize, passes: &[usize]) -> [usize; DEEPEST] {
    let mut counts = [0; DEEPEST];
    for (depth, &times) in passes.iter().enumerate().rev() {
        (counts[depth], index) = (index % times, index / times);
    }
    counts
}

/// Where each location is while it is in no register.
#[derive(Clone, Default)]
pub struct Homes {
    /// The parts of the old frame that must stay in one piece, rising.
    arrays: Vec<Range<i32>>,
    /// On an MSP430, the memory that is accessed by words.
    words: Option<BTreeSet<Base>>,
}

impl Homes {
    pub fn new(mut ranges: Vec<Range<i32>>, words: Option<BTreeSet<Base>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        let mut merged: Vec<Range<i32>> = Vec::new();
        for range in ranges {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        Self {
            arrays: merged,
            words,
        }
    }

    pub fn array_bytes(&self) -> usize {
        self.arrays.iter().map(ExactSizeIterator::len).sum()
    }

    pub fn place(&self, Location { base, offset }: Location) -> Place {
        let below = self.arrays.iter().filter(|array| array.end <= offset);
        let mut place = match base {
            Base::Pointer(number) => Origin::Pointer(number).at(offset),
            Base::Variable(index) => Origin::Variable(index).at(offset),
            Base::Stack if offset >= 0 => Origin::Caller.at(offset),
            Base::Stack => match self.arrays.iter().find(|array| array.contains(&offset)) {
                Some(array) => {
                    let start: usize = below.map(ExactSizeIterator::len).sum();
                    Origin::Arrays.at(start as i32 + offset - array.start)
                }
                None => Origin::Slots.at(offset),
            },
            Base::Registers => Origin::Slots.at(offset),
        };
        place.anchor.is_narrow =
            base != Base::Registers && self.words.as_ref().is_some_and(|it| !it.contains(&base));
        place
    }
}
