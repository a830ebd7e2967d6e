//! Instructions whose result nothing reads, or which is there already.

use avrhash_sim_core::InstructionClass;
use avrhash_sim_core::isa::Operand;

use super::{Search, UNLESS_VOLATILE};
use crate::AdviceKind;
use crate::advise::analysis::op::{Op, REGISTERS, members, only};
use crate::advise::analysis::state::Fact;

pub fn find(search: &mut Search) {
    for block in &search.code.blocks {
        for at in block.ops.clone() {
            if search.times(at) == 0 || !search.is_free(at) {
                continue;
            }
            if search.survey.live.is_dead[at] {
                dead(search, at);
            } else if let Some(fact) = search
                .fact(at)
                .filter(|it| only_reads(&search.code.ops[at], it))
            {
                let is_firm = !fact.has_constant || !search.loses_constants.contains(&block.unit);
                if search.code.ops[at].writes & search.survey.live.after[at] == 0 {
                    dead(search, at);
                } else if is_firm {
                    redundant(search, at, fact);
                }
            }
        }
    }
}

/// Whether all that it does is to give values to registers and flags.
fn only_reads(op: &Op, fact: &Fact) -> bool {
    let is_harmless = fact.accesses.iter().all(|it| it.is_private && !it.is_store);
    op.is_plain() && op.writes != 0 && is_harmless && fact.accesses.len() == op.loads
}

fn dead(search: &mut Search, at: usize) {
    let op = &search.code.ops[at];
    let what = match op.writes & REGISTERS {
        0 => "the flags that it sets".into(),
        registers => format!("what it leaves in {}", search.names(registers)),
    };
    let clears = (op.effect.registers.iter()).any(|(_, value)| *value == Operand::Constant(0));
    let condition = match (op.loads, clears) {
        (1.., _) => format!(", {UNLESS_VOLATILE}"),
        (_, true) => ", unless it wipes a secret".into(),
        _ => String::new(),
    };
    let message = format!(
        "Remove {}{condition}: nothing needs {what}.",
        search.quote(at)
    );
    search.remove(AdviceKind::DeadResult, &[at], message);
}

fn redundant(search: &mut Search, at: usize, fact: &Fact) {
    let (survey, op) = (search.survey, &search.code.ops[at]);
    let zero = survey.style.convention.zero.map_or(0, only);
    if op.writes & (survey.pinned | zero) != 0 {
        return;
    }
    let (needed, written) = (op.writes & survey.live.after[at], op.writes & REGISTERS);
    let (quote, condition) = (search.quote(at), condition(op, fact));
    if needed & !fact.unchanged == 0 {
        let holder = match needed & REGISTERS {
            0 => "the status register".into(),
            registers => search.names(registers),
        };
        let kind = if op.loads == 0 {
            AdviceKind::NoEffect
        } else {
            AdviceKind::RedundantLoad
        };
        let message = match op.effect.class {
            InstructionClass::Alu => {
                format!("Remove {quote}{condition}: it never changes {holder}.")
            }
            _ => format!("Remove {quote}{condition}: that value is in {holder} already."),
        };
        search.remove(kind, &[at], message);
    } else if let Some(holder) = members(fact.holders)
        .next()
        .filter(|_| written.count_ones() == 1 && op.loads == 1)
    {
        let (holder, target) = (search.name(holder), search.names(written));
        let message = match op.effect.class {
            InstructionClass::Alu => format!(
                "In {quote}, take the operand from {holder}{condition}: it holds that value."
            ),
            _ => format!(
                "Copy {holder} to {target} instead of {quote}{condition}: it holds that value."
            ),
        };
        if let Some(saving) = search.cost(&[at]).less(1, 2) {
            search.advise(AdviceKind::RedundantLoad, &[at], saving, message);
        }
    }
}

/// Machine code does not say which of its numbers the linker chose.
fn condition(op: &Op, fact: &Fact) -> String {
    const MOVABLE: &str = "it rests on an address that may move";
    match (op.loads, fact.has_constant) {
        (0, false) if op.effect.class == InstructionClass::Move => String::new(),
        (0, _) => format!(", unless {MOVABLE}"),
        (_, false) => format!(", {UNLESS_VOLATILE}"),
        (_, true) => format!(", {UNLESS_VOLATILE} or {MOVABLE}"),
    }
}
