//! Drops the translations that are out of date, and the cold ones when there are too many.

use std::cmp::Reverse;

use super::BlockEngine;
use crate::engine::State;
use crate::engine::jit::Jit;
use crate::isa::Isa;
use crate::site_table::SiteTable;

/// Each limit is about 40 MB.
const MOST_MICRO_OPS: usize = 1 << 19;
const MOST_EDGES: usize = 1 << 20;
/// Code that keeps rewriting itself is translated no more often than this.
const RAM_REST_CYCLES: u64 = 4000;
/// Linking an edge again takes about as long as stepping so many cycles.
const CYCLES_PER_EDGE: u64 = 16;

impl<I: Isa> BlockEngine<I> {
    #[inline(always)]
    pub(super) fn needs_upkeep(&self, state: &State) -> bool {
        let (flash, ram) = (&state.memory.flash.code, &state.memory.ram.code);
        self.versions != [flash.version, ram.version]
            || self.code_in_ram != ram.span
            || self.micro_ops > MOST_MICRO_OPS
            || self.edges.len() > MOST_EDGES
    }

    #[cold]
    pub(super) fn keep_up(&mut self, state: &mut State) {
        let State { memory, sites, .. } = state;
        let (flash, ram) = (&memory.flash.code, &memory.ram.code);
        // Blocks store to RAM unchecked wherever they know of no code.
        if self.versions[0] != flash.version || self.code_in_ram != ram.span {
            self.drop_all(sites);
        }
        if self.versions[1] != ram.version {
            let rest = RAM_REST_CYCLES + CYCLES_PER_EDGE * self.edges.len() as u64;
            self.ram_rests_until = state.cycles + rest;
            if std::mem::take(&mut self.has_blocks_in_ram) {
                let in_flash = self.blocks.iter().map(|block| !block.is_in_ram);
                self.keep(in_flash.collect(), sites);
            }
        }
        (self.versions, self.code_in_ram) = ([flash.version, ram.version], ram.span.clone());
        if self.micro_ops > MOST_MICRO_OPS {
            self.keep(self.hottest(MOST_MICRO_OPS / 2), sites);
        } else if self.edges.len() > MOST_EDGES {
            self.drop_visits(sites);
        }
    }

    /// Saves the counts in `sites`, and drops every translation.
    pub fn drop_all(&mut self, sites: &mut SiteTable) {
        self.keep(Vec::new(), sites);
        (self.jit, self.has_blocks_in_ram) = (Jit::default(), false);
    }

    /// By block, whether it is among those that have run most and have so many micro-ops together.
    fn hottest(&self, mut micro_ops: usize) -> Vec<bool> {
        let mut runs = vec![0; self.blocks.len()];
        for visit in self.visits() {
            let counts = self.edges_of(visit).iter().map(|edge| edge.count);
            runs[visit.block as usize] += counts.sum::<u64>();
        }
        let mut order = Vec::from_iter(0..self.blocks.len());
        order.sort_by_key(|&block| Reverse(runs[block]));
        let mut is_hot = vec![false; order.len()];
        for block in order {
            let Some(left) = micro_ops.checked_sub(self.blocks[block].ops.len()) else {
                break;
            };
            (is_hot[block], micro_ops) = (true, left);
        }
        is_hot
    }

    /// Keeps the chosen blocks, with their machine code.
    fn keep(&mut self, chosen: Vec<bool>, sites: &mut SiteTable) {
        self.drop_visits(sites);
        self.jit.install(&mut self.blocks, &mut self.edges);
        let mut chosen = chosen.into_iter();
        self.blocks.retain(|_| chosen.next().unwrap_or(false));
        self.micro_ops = self.blocks.iter().map(|block| block.ops.len()).sum();
        let addresses = self.blocks.iter().map(|block| block.address);
        self.block_at = addresses.zip(0..).collect();
    }

    fn drop_visits(&mut self, sites: &mut SiteTable) {
        self.add_counts(sites);
        self.visit_at.clear();
        self.edges.clear();
        self.visit_of.clear();
        self.early_leaves.clear();
        self.pauses.clear();
    }
}
