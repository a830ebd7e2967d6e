//! Where the stack and the buffers are put for one lifting, and what an address then means.
//!
//! Pointers are plain numbers, far apart. Memory is symbolic, so they need not lie in real RAM.

use fastrand::Rng;

use super::cpu::Space;
use crate::tune::location::{Base, Location};
use crate::tune::subject::{Cause, Datum, Subject};

/// The addresses that each buffer has to itself.
const WINDOW: u32 = 0x1000;
/// How far into its window a pointer lies, at least. Code may look back from it.
const MARGIN: u32 = 0x100;
/// Below this lie the peripherals of every AVR.
const FIRST_WINDOW: u32 = 0x2000;
/// The stack has two windows.
const STACK_WINDOWS: usize = 2;

/// One of a function's pointers, where it starts in the memory of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Overlap {
    pub(in crate::tune) pointer: u8,
    pub(in crate::tune) lies_at: Location,
}

pub enum Meaning {
    Constant(u8),
    At(Location),
}

pub struct Layout<'a> {
    pub subject: &'a Subject,
    /// The address of offset 0 of the stack, and that of each pointer.
    pub stack: u16,
    pub pointers: Vec<u16>,
    /// The first and the last address of each window, its base, and that base's address.
    windows: Vec<(u32, u32, Base, u32)>,
}

impl<'a> Layout<'a> {
    /// Each `number` gives other addresses. The first two have the low bytes at which carries
    /// begin and end, and the order of the buffers changes too.
    pub fn new(
        subject: &'a Subject,
        pointers: usize,
        overlaps: &[Overlap],
        number: usize,
    ) -> Result<Self, Cause> {
        let mut rng = Rng::with_seed(number as u64);
        let mut low_byte = || [0, 0xff].get(number).map_or(rng.u32(..0x100), |&it| it);
        let is_free = |&start: &u32| {
            let meets = |it: &Datum| it.range.start < start + WINDOW && start < it.range.end;
            !subject.data.iter().any(meets)
        };
        let starts = (FIRST_WINDOW..0x1_0000).step_by(WINDOW as usize);
        let mut free: Vec<_> = starts.filter(is_free).collect();
        let room = free.len().saturating_sub(STACK_WINDOWS);
        let mut pairs = free.windows(STACK_WINDOWS);
        let at = pairs.position(|pair| pair[1] == pair[0] + WINDOW);
        let at = at.filter(|_| pointers <= room);
        let at = at.ok_or(Cause::TooManyPointers(room))?;
        let bottom = free.drain(at..at + STACK_WINDOWS).min().unwrap_or_default();
        if number % 2 == 1 {
            free.reverse();
        }

        let top = bottom + STACK_WINDOWS as u32 * WINDOW;
        let stack = top - 2 * MARGIN + low_byte();
        let mut layout = Self {
            subject,
            stack: stack as u16,
            pointers: Vec::new(),
            windows: vec![(bottom, top - 1, Base::Stack, stack)],
        };
        for (index, &start) in (0..).zip(&free[..pointers]) {
            let address = start + MARGIN + low_byte();
            layout.pointers.push(address as u16);
            (layout.windows).push((start, start + WINDOW - 1, Base::Pointer(index), address));
        }
        for overlap in overlaps {
            let start = match overlap.lies_at.base {
                Base::Pointer(other) => layout.pointers[usize::from(other)].into(),
                Base::Variable(index) => subject.data[index as usize].range.start,
                Base::Registers | Base::Stack => stack,
            };
            let address = start.wrapping_add_signed(overlap.lies_at.offset);
            layout.pointers[usize::from(overlap.pointer)] = address as u16;
        }
        Ok(layout)
    }

    /// The datum that holds an address, with its index.
    pub fn datum(&self, address: u16) -> Option<(usize, &Datum)> {
        let (data, address) = (&self.subject.data, u32::from(address));
        let index = data.partition_point(|datum| datum.range.end <= address);
        let datum = data.get(index).filter(|it| it.range.contains(&address))?;
        Some((index, datum))
    }

    pub fn meaning(&self, space: Space, address: u16) -> Result<Meaning, Cause> {
        let strange = Cause::StrangeAddress(address.into());
        if space == Space::Flash {
            let byte = self.subject.flash.get(usize::from(address));
            return byte.map(|&it| Meaning::Constant(it)).ok_or(strange);
        }
        if let Some((index, datum)) = self.datum(address) {
            let offset = u32::from(address) - datum.range.start;
            return Ok(match &datum.content {
                Some(content) => Meaning::Constant(content[offset as usize]),
                None => Meaning::At(Base::Variable(index as u32).at(offset as i32)),
            });
        }
        let mut windows = self.windows.iter();
        let window = windows.find(|it| (it.0..=it.1).contains(&address.into()));
        let &(.., base, origin) = window.ok_or(strange)?;
        Ok(Meaning::At(base.at(i32::from(address) - origin as i32)))
    }
}
