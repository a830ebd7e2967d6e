//! Cheaper instructions, which the instruction set suggests.

use avrhash_sim_core::isa::{Shortcut, Trick};

use super::Search;
use crate::AdviceKind;
use crate::advise::analysis::op::{FLAGS, REGISTERS};

/// So many instructions may lie between two that are to be one.
const FARTHEST: usize = 8;

pub fn find(search: &mut Search) {
    let (code, survey) = (search.code, search.survey);
    for block in &code.blocks {
        for at in block.ops.clone() {
            if search.times(at) == 0 || !search.is_free(at) {
                continue;
            }
            let (op, is_whole) = (&code.ops[at], !code.units[block.unit].is_tangled);
            if let Some((second, fused)) = is_whole
                .then(|| partner(search, at, block.ops.end))
                .flatten()
            {
                offer(search, &[at, second], fused);
            } else if let Some(other) = survey.machine.respell(op.address)
                && suits_flags(search, at, &other)
            {
                offer(search, &[at], other);
            }
        }
    }
}

fn suits_flags(search: &Search, at: usize, shortcut: &Shortcut) -> bool {
    shortcut.keeps_flags || search.code.ops[at].writes & search.survey.live.after[at] & FLAGS == 0
}

/// A later instruction that can move up to `first` and become one with it.
fn partner(search: &Search, first: usize, end: usize) -> Option<(usize, Shortcut)> {
    let (ops, survey) = (&search.code.ops, search.survey);
    let (mut read, mut written) = (0, 0);
    let later = (first + 1..end).take(FARTHEST + 1);
    for second in later.take_while(|&it| search.is_free(it) && ops[it].is_plain()) {
        let op = &ops[second];
        let can_move = op.accesses() == 0
            && op.writes & REGISTERS & (read | written | survey.pinned) == 0
            && op.reads & (written | survey.pinned) == 0
            && op.writes & survey.live.after[second] & FLAGS == 0;
        let fuse = || survey.machine.fuse(ops[first].address, op.address);
        if let Some(fused) = can_move.then(fuse).flatten()
            && suits_flags(search, first, &fused)
        {
            return Some((second, fused));
        }
        (read, written) = (read | op.reads, written | op.writes);
    }
    None
}

fn offer(search: &mut Search, ops: &[usize], shortcut: Shortcut) {
    let (kind, reason) = match shortcut.trick {
        Trick::PairedMove => (AdviceKind::UnpairedMoves, "it moves both at once"),
        Trick::GeneratedConstant => (
            AdviceKind::ConstantGenerator,
            "a constant generator then spares the extra word",
        ),
        Trick::OneStep => (AdviceKind::SlowAddressing, "it goes there in one step"),
        Trick::Addressing if ops.len() > 1 => {
            (AdviceKind::SlowAddressing, "it steps the pointer itself")
        }
        Trick::Addressing => (
            AdviceKind::SlowAddressing,
            "it needs no word for the offset",
        ),
    };
    let old = Vec::from_iter(ops.iter().map(|&op| search.quote(op))).join(" and ");
    let message = format!("Write `{}` instead of {old}: {reason}.", shortcut.text);
    if let Some(saving) = search
        .cost(ops)
        .less(shortcut.cycles.into(), shortcut.length.into())
    {
        search.advise(kind, ops, saving, message);
    }
}
