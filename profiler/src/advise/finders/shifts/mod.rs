//! Shifts and rotations that are done by a loop or by a call.

mod recipe;
mod rotations;
mod routine;
mod wiring;

use std::collections::BTreeMap;

use avrhash_sim_core::Flow;
use rustc_hash::FxHashMap;

use super::{Saving, Search, counted};
use crate::advise::analysis::code::is_call;
use crate::advise::analysis::op::{Op, REGISTERS, only};
use crate::advise::counts::counts;
use crate::advise::samples::ON_STACK;
use crate::{AdviceKind, function_name};
use recipe::Shift;
use routine::{Region, Routine};
use wiring::Counter;

/// In instructions.
const LONGEST_LOOP: usize = 48;
const LONGEST_ROUTINE: usize = 160;

/// A shift at one place.
struct Found {
    /// The instructions that would go. The first is where the advice is given.
    ops: Vec<usize>,
    /// The block that leads into it, or that calls it.
    before: usize,
    /// The address of its first instruction, or of its callee.
    entry: u32,
    /// Where the code goes on.
    exit: u32,
    lanes: Vec<u8>,
    action: String,
    /// `None` if the count varies.
    fixed: Option<Shift>,
    /// The mean cycles, as it is and as it could be.
    old: f64,
    new: f64,
}

pub fn in_calls(search: &mut Search) {
    let (code, survey) = (search.code, search.survey);
    let (mut routines, mut all) = (FxHashMap::default(), Vec::new());
    for (index, block) in code.blocks.iter().enumerate() {
        let (at, back) = (block.last(), code.last(index).effect.next);
        let Some(callee) = search.replaceable_callee(index) else {
            continue;
        };
        let region: Region = (at, &|address| address != back);
        let routine = routines.entry(callee).or_insert_with(|| {
            let ops = code.ops_of(&code.units[code.blocks[callee].unit]);
            let ops = Vec::from_iter(ops.take(LONGEST_ROUTINE).map(|op| &code.ops[op]));
            let reads = ops.iter().fold(0, |all, op| all | op.reads);
            let is_small_leaf = ops.len() < LONGEST_ROUTINE && !ops.into_iter().any(is_call);
            is_small_leaf.then(|| Routine::recognise(survey, region, reads))?
        });
        let way_in = (index, code.start(callee));
        all.extend(
            routine
                .as_mut()
                .and_then(|it| examine(search, it, region, way_in, vec![at])),
        );
    }
    all.retain(Found::gains);
    // What those callees did is then no longer there to be improved.
    let removed = all.iter().map(|found| code.last(found.before).address);
    search.counts = counts(search.profile, &removed.collect());
    for found in all {
        let name = function_name(&search.profile.program, found.entry);
        report(
            search,
            AdviceKind::ShiftCall,
            &format!("A call of `{name}`"),
            found,
        );
    }
}

pub fn in_loops(search: &mut Search) {
    let loops = (0..search.code.blocks.len()).filter_map(|last| in_loop(search, last));
    let mut loops = Vec::from_iter(loops).into_iter().peekable();
    while let Some(found) = loops.next() {
        let rotation = loops
            .peek()
            .and_then(|next| rotations::pair(search, &found, next));
        let (subject, found) = match rotation {
            Some(rotation) => (loops.next().map_or("", |_| "A pair of loops"), rotation),
            None => ("A loop", found),
        };
        if found.gains() && found.ops.iter().all(|&op| !search.is_claimed[op]) {
            report(search, AdviceKind::ShiftLoop, subject, found);
        }
    }
}

/// The shift by the loop that ends with the block `last`.
fn in_loop(search: &Search, last: usize) -> Option<Found> {
    let (code, back) = (search.code, search.code.last(last));
    let top = back.effect.flow.target().filter(|&it| it <= back.address)?;
    let blocks = code.block_at(top)?..=last;
    let ops = code.blocks[*blocks.start()].ops.start..code.blocks[last].ops.end;
    let is_pure = |op: &Op| op.accesses() == 0 && op.effect.flow != Flow::Jump(None);
    if ops.len() > LONGEST_LOOP
        || search.times(ops.end - 1) == 0
        || !code.ops[ops.clone()].iter().all(is_pure)
    {
        return None;
    }
    let ways_in = blocks.clone().flat_map(|to| {
        code.blocks[to]
            .predecessors
            .iter()
            .map(move |&from| (from, to))
    });
    let ways_in: Vec<_> = ways_in.filter(|(from, _)| !blocks.contains(from)).collect();
    let [(before, entry)] = ways_in[..] else {
        return None;
    };
    if blocks.clone().any(|it| code.blocks[it].is_entry) || is_call(code.last(before)) {
        return None;
    }
    let first = code.blocks[entry].ops.start;
    let region: Region = (first, &|address| (top..=back.address).contains(&address));
    let reads = ops.clone().fold(0, |all, op| all | code.ops[op].reads);
    let mut routine = Routine::recognise(search.survey, region, reads)?;
    let ops = [first]
        .into_iter()
        .chain(ops.filter(|&op| op != first))
        .collect();
    examine(
        search,
        &mut routine,
        region,
        (before, code.start(entry)),
        ops,
    )
}

