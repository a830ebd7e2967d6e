//! From a block's graph to tasks.

mod logic;
mod memory;
mod netlist;
mod select;
mod shifts;
mod tasks;
mod translate;
mod wiring;
mod words;

pub use memory::Tables;
pub use shifts::{Bias, ONLY_STEPS};
pub use tasks::{Action, Output, Start, Step, Task, Tasks, Value};

use super::structure::Plan;
use crate::compiler::Target;
use memory::Memory;

pub fn lower(plan: &Plan, index: usize, bias: Bias, tables: &mut Tables) -> Tasks {
    let block = &plan.blocks[index];
    let (kept, locations): (Vec<_>, Vec<_>) = block.outputs().unzip();
    let bytes = kept
        .iter()
        .filter_map(|&it| block.template.outputs[it].value);
    let netlist = translate::translate(
        plan.target,
        &block.template.graph,
        &bytes.collect::<Vec<_>>(),
    );
    let netlist = if plan.keeps_logic {
        netlist
    } else {
        logic::simplified(&netlist)
    };
    let mut netlist = shifts::expanded(&netlist, bias);
    if plan.target == Target::Msp430 {
        netlist = logic::with_msp430_idioms(&netlist);
    }

    let (mut tasks, mut memory) = (Tasks::new(plan.target), Memory::new(plan, index, tables));
    let values = select::select(&netlist, plan.keeps_logic, &mut tasks, &mut memory);
    memory.finish(&mut tasks, values.into_iter().zip(locations));
    tasks
}
