//! Stores that nothing can read.

use rustc_hash::FxHashSet;

use super::{Search, UNLESS_VOLATILE};
use crate::AdviceKind;
use crate::advise::analysis::code::{Block, Unit, is_call};
use crate::advise::analysis::memory::{Base, Place};
use crate::advise::analysis::state::Access;

/// Of the stores that follow, which keeps the time linear.
const MOST_REMEMBERED: usize = 96;

pub fn find(search: &mut Search) {
    let code = search.code;
    for unit in code.units.iter().filter(|unit| !unit.is_tangled) {
        for &block in &unit.blocks {
            overwritten(search, &code.blocks[block]);
        }
        never_read(search, unit);
    }
}

/// The store of an instruction that has no other use.
fn lone_store<'a>(search: &Search<'a>, at: usize) -> Option<&'a Access> {
    let (op, accesses) = (&search.code.ops[at], &search.fact(at)?.accesses);
    let is_alone = op.is_plain()
        && op.effect.stores.len() == 1
        && op.writes & search.survey.live.after[at] == 0
        && accesses.iter().all(|access| access.is_private);
    (accesses.last()).filter(|_| is_alone && search.is_free(at) && search.times(at) != 0)
}

fn overwritten(search: &mut Search, block: &Block) {
    let mut later: Vec<(Place, usize)> = Vec::new();
    for at in block.ops.clone().rev() {
        let store = lone_store(search, at);
        let again = store.and_then(|it| later.iter().find(|(place, _)| place.is_same(&it.place)));
        if let Some(&(_, again)) = again {
            let (quote, again) = (search.quote(at), search.code.ops[again].address);
            let message = format!(
                "Remove {quote}, {UNLESS_VOLATILE}: the store at {again:#06x} overwrites it before anything reads it."
            );
            search.remove(AdviceKind::DeadStore, &[at], message);
        }
        let accesses = search.fact(at).into_iter().flat_map(|fact| &fact.accesses);
        for access in accesses.rev() {
            if !access.is_private {
                // It may set off a peripheral that reads memory.
                later.retain(|(place, _)| place.base == Base::Frame);
            }
            if !access.is_store {
                later.retain(|(place, _)| !place.may_overlap(&access.place));
            } else if access.is_private && later.len() < MOST_REMEMBERED {
                later.insert(0, (access.place, at));
            }
        }
        if !search.code.ops[at].is_plain() {
            later.clear();
        }
    }
}

/// The offsets of the bytes of its frame that a unit loads. `None` if it may load others.
fn frame_loads(search: &Search, unit: &Unit) -> Option<FxHashSet<i32>> {
    let mut loaded = FxHashSet::default();
    if unit.blocks.iter().any(|&it| search.code.blocks[it].is_open) {
        return None;
    }
    for at in search.code.ops_of(unit) {
        let op = &search.code.ops[at];
        if op.is_wild || is_call(op) {
            return None;
        }
        let accesses = search.fact(at).into_iter().flat_map(|fact| &fact.accesses);
        for Access { place, .. } in accesses.filter(|access| !access.is_store) {
            match place.base {
                Base::Frame => loaded.extend(place.offset..place.offset + place.bytes),
                _ if place.predates_frame() => {}
                _ => return None,
            }
        }
    }
    Some(loaded)
}

fn never_read(search: &mut Search, unit: &Unit) {
    let Some(loaded) = frame_loads(search, unit) else {
        return;
    };
    for at in search.code.ops_of(unit) {
        let Some(Access { place, value, .. }) = lone_store(search, at) else {
            continue;
        };
        let is_read = (place.offset..place.offset + place.bytes).any(|it| loaded.contains(&it));
        // A constant that is stored for nothing is most likely there to wipe a secret.
        if place.is_own_frame() && !is_read && value.known().is_none() {
            let message = format!(
                "Remove {}, {UNLESS_VOLATILE}: the function never reads that part of its frame.",
                search.quote(at)
            );
            search.remove(AdviceKind::DeadStore, &[at], message);
        }
    }
}
