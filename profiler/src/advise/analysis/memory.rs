//! Places in memory, and what some of them are known to hold.

use super::sums::Sum;

/// The oldest are forgotten, which keeps the time linear.
const MOST_CELLS: usize = 96;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    /// The top of the stack when the function was called. Its own frame lies below.
    Frame,
    /// Address 0.
    Fixed,
    /// A pointer that the caller gave, by the shape of its sum.
    Argument(u32),
    Other(u32),
}

/// The bytes of one access.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub base: Base,
    pub offset: i32,
    pub bytes: i32,
    /// With the upper bits that `base` and `offset` leave out.
    pub address: Sum,
    /// At which `offset` wraps.
    pub modulus: i32,
}

impl Place {
    pub fn is_own_frame(&self) -> bool {
        self.base == Base::Frame && self.offset < 0
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.base, self.offset, self.bytes) == (other.base, other.offset, other.bytes)
            && (self.base == Base::Frame || self.address == other.address)
    }

    /// Whether it was fixed before the function's frame was made.
    pub fn predates_frame(&self) -> bool {
        matches!(self.base, Base::Fixed | Base::Argument(_))
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        let starts_within = |a: &Self, b: &Self| (a.offset - b.offset) & (a.modulus - 1) < b.bytes;
        let is_apart = |a: &Self, b: &Self| a.is_own_frame() && b.predates_frame();
        match self.base == other.base {
            true => starts_within(self, other) || starts_within(other, self),
            false => !is_apart(self, other) && !is_apart(other, self),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Cell {
    pub place: Place,
    pub value: Sum,
    /// A register was pushed there, and no pointer leads to it.
    pub is_saved: bool,
    /// It is what C expects back, and so no argument that a callee may change.
    pub is_owed: bool,
}

impl Cell {
    pub fn plain(place: Place, value: Sum) -> Self {
        Self {
            place,
            value,
            is_saved: false,
            is_owed: false,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Cells(Vec<Cell>);

impl Cells {
    pub fn at(&self, place: &Place) -> Option<&Cell> {
        self.0.iter().find(|cell| cell.place.is_same(place))
    }

    pub fn in_frame(&self, offset: i32) -> Option<&Cell> {
        let mut all = self.0.iter();
        all.find(|cell| (cell.place.base, cell.place.offset) == (Base::Frame, offset))
    }

    pub fn remember(&mut self, cell: Cell) {
        self.0.retain(|old| !old.place.is_same(&cell.place));
        if self.0.len() >= MOST_CELLS {
            let oldest = self.0.iter().position(|old| !old.is_saved);
            self.0.remove(oldest.unwrap_or(0));
        }
        self.0.push(cell);
    }

    /// Forgets what a store may change.
    pub fn disturb(&mut self, place: &Place) {
        let is_safe = |cell: &Cell| cell.is_saved && place.base != Base::Frame;
        (self.0).retain(|cell| is_safe(cell) || !cell.place.may_overlap(place));
    }

    /// Returns whether anything was forgotten.
    pub fn retain(&mut self, keeps: impl Fn(&Cell) -> bool) -> bool {
        let before = self.0.len();
        self.0.retain(keeps);
        self.0.len() < before
    }
}
