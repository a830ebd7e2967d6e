//! Registers that are pushed and popped for nothing.

use std::collections::BTreeMap;

use avrhash_sim_core::Flow;

use super::Search;
use crate::AdviceKind;
use crate::advise::analysis::code::{Unit, is_call};
use crate::advise::analysis::memory::Base;
use crate::advise::analysis::op::{Set, set_of};

/// The pushes and pops that use one place in a frame.
#[derive(Default)]
struct Slot {
    pushes: Vec<usize>,
    pops: Vec<usize>,
}

pub fn find(search: &mut Search) {
    for unit in &search.code.units {
        let Some(slots) = slots(search, unit) else {
            continue;
        };
        let code = search.code;
        let mut calls = unit.blocks.iter().filter(|&&it| is_call(code.last(it)));
        let is_exposed = unit.reveals_stack
            || calls.any(|&block| search.values.callee(search.survey, block).looks_up_stack);
        slots
            .values()
            .for_each(|slot| judge(search, slot, is_exposed));
    }
}

/// Those that nothing else reaches, or reaches past. `None` if the stack cannot be followed.
fn slots(search: &Search, unit: &Unit) -> Option<BTreeMap<i32, Slot>> {
    let (mut slots, mut ceiling) = (BTreeMap::<i32, Slot>::new(), i32::MIN);
    let mut others = Vec::new();
    for at in search.code.ops_of(unit) {
        let (op, fact) = (&search.code.ops[at], search.fact(at)?);
        let places = || fact.accesses.iter().map(|access| access.place);
        if op.is_push() || op.is_pop() || op.effect.flow == Flow::Return {
            fact.top?;
        }
        match (&fact.accesses[..], fact.top) {
            ([only], _) if op.is_push() => {
                slots.entry(only.place.offset).or_default().pushes.push(at)
            }
            ([only], _) if op.is_pop() => slots.entry(only.place.offset).or_default().pops.push(at),
            _ if op.effect.flow == Flow::Return || is_call(op) => {}
            _ if op.is_push() || op.is_pop() => others.extend(places().map(|it| it.offset)),
            // It may release a slot without a pop.
            (_, Some(top)) if op.moves_stack => ceiling = ceiling.max(top - 1),
            _ => {
                let in_frame = places().filter(|place| place.base == Base::Frame);
                ceiling = in_frame.fold(ceiling, |most, it| most.max(it.offset + it.bytes - 1));
            }
        }
    }
    others.iter().for_each(|offset| _ = slots.remove(offset));
    slots.retain(|&offset, _| offset > ceiling && offset < 0);
    Some(slots)
}

/// `is_exposed` says that a push may also be there to pass an argument or to make room.
fn judge(search: &mut Search, Slot { pushes, pops }: &Slot, is_exposed: bool) {
    let (survey, code) = (search.survey, search.code);
    let general = set_of(survey.style.general_registers.clone());
    let pushed = pushes.iter().map(|&at| code.ops[at].reads & general);
    let popped = pops.iter().map(|&at| code.ops[at].writes & general);
    let registers: Vec<Set> = pushed.chain(popped).collect();
    let register = registers.first().copied().unwrap_or(0);
    let ops = [&pushes[..], pops].concat();
    let is_save = |&at: &usize| search.fact(at).is_some_and(|fact| fact.saves_given);
    let is_pair = !pushes.is_empty()
        && !pops.is_empty()
        && (register & !survey.pinned).count_ones() == 1
        && registers.iter().all(|&other| other == register)
        && ops.iter().all(|&at| search.is_free(at))
        && (!is_exposed || pushes.iter().all(is_save));
    let is_unchanged = |&at: &usize| {
        search
            .fact(at)
            .is_some_and(|it| it.holders & register != 0 && !it.has_constant)
    };
    let is_unread = |&at: &usize| survey.live.after[at] & register == 0;
    let reason = match () {
        _ if !is_pair => return,
        _ if pops.iter().all(is_unchanged) => "nothing in between changes it",
        _ if pops.iter().all(is_unread) => {
            "no code in this firmware needs it afterwards, and C does not expect it back"
        }
        _ => return,
    };
    let sequel = match survey.unit_of(ops[0]).reveals_stack {
        true => " Any arguments on the stack are then that much nearer.",
        false => "",
    };
    let message = format!(
        "Remove the push and the pop of {}: {reason}.{sequel}",
        search.names(register)
    );
    search.remove(AdviceKind::NeedlessSave, &ops, message);
}
