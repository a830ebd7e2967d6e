//! Which function owns each address of code, as one array look-up for the engines.
//!
//! Symbols settle that where they have a size. Elsewhere, as in plain assembly or a stripped
//! image, whatever is called is a function, and owns the code that only it flows into.

use std::collections::BTreeSet;

use crate::stack::BLOCK_ALLOCATORS;
use crate::{Flow, SymbolTable};

pub(crate) type FunctionId = u32;
pub(crate) const NO_FUNCTION: FunctionId = u32::MAX;
/// The guess for code that is no known function's.
const USUAL_FUNCTION_BYTES: u32 = 256;

/// The flow of the instruction at an address, and the address after it.
pub(crate) type FlowAt<'a> = &'a dyn Fn(u32) -> Option<(Flow, u32)>;

#[derive(Debug)]
pub(crate) struct FunctionMap {
    /// By code address / 2.
    owners: Vec<FunctionId>,
    entries: Vec<u32>,
    /// The bytes that each function owns.
    sizes: Vec<u32>,
    /// Their entries. One that is absent has an address that no code has.
    allocators: [u32; BLOCK_ALLOCATORS.len()],
}

impl FunctionMap {
    /// Covers the code below `limit`, which starts to run at `reset`.
    pub fn new(symbols: &SymbolTable, limit: u32, reset: u32, flow_at: FlowAt) -> Self {
        let functions = symbols.functions();
        let end = functions.iter().map(|function| function.range.end).max();
        let owner = |address| {
            symbols
                .function_index(address)
                .map_or(NO_FUNCTION, |id| id as FunctionId)
        };
        let mut map = Self {
            owners: (0..end.unwrap_or(0).min(limit))
                .step_by(2)
                .map(owner)
                .collect(),
            entries: functions
                .iter()
                .map(|function| function.range.start)
                .collect(),
            sizes: Vec::new(),
            allocators: BLOCK_ALLOCATORS
                .map(|name| symbols.find(name).map_or(u32::MAX, |it| it.address)),
        };

        let is_unsized = |address| {
            symbols
                .function_containing(address)
                .is_none_or(|function| !function.sized)
        };
        let unsized_flow = |address| flow_at(address).filter(|_| is_unsized(address));
        let mut roots: BTreeSet<u32> = map.entries.iter().copied().chain([reset]).collect();
        let mut called = called_addresses(&roots, &unsized_flow);
        called.retain(|&address| unsized_flow(address).is_some() && !roots.contains(&address));
        if !called.is_empty() {
            roots.extend(&called);
            map.owners.resize(limit.div_ceil(2) as usize, NO_FUNCTION);
        }
        map.share_out(&roots, &called, &unsized_flow);
        map.sizes = vec![0; map.entries.len()];
        for &owner in map.owners.iter().filter(|&&owner| owner != NO_FUNCTION) {
            map.sizes[owner as usize] += 2;
        }
        map
    }

    /// Makes a function of each of `called`. Code that it shares with another root is nobody's.
    fn share_out(&mut self, roots: &BTreeSet<u32>, called: &BTreeSet<u32>, flow_at: FlowAt) {
        let mut claimed = vec![None; self.owners.len()];
        // The new functions go first, so that the others can tell where they meet one.
        for &root in called.iter().chain(roots.difference(called)) {
            let new = called
                .contains(&root)
                .then_some(self.entries.len() as FunctionId);
            self.entries.extend(new.map(|_| root));
            let mut pending = vec![root];
            while let Some(address) = pending.pop() {
                let index = address as usize / 2;
                let (Some((flow, next)), Some(claim)) = (flow_at(address), claimed.get_mut(index))
                else {
                    continue;
                };
                match (*claim, new) {
                    (None, Some(function)) => self.owners[index] = function,
                    // A loop may start above its entry, in what looked like another's code.
                    (None, None) if address < root => self.owners[index] = self.owner(root),
                    (None, None) => {}
                    (Some(first), _) if first != root && called.contains(&first) => {
                        self.owners[index] = NO_FUNCTION
                    }
                    _ => continue,
                }
                // Code is walked twice at most: for its first owner, and to find it shared.
                *claim = Some(if claim.is_some() { u32::MAX } else { root });
                pending.extend(successors(flow, next).filter(|address| !roots.contains(address)));
            }
        }
    }

    #[inline(always)]
    pub fn owner(&self, address: u32) -> FunctionId {
        let owner = self.owners.get(address as usize / 2);
        owner.copied().unwrap_or(NO_FUNCTION)
    }

    pub fn entry(&self, function: FunctionId) -> u32 {
        self.entries[function as usize]
    }

    /// The entry of the function that owns `address`, or else `address`.
    pub fn entry_around(&self, address: u32) -> u32 {
        let entry = self.entries.get(self.owner(address) as usize);
        entry.copied().unwrap_or(address)
    }

    /// The size of the function that owns `address`.
    pub fn bytes_of(&self, address: u32) -> u32 {
        let size = self.sizes.get(self.owner(address) as usize);
        size.copied().unwrap_or(USUAL_FUNCTION_BYTES)
    }

    #[inline(always)]
    pub fn is_allocator(&self, entry: u32) -> bool {
        self.allocators.contains(&entry)
    }

    pub fn starts_at(&self, address: u32) -> bool {
        self.entries.get(self.owner(address) as usize) == Some(&address)
    }
}

/// The targets of the calls that can be reached from `roots`.
fn called_addresses(roots: &BTreeSet<u32>, flow_at: FlowAt) -> BTreeSet<u32> {
    let (mut called, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let mut pending: Vec<u32> = roots.iter().copied().collect();
    while let Some(address) = pending.pop() {
        let Some((flow, next)) = seen.insert(address).then(|| flow_at(address)).flatten() else {
            continue;
        };
        // A call of the next instruction only takes stack space.
        if let Flow::Call {
            target: Some(target),
            ..
        } = flow
            && target != next
        {
            called.insert(target);
            pending.push(target);
        }
        pending.extend(successors(flow, next));
    }
    called
}

/// Where an instruction can lead within its own function.
fn successors(flow: Flow, next: u32) -> impl Iterator<Item = u32> {
    let successors = match flow {
        Flow::Next | Flow::Call { .. } => [Some(next), None],
        Flow::Branch(target) => [Some(next), Some(target)],
        Flow::Jump(target) => [target, None],
        Flow::Return => [None, None],
    };
    successors.into_iter().flatten()
}
