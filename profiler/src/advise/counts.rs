//! How often each instruction ran.

use avrhash_sim_core::Arrival;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Profile;

#[derive(Debug, Clone, Copy, Default)]
pub struct Count {
    pub executions: u64,
    pub taken: u64,
    /// The entry of the first function that ran it.
    pub function: u32,
}

/// By address. What ran under the calls at `removed` is left out.
pub fn counts(profile: &Profile, removed: &FxHashSet<u32>) -> FxHashMap<u32, Count> {
    let mut is_gone: Vec<bool> = Vec::new();
    for node in &profile.nodes {
        let follows = |parent: usize| is_gone[parent] || removed.contains(&node.site);
        is_gone.push(node.arrival != Arrival::Interrupt && node.parent.is_some_and(follows));
    }
    let mut counts = FxHashMap::default();
    for site in profile.sites.iter().filter(|site| !is_gone[site.node]) {
        let count = counts.entry(site.address).or_insert(Count {
            function: profile.nodes[site.node].entry,
            ..Count::default()
        });
        count.executions += site.executions;
        count.taken += site.taken;
    }
    counts
}
