//! A run's counters, joined with what the program says about its addresses.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use avrhash_sim_core::{CallNode, Counters, Instruction, Machine, Program, Site};

use crate::{Function, RegionMap, SourceMap, function_name};

/// Where the cycles of a run went.
#[derive(Clone)]
pub struct Profile {
    pub(crate) program: Program,
    /// A parent comes before its children.
    pub(crate) nodes: Vec<CallNode>,
    pub(crate) sites: Vec<Site>,
    /// As they are at the end of the run, by address.
    pub(crate) instructions: Arc<BTreeMap<u32, Instruction>>,
    /// Distinct names, by entry.
    names: HashMap<u32, String>,
    /// Read when a view first needs them.
    source: Arc<OnceLock<SourceMap>>,
    regions: Arc<OnceLock<RegionMap>>,
}

impl Profile {
    /// The profile of everything that `machine` has counted.
    pub fn of(machine: &Machine) -> Self {
        Self::from_counters(machine, machine.counters())
    }

    /// The same, for a caller that already has the machine's counters.
    pub fn from_counters(machine: &Machine, counters: Counters) -> Self {
        // A stable sort is quick on the nodes' runs, each of which is in order.
        let mut addresses = Vec::from_iter(counters.sites.iter().map(|site| site.address));
        addresses.sort();
        addresses.dedup();
        let decode = |address| Some((address, machine.instruction(address)?));
        let instructions = addresses.into_iter().filter_map(decode).collect();
        Self {
            program: machine.program().clone(),
            names: distinct_names(machine.program(), &counters.nodes),
            nodes: counters.nodes,
            sites: counters.sites,
            instructions: Arc::new(instructions),
            source: Arc::default(),
            regions: Arc::default(),
        }
    }

    /// The part that ran within calls of `function`, callees included.
    pub fn within(&self, function: &Function) -> Self {
        let mut nodes = Vec::new();
        let mut new_index: Vec<Option<usize>> = Vec::new();
        for node in &self.nodes {
            let parent = node.parent.and_then(|parent| new_index[parent]);
            let is_kept = parent.is_some() || function.entries.contains(&node.entry);
            new_index.push(is_kept.then_some(nodes.len()));
            if is_kept {
                let mut node = node.clone();
                node.parent = parent;
                nodes.push(node);
            }
        }
        let sites = self.sites.iter().filter_map(|&(mut site)| {
            site.node = new_index[site.node]?;
            Some(site)
        });
        Self {
            program: self.program.clone(),
            nodes,
            sites: sites.collect(),
            instructions: self.instructions.clone(),
            names: self.names.clone(),
            source: self.source.clone(),
            regions: self.regions.clone(),
        }
    }

    /// All its cycles.
    pub fn total_cycles(&self) -> u64 {
        self.sites.iter().map(|site| site.cycles).sum()
    }

    /// The name of a function that ran.
    pub(crate) fn name(&self, entry: u32) -> &str {
        self.names.get(&entry).map_or("?", String::as_str)
    }

    /// Where the symbols' function around `address` starts.
    pub(crate) fn owner(&self, address: u32) -> Option<u32> {
        let function = self.program.symbols().function_containing(address)?;
        Some(function.range.start)
    }

    /// The program's source lines.
    pub fn source(&self) -> &SourceMap {
        self.source.get_or_init(|| SourceMap::of(&self.program))
    }

    /// The program's regions.
    pub fn regions(&self) -> &RegionMap {
        self.regions
            .get_or_init(|| RegionMap::of(&self.program, self.source()))
    }
}

/// Static functions of different files can share a name; those get their address too.
fn distinct_names(program: &Program, nodes: &[CallNode]) -> HashMap<u32, String> {
    let mut names = HashMap::new();
    let mut bearers: HashMap<String, usize> = HashMap::new();
    for node in nodes {
        names.entry(node.entry).or_insert_with(|| {
            let name = function_name(program, node.entry);
            *bearers.entry(name.clone()).or_default() += 1;
            name
        });
    }
    for (entry, name) in &mut names {
        if bearers[name.as_str()] > 1 {
            *name = format!("{name}@{entry:#06x}");
        }
    }
    names
}
