//! Sites as they accumulate.
//!
//! Neighbouring instructions share a row, so that straight code seldom needs a look-up.

use rustc_hash::FxHashMap;

use crate::Site;

const ROW_BYTES: u32 = 16;
const RECENT_ROWS: usize = 1024;
/// Every instruction starts at an even address.
const ALIGNMENT: u32 = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub executions: u64,
    pub taken: u64,
    pub cycles: u64,
}

/// A node, and the first address of a row.
type Key = (u32, u32);

#[derive(Debug, Clone, Default)]
pub struct SiteTable {
    rows: Vec<[Counts; (ROW_BYTES / ALIGNMENT) as usize]>,
    row_at: FxHashMap<Key, u32>,
    /// The row that was last used for each address, modulo their number.
    recent: Vec<Option<(Key, u32)>>,
}

/// The counts of some neighbouring instructions.
pub(crate) struct Row<'a> {
    start: u32,
    counts: &'a mut [Counts; (ROW_BYTES / ALIGNMENT) as usize],
}

impl Row<'_> {
    #[inline(always)]
    pub fn holds(&self, address: u32) -> bool {
        row_start(address) == self.start
    }

    #[inline(always)]
    pub fn at(&mut self, address: u32) -> &mut Counts {
        &mut self.counts[(address % ROW_BYTES / ALIGNMENT) as usize]
    }
}

/// An odd address, which only a host can set, gets a row of odd ones.
#[inline(always)]
fn row_start(address: u32) -> u32 {
    address & !(ROW_BYTES - ALIGNMENT)
}

impl SiteTable {
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        node: u32,
        address: u32,
        executions: u64,
        taken: u64,
        cycles: u64,
    ) {
        let mut row = self.row(node, address);
        let counts = row.at(address);
        counts.executions += executions;
        counts.taken += taken;
        counts.cycles += cycles;
    }

    #[inline(always)]
    pub(crate) fn row(&mut self, node: u32, address: u32) -> Row<'_> {
        let key = (node, row_start(address));
        let place = (address / ROW_BYTES) as usize % RECENT_ROWS;
        let row = match self.recent.get(place) {
            Some(&Some((recent, row))) if recent == key => row,
            _ => self.find(key, place),
        };
        Row {
            start: key.1,
            counts: &mut self.rows[row as usize],
        }
    }

    #[inline(never)]
    fn find(&mut self, key: Key, place: usize) -> u32 {
        let row = *self.row_at.entry(key).or_insert_with(|| {
            self.rows.push(Default::default());
            self.rows.len() as u32 - 1
        });
        if self.recent.len() <= place {
            self.recent.resize(place + 1, None);
        }
        self.recent[place] = Some((key, row));
        row
    }

    pub(crate) fn into_sorted(self) -> Vec<Site> {
        let is_used = |counts: &Counts| *counts != Counts::default();
        let mut sites =
            Vec::with_capacity(self.rows.iter().flatten().filter(|it| is_used(it)).count());
        let mut rows = Vec::from_iter(self.row_at);
        rows.sort_unstable_by_key(|&((node, start), _)| u64::from(node) << 32 | u64::from(start));
        for ((node, start), row) in rows {
            let row = (0..).zip(self.rows[row as usize]);
            let used = row.filter(|(_, counts)| is_used(counts));
            sites.extend(used.map(|(column, counts)| Site {
                node: node as usize,
                address: start + column * ALIGNMENT,
                executions: counts.executions,
                taken: counts.taken,
                cycles: counts.cycles,
            }));
        }
        // Only rows of odd addresses are out of order.
        sites.sort_unstable_by_key(|site| (site.node, site.address));
        sites
    }
}
