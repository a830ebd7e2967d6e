//! Calls that cost more than their bodies.

use avrhash_sim_core::Flow;

use super::{Saving, Search, counted};
use crate::advise::analysis::op::Op;
use crate::{AdviceKind, function_name};

/// No call and return take as long as so many instructions.
const LONGEST_BODY: usize = 12;

pub fn find(search: &mut Search) {
    let code = search.code;
    for (index, block) in code.blocks.iter().enumerate() {
        let (at, call) = (block.last(), code.last(index));
        let callee = search.replaceable_callee(index);
        let Some((callee, [body @ .., ret])) =
            callee.and_then(|it| Some((it, short_code(search, it)?)))
        else {
            continue;
        };
        let overhead = call.cycles() + ret.cycles();
        let longest: u64 = body
            .iter()
            .map(|op| u64::from(op.effect.taken_cycles))
            .sum();
        if longest >= overhead || search.values.callee(search.survey, index).looks_up_stack {
            continue;
        }
        let name = function_name(&search.profile.program, code.start(callee));
        let message = match body {
            [] => format!("Remove the call of `{name}`: it only returns."),
            _ => format!(
                "Inline `{name}`, as a macro or with always_inline: its call and return take {overhead} cycles, and its body at most {}.",
                counted(longest, "cycle")
            ),
        };
        let saving = Saving {
            count: search.times(at),
            cycles: search.times(at) * overhead,
            bytes: call.bytes() - body.iter().map(Op::bytes).sum::<i64>(),
        };
        search.advise(AdviceKind::CostlyCall, &[at], saving, message);
    }
}

/// A function up to and with its only return, if it just goes forwards and could be copied as it is.
fn short_code<'a>(search: &Search<'a>, entry: usize) -> Option<&'a [Op]> {
    let ops = &search.code.ops[search.code.blocks[entry].ops.start..];
    let mut first = ops.iter().take(LONGEST_BODY);
    let last = first.position(|op| op.effect.flow == Flow::Return)?;
    let (ret, ops) = (&ops[last], &ops[..=last]);
    let stays = |op: &Op, next: &Op| {
        let is_forward = match op.effect.flow {
            Flow::Branch(to) | Flow::Jump(Some(to)) => to > op.address && to <= ret.address,
            flow => flow == Flow::Next,
        };
        is_forward && op.effect.next == next.address && !op.is_wild
    };
    let only_returns = !ret.is_wild && ret.effect.flags.is_empty();
    // Nothing but waiting is a delay, of which the call is a part.
    let is_delay = last > 0
        && ops[..last]
            .iter()
            .all(|op| op.writes == 0 && op.accesses() == 0);
    (only_returns && !is_delay && ops.windows(2).all(|it| stays(&it[0], &it[1]))).then_some(ops)
}