/// The counts that a routine is given on one way into it, and how often. There is only one if the
/// code fixes it, and then the second result is true.
fn given_counts(
    search: &Search,
    counter: Counter,
    (before, entry): (usize, u32),
) -> Option<(BTreeMap<u32, u32>, bool)> {
    let end = search.values.ends[before].as_ref()?;
    let (value, place) = match counter {
        Counter::Nowhere => return Some(([(0, 1)].into(), true)),
        Counter::Register(register) => (
            end.registers.get(usize::from(register)).copied(),
            register.into(),
        ),
        Counter::Stack => (end.on_stack, ON_STACK),
    };
    if let Some(count) = value.and_then(|value| value.known()) {
        return Some(([(count, 1)].into(), true));
    }
    let mut seen = BTreeMap::new();
    for snapshot in search
        .survey
        .samples
        .snapshots
        .get(&(search.code.last(before).address, entry))?
    {
        *seen.entry(u32::from(*snapshot.get(place)?)).or_default() += 1;
    }
    Some((seen, false))
}

fn examine(
    search: &Search,
    routine: &mut Routine,
    region: Region,
    (before, entry): (usize, u32),
    mut ops: Vec<usize>,
) -> Option<Found> {
    let (code, survey, first) = (search.code, search.survey, &search.code.ops[region.0]);
    (!routine.needs_zero || search.values.has_zero(survey, before)).then_some(())?;
    let (counts, is_fixed) = given_counts(search, routine.counter, (before, entry))?;
    let (mut old, mut new, mut all, mut farthest) = (0.0, 0.0, 0.0, None::<Shift>);
    let mut exit = None;
    for (count, times) in counts {
        let (pass, times) = (routine.pass(survey, region, count)?, f64::from(times));
        let onwards = if is_call(first) {
            first.effect.next
        } else {
            pass.exit
        };
        let is_alike = *exit.get_or_insert(onwards) == onwards;
        let block = code.block_at(onwards)?;
        let needed = survey.in_use.before[block] | (survey.live.before[block] & !pass.spends);
        (is_alike && pass.spoils & needed == 0).then_some(())?;
        old += times * (pass.cycles + first.cycles()) as f64;
        new += times * f64::from(pass.shift.recipe(&survey.style).instructions);
        all += times;
        farthest = farthest
            .filter(|it| it.amount > pass.shift.amount)
            .or(Some(pass.shift));
    }
    let (shift, exit) = farthest.zip(exit).filter(|(shift, _)| shift.amount != 0)?;
    let approach = approach(search, routine.counter, before, exit, is_fixed);
    let cycles: u64 = approach.iter().map(|&op| code.ops[op].cycles()).sum();
    ops.extend(approach);
    Some(Found {
        lanes: routine.lanes.clone(),
        action: if is_fixed {
            shift.to_string()
        } else {
            shift.action()
        },
        fixed: is_fixed.then_some(shift),
        old: old / all + cycles as f64,
        new: new / all,
        ops,
        before,
        entry,
        exit,
    })
}

/// The instructions of the block `before` that serve only the shift: the load of a fixed count,
/// and a jump into its loop.
fn approach(
    search: &Search,
    counter: Counter,
    before: usize,
    exit: u32,
    is_fixed: bool,
) -> Vec<usize> {
    let (code, block) = (search.code, &search.code.blocks[before]);
    let jumps = matches!(code.last(before).effect.flow, Flow::Jump(_));
    let mut ops = Vec::from_iter(jumps.then_some(block.last()));
    if let (Counter::Register(register), true, 1) = (counter, is_fixed, block.successors.len()) {
        let (counter, live) = (only(register), &search.survey.in_use);
        let mut earlier = block.ops.clone().rev();
        let last_use =
            earlier.find(|&op| (code.ops[op].reads | code.ops[op].writes) & counter != 0);
        let only_loads = |&at: &usize| {
            let op = &code.ops[at];
            op.reads == 0
                && op.accesses() == 0
                && op.writes & (REGISTERS | live.after[at]) == counter
        };
        let is_spent = code
            .block_at(exit)
            .is_some_and(|it| live.before[it] & counter == 0);
        ops.extend(last_use.filter(|op| is_spent && only_loads(op) && search.is_free(*op)));
    }
    ops
}

impl Found {
    fn gains(&self) -> bool {
        self.old >= self.new + 1.0
    }
}

fn report(search: &mut Search, kind: AdviceKind, subject: &str, found: Found) {
    let (code, before) = (search.code, search.code.blocks[found.before].last());
    let ran = search.count(before);
    let count = match code.ops[before].effect.flow {
        Flow::Branch(target) if target == found.entry => ran.taken,
        Flow::Branch(_) => ran.executions.saturating_sub(ran.taken),
        _ => ran.executions,
    };
    let saving = Saving {
        count,
        cycles: (count as f64 * (found.old - found.new)).round() as u64,
        bytes: search.cost(&found.ops).bytes - (2.0 * found.new).round() as i64,
    };
    let (action, old, new) = (
        &found.action,
        found.old.round(),
        counted(found.new.round() as u64, "cycle"),
    );
    let message = match found
        .fixed
        .map(|shift| shift.recipe(&search.survey.style).words)
    {
        Some(recipe) => {
            format!("{subject} {action}, in {old} cycles. Straight code takes {new}: {recipe}.")
        }
        None => format!(
            "{subject} {action} by a count that is found at run time, in {old} cycles on average. If the counts are \
             known in advance, unroll so that each is a constant: whole bytes and then bits take {new} on average, \
             and flash for each copy."
        ),
    };
    search
        .loses_constants
        .insert(code.blocks[found.before].unit);
    search.advise(kind, &found.ops, saving, message);
}
