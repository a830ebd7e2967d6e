//! Which pointer should go to an address that none reaches. Each is tried on the next accesses.

use super::Line;
use super::pointers::{Held, X, Y, Z};
use crate::compiler::Pointer;
use crate::tune::structure::{Anchor, Origin, Place};

const REACH: i32 = Pointer::REACH as i32;
const ACCESSES_AHEAD: usize = 40;
/// In half cycles: LDS's second word, a move, and bringing another address.
const DIRECT: u32 = 1;
const MOVE: u32 = 4;
const FETCH: u32 = 12;

/// A pointer, whose offset is still open if it was moved in the trial.
#[derive(Clone, Copy)]
struct Window {
    anchor: Anchor,
    /// The offsets that it may have.
    low: i32,
    high: i32,
    last_use: usize,
}

/// A pointer, and the offsets from which it serves best.
#[derive(Clone, Copy)]
pub struct Choice {
    pub pointer: usize,
    pub low: i32,
    pub high: i32,
}

/// Whether this pointer can have a displacement for this place.
pub fn displaces(pointer: usize, place: Place) -> bool {
    pointer != X && !place.anchor.origin.is_flash()
}

/// The offsets from which a pointer reaches a place.
pub fn reach(pointer: usize, place: Place) -> (i32, i32) {
    match pointer {
        X => (place.offset, place.offset + 1),
        _ if displaces(pointer, place) => (place.offset - REACH, place.offset),
        _ => (place.offset, place.offset),
    }
}

fn suits(pointer: usize, place: Place) -> bool {
    match pointer {
        Y => place.anchor == Origin::Frame.anchor(),
        _ => pointer == Z || !place.anchor.origin.is_flash(),
    }
}

fn is_variable(place: Place) -> bool {
    place.anchor.is_symbol() && !place.anchor.origin.is_flash()
}

#[derive(Clone, Copy)]
struct Trial {
    windows: [Option<Window>; 3],
    is_usable: [bool; 3],
    now: usize,
}

impl Trial {
    fn serves(&mut self, pointer: usize, place: Place) -> bool {
        let (low, high) = reach(pointer, place);
        let window = self.windows[pointer].as_mut();
        let Some(window) =
            window.filter(|it| it.anchor == place.anchor && it.low <= high && low <= it.high)
        else {
            return false;
        };
        (window.low, window.high) = match displaces(pointer, place) {
            true => (window.low.max(low), window.high.min(high)),
            false => (place.offset, place.offset + 1),
        };
        window.last_use = self.now;
        true
    }

    fn cost(&self, pointer: usize, place: Place) -> u32 {
        let holds = |it: &Option<Window>| it.is_some_and(|it| it.anchor == place.anchor);
        match () {
            _ if holds(&self.windows[pointer]) || place.anchor.is_symbol() => MOVE,
            _ if self.windows.iter().any(holds) => MOVE + 2,
            _ => FETCH,
        }
    }

    fn aim(&mut self, pointer: usize, place: Place) -> u32 {
        let (cost, (low, high)) = (self.cost(pointer, place), reach(pointer, place));
        self.windows[pointer] = Some(Window {
            anchor: place.anchor,
            low,
            high,
            last_use: 0,
        });
        self.serves(pointer, place);
        cost
    }

    /// What a first choice costs, with the next accesses served by a simple rule.
    fn run(mut self, first: Option<usize>, place: Place, ahead: &[Line]) -> (u32, Option<Choice>) {
        let mut cost = first.map_or(DIRECT, |it| self.aim(it, place));
        let (low, high) = reach(first.unwrap_or(X), place);
        let mut choice = first.map(|pointer| Choice { pointer, low, high });
        let mut is_open = first.filter(|&it| displaces(it, place));
        let ahead = ahead
            .iter()
            .take_while(|it| !matches!(it, Line::Open { .. } | Line::Close));
        let places =
            ahead.filter_map(|line| Some((line.place()?, matches!(line, Line::Point(..)))));
        for (place, is_computed) in places
            .filter(|it| it.0.anchor.origin != Origin::Computed)
            .take(ACCESSES_AHEAD)
        {
            self.now += 1;
            let moved = if is_computed {
                let pointer = if suits(X, place) && self.is_usable[X] {
                    X
                } else {
                    Z
                };
                self.windows[pointer] = None;
                Some(pointer)
            } else if [Y, Z, X].into_iter().any(|it| self.serves(it, place)) {
                None
            } else if is_variable(place) {
                cost += DIRECT;
                None
            } else {
                let usable = [Y, Z, X]
                    .into_iter()
                    .filter(|&it| suits(it, place) && self.is_usable[it]);
                let idlest =
                    |&it: &usize| (self.cost(it, place), self.windows[it].map(|it| it.last_use));
                let pointer = usable.min_by_key(idlest).unwrap_or(Z);
                cost += self.aim(pointer, place);
                Some(pointer)
            };
            is_open = is_open.filter(|&it| moved != Some(it));
            if let Some((choice, window)) =
                choice.as_mut().zip(is_open.and_then(|it| self.windows[it]))
            {
                (choice.low, choice.high) = (window.low, window.high);
            }
        }
        (cost, choice)
    }
}

/// `None` if the place is best reached by its address, or if every pointer for it is `locked`.
pub fn choose(
    held: &Held,
    lends_x: bool,
    locked: [bool; 3],
    place: Place,
    ahead: &[Line],
) -> Option<Choice> {
    let window = |it: Place| Window {
        anchor: it.anchor,
        low: it.offset,
        high: it.offset,
        last_use: 0,
    };
    let trial = Trial {
        windows: held.map(|it| it.map(window)),
        is_usable: [!lends_x, true, true],
        now: 1,
    };
    let pointers = [Y, Z, X]
        .into_iter()
        .filter(|&it| suits(it, place) && trial.is_usable[it] && !locked[it]);
    let firsts = is_variable(place)
        .then_some(None)
        .into_iter()
        .chain(pointers.map(Some));
    firsts
        .map(|first| trial.run(first, place, ahead))
        .min_by_key(|it| it.0)?
        .1
}
