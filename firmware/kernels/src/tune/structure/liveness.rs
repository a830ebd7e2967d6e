//! Which outputs of each block are needed. The rest are the old code's counters, pointers,
//! temporaries and saved registers.

use rustc_hash::FxHashSet;

use super::plan::{Block, Item, Mismatch, Plan};
use crate::tune::lift::Trace;
use crate::tune::location::{CELLS, Location};

/// `results` are needed at the end.
pub fn find(plan: &mut Plan, trace: &Trace, results: FxHashSet<Location>) -> Result<(), Mismatch> {
    let runs = runs(plan);
    // What one pass needs, every pass computes, which may need more from the passes before.
    loop {
        let (mut live, mut has_grown) = (results.clone(), false);
        for (position, &(index, pass)) in runs.iter().enumerate().rev() {
            let mismatch = plan.mismatch(&plan.blocks[index].loops);
            let residents = match index.checked_sub(1) {
                None => (0..CELLS as u8).map(Location::register).collect(),
                Some(body) if plan.is_body(body) => {
                    plan.blocks[body].inputs.iter().map(|it| it.1[0]).collect()
                }
                Some(_) => Vec::new(),
            };
            let block = &mut plan.blocks[index];
            block
                .live_after
                .extend(residents.into_iter().filter(|it| live.contains(it)));
            let mut needs_more = false;
            for (output, kept) in block.template.outputs.iter().zip(&mut block.kept) {
                if output.locations[pass].is_some_and(|location| live.remove(&location)) {
                    needs_more |= !std::mem::replace(kept, true);
                }
            }
            if needs_more {
                has_grown = true;
                find_inputs(block).ok_or(mismatch)?;
            }
            live.extend(block.inputs.iter().map(|it| it.1[pass]));

            // What lies between two passes is left out, so it must not set what is needed.
            let start = block.stretches[pass].start;
            let before = position.checked_sub(1).map(|it| runs[it]);
            let end = before.map_or(0, |(index, pass)| plan.blocks[index].stretches[pass].end);
            let is_set =
                |it: Location| live.contains(&it) && trace.known(it, end) != trace.known(it, start);
            if end < start && (0..CELLS as u8).map(Location::register).any(is_set) {
                return Err(mismatch);
            }
        }
        if !has_grown {
            return Ok(());
        }
    }
}

fn find_inputs(block: &mut Block) -> Option<()> {
    let template = &block.template;
    let kept = template.outputs.iter().zip(&block.kept).filter(|it| *it.1);
    let values: Vec<_> = kept.map(|it| it.0.value).collect::<Option<_>>()?;
    let cone = template.graph.cone(values.into_iter().flatten());
    let located = |source| Some((source, template.locations(source)?));
    block.inputs = template.graph.sources(&cone).filter_map(located).collect();
    Some(())
}

/// Each run of a block in order, with its number among that block's.
fn runs(plan: &Plan) -> Vec<(usize, usize)> {
    let (mut runs, mut counts) = (Vec::new(), vec![0; plan.blocks.len()]);
    let (mut open, mut next) = (Vec::new(), 0);
    while let Some(&item) = plan.items.get(next) {
        next += 1;
        match item {
            Item::Block(index) => {
                runs.push((index, counts[index]));
                counts[index] += 1;
            }
            Item::Open(index) => open.push((next, plan.loops[index].times)),
            Item::Close => {
                if let Some((start, left @ 2..)) = open.pop() {
                    open.push((start, left - 1));
                    next = start;
                }
            }
        }
    }
    runs
}
