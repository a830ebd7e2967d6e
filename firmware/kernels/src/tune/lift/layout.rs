//! Where the stack and the buffers are put for one lifting, and what an address then means.
//!
//! Pointers are plain numbers, far apart. Memory is symbolic, so they need not lie in real RAM.

use std::collections::BTreeSet;

use avrhash_sim_core::isa::Width;
use fastrand::Rng;

use super::cpu::{Access, Space};
use crate::tune::graph::{Known, Limb, byte_at};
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

/// What has been found out about a function's memory.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Shape {
    /// Where it finds each of its pointers.
    pub pointers: Vec<Location>,
    /// The memory that it accesses by words, which therefore lies at an even address. Each
    /// location there is a word, and elsewhere a byte.
    pub words: BTreeSet<Base>,
    /// The registers that count as its result.
    pub results: Vec<u8>,
}

impl Shape {
    pub fn bytes_of(&self, base: Base) -> i32 {
        1 + i32::from(self.words.contains(&base))
    }

    /// What is known of memory that has not been written.
    pub fn unwritten(&self, base: Base) -> Known {
        Known::any(8 * self.bytes_of(base) as usize)
    }
}

/// All of a location, or the byte in it from this bit on.
#[derive(Clone, Copy)]
pub struct Part(pub Option<u8>);

impl Part {
    pub fn of(self, whole: Limb) -> Limb {
        self.0.map_or(whole, |first| byte_at(&whole, first.into()))
    }

    /// The location after a store to this part.
    pub fn stored(self, value: Limb, old: impl FnOnce() -> Limb) -> Limb {
        let Some(first) = self.0.map(usize::from) else {
            return value;
        };
        let mut whole = old();
        whole[first..first + 8].copy_from_slice(&value[..8]);
        whole
    }
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Constant(u16),
    At(Location, Part),
    /// A word in memory that was taken for bytes.
    WordIn(Base),
}

pub struct Layout<'a> {
    pub subject: &'a Subject,
    pub shape: &'a Shape,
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
        shape: &'a Shape,
        overlaps: &[Overlap],
        number: usize,
    ) -> Result<Self, Cause> {
        let mut rng = Rng::with_seed(number as u64);
        let mut low_byte = |base| {
            [0, 0xff].get(number).map_or(rng.u32(..0x100), |&it| it)
                & !(shape.bytes_of(base) as u32 - 1)
        };
        let pointers = shape.pointers.len();
        let is_free = |&start: &u32| {
            let mut taken = subject
                .data
                .iter()
                .map(|it| &it.range)
                .chain([&subject.own_flash]);
            !taken.any(|it| it.start < start + WINDOW && start < it.end)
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
        let stack = top - 2 * MARGIN + low_byte(Base::Stack);
        let mut layout = Self {
            subject,
            shape,
            stack: stack as u16,
            pointers: Vec::new(),
            windows: vec![(bottom, top - 1, Base::Stack, stack)],
        };
        for (index, &start) in (0..).zip(&free[..pointers]) {
            let address = start + MARGIN + low_byte(Base::Pointer(index));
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
        (!self.subject.own_flash.contains(&address)).then_some((index, datum))
    }

    pub fn meaning(
        &self,
        Access { space, width, .. }: Access,
        address: u16,
    ) -> Result<Meaning, Cause> {
        let strange = Cause::StrangeAddress(address.into());
        let constant = |content: &[u8], offset: u32| {
            let bytes = content.get(offset as usize..offset as usize + width as usize);
            let value = bytes
                .ok_or(strange.clone())?
                .iter()
                .rev()
                .fold(0, |all, &it| all << 8 | u16::from(it));
            Ok(Meaning::Constant(value))
        };
        let (base, start) = match self.datum(address) {
            _ if space == Space::Flash || self.subject.own_flash.contains(&address.into()) => {
                return constant(&self.subject.flash, address.into());
            }
            Some((
                _,
                Datum {
                    content: Some(content),
                    range,
                    ..
                },
            )) => return constant(content, u32::from(address) - range.start),
            Some((index, datum)) => (Base::Variable(index as u32), datum.range.start),
            None => {
                let mut windows = self.windows.iter();
                let window = windows.find(|it| (it.0..=it.1).contains(&address.into()));
                window.map(|it| (it.2, it.3)).ok_or(strange)?
            }
        };
        let offset = i32::from(address) - start as i32;
        Ok(match (self.shape.words.contains(&base), width) {
            (true, _) if start % 2 == 1 => return Err(Cause::Misaligned),
            (true, Width::Byte) => {
                Meaning::At(base.at(offset & !1), Part(Some(8 * (offset & 1) as u8)))
            }
            (false, Width::Word) => Meaning::WordIn(base),
            _ => Meaning::At(base.at(offset), Part(None)),
        })
    }
}
