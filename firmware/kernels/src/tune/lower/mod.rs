//! From a block's graph to tasks.

mod logic;
mod memory;
mod netlist;
mod select;
mod shifts;
mod tasks;
mod translate;
mod wiring;

pub use memory::Tables;
pub use shifts::{Bias, NEVER_MULTIPLY};
pub use tasks::{Action, Output, Start, Step, Task, Tasks, Value};

use super::structure::Plan;
use memory::Memory;

pub fn lower(plan: &Plan, index: usize, bias: Bias, tables: &mut Tables) -> Tasks {
    let block = &plan.blocks[index];
    let (kept, locations): (Vec<_>, Vec<_>) = block.outputs().unzip();
    let bytes = kept
        .iter()
        .filter_map(|&it| block.template.outputs[it].value);
    let netlist = translate::translate(&block.template.graph, &bytes.collect::<Vec<_>>());
    let netlist = shifts::expanded(&logic::simplified(&netlist), bias);

    let (mut tasks, mut memory) = (Tasks::default(), Memory::new(plan, index, tables));
    let values = select::select(&netlist, &mut tasks, &mut memory);
    memory.finish(&mut tasks, values.into_iter().zip(locations));
    tasks
}
