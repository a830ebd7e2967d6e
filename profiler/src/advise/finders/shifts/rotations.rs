//! Two loops that shift one value both ways, and the ORs that make a rotation of them.

use avrhash_sim_core::isa::{Operand, Operator, Term};

use super::Found;
use super::recipe::{Motion, Shift};
use crate::advise::analysis::op::{FLAGS, Op, only, set_of};
use crate::advise::analysis::state::JUNK;
use crate::advise::finders::Search;

/// The two as one, if they are such a pair.
pub fn pair(search: &Search, a: &Found, b: &Found) -> Option<Found> {
    let (code, (one, other)) = (search.code, a.fixed.zip(b.fixed)?);
    let left = match (one.motion, other.motion) {
        (Motion::Left, Motion::Right) => one,
        (Motion::Right, Motion::Left) => other,
        _ => return None,
    };
    let inputs = |found: &Found| {
        let end = search.values.ends[found.before].as_ref()?;
        Some(Vec::from_iter(
            found.lanes.iter().map(|&it| end.registers[usize::from(it)]),
        ))
    };
    let (between, after) = (code.block_at(a.exit)?, code.block_at(b.exit)?);
    let first_lanes = set_of(a.lanes.iter().copied());
    let leaves_alone = |op: usize| {
        (code.ops[op].reads | code.ops[op].writes) & first_lanes == 0 && !code.ops[op].is_wild
    };
    let is_pair = one.amount + other.amount == one.width
        && between == b.before
        && [between, after]
            .iter()
            .all(|&it| code.blocks[it].predecessors.len() == 1)
        && code.blocks[between].successors.len() == 1
        && code.blocks[between].callees.is_empty()
        && code.blocks[between].ops.clone().all(leaves_alone)
        && inputs(a).is_some_and(|it| !it.contains(&JUNK) && Some(it) == inputs(b));
    let merges = is_pair.then(|| merges(search, after, a, b))??;
    let cycles: u64 = merges.iter().map(|&op| code.ops[op].cycles()).sum();
    let shift = Shift {
        motion: Motion::Rotation,
        ..left
    };
    Some(Found {
        ops: [&a.ops[..], &b.ops, &merges].concat(),
        lanes: a.lanes.clone(),
        action: shift.to_string(),
        fixed: Some(shift),
        old: a.old + b.old + cycles as f64,
        new: shift.recipe(&search.survey.style).instructions.into(),
        ..*a
    })
}

/// The instructions of `block` that merge the two results, if nothing else needs either.
fn merges(search: &Search, block: usize, a: &Found, b: &Found) -> Option<Vec<usize>> {
    let both = a.lanes.iter().zip(&b.lanes);
    let mut pending: Vec<_> = both.map(|(&a, &b)| only(a) | only(b)).collect();
    let (mut merges, mut targets) = (Vec::new(), 0);
    for at in search.code.blocks[block].ops.clone() {
        let (op, live) = (&search.code.ops[at], search.survey.in_use.after[at]);
        let touched = if op.is_wild { !0 } else { op.reads | op.writes };
        if let Some(lane) = pending.iter().position(|&lane| lane & touched != 0) {
            let lane = pending.swap_remove(lane);
            let spoilt = (lane & !op.writes) | (op.writes & FLAGS);
            (op.reads == lane && is_merge(op) && spoilt & live == 0).then_some(())?;
            merges.push(at);
            targets |= op.writes & !FLAGS;
        }
    }
    let in_place = [a, b]
        .iter()
        .any(|it| set_of(it.lanes.iter().copied()) == targets);
    (pending.is_empty() && in_place).then_some(merges)
}

fn is_merge(op: &Op) -> bool {
    let [(_, Operand::Term(result))] = op.effect.registers[..] else {
        return false;
    };
    let term = op.effect.terms[result as usize];
    op.accesses() == 0
        && matches!(
            term,
            Term::Binary(
                Operator::Or | Operator::Xor,
                Operand::Term(_),
                Operand::Term(_)
            )
        )
}
