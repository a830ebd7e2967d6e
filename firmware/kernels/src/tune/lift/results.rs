//! What may be wrong with a function's outputs.

use super::call::Effect;
use super::lookup::base_address;
use crate::tune::convention::Convention;
use crate::tune::graph::{Bit, Graph, Limb, Source};
use crate::tune::location::{Base, Location};
use crate::tune::subject::{Cause, Subject};

/// What the values depend on that is no argument, if anything.
pub fn stray_input<'a>(
    subject: &Subject,
    graph: &Graph,
    values: impl Iterator<Item = &'a Limb>,
) -> Option<Cause> {
    let (cone, arguments) = (
        graph.cone(values.flatten().copied()),
        &Convention::of(subject.target).arguments,
    );
    let stray = graph.sources(&cone).find_map(|source| match source {
        Source::Initial(Location {
            base: Base::Registers,
            offset,
        }) => (!arguments.contains(&(offset as u8)))
            .then_some("a register or a flag that is no argument"),
        Source::Initial(location) => location
            .is_private()
            .then_some("stack that it has not written"),
        _ => None,
    });
    let what =
        stray.or(cone[Bit::UNKNOWN.node()].then_some("a flag that only branches should use"))?;
    Some(Cause::Convention(format!("its results depend on {what}")))
}

/// An output that looks like the address of a variable, with that variable's name. Machine code
/// does not show whether it is one, and in another program the variable will lie elsewhere.
pub fn possible_address(
    subject: &Subject,
    graph: &Graph,
    effect: &Effect,
) -> Option<(Location, String)> {
    let is_sure =
        |it: &Location| it.base != Base::Registers || subject.results.contains(&(it.offset as u8));
    effect
        .outputs
        .iter()
        .filter(|it| is_sure(it.0))
        .find_map(|(&location, &low)| {
            let mut bits = low;
            if graph.bits == 8 {
                let high = effect
                    .outputs
                    .get(&location.plus(1))
                    .filter(|_| is_sure(&location.plus(1)))?;
                bits[8..].copy_from_slice(&high[..8]);
            }
            let address = base_address(graph, bits)?.into();
            let mut named = subject.data.iter().filter(|it| !it.name.starts_with('.'));
            let datum = named.find(|it| it.range.contains(&address))?;
            Some((location, datum.name.clone()))
        })
}
