//! What only a run can tell: where pointers lead, and what a shift's count is.

use std::ops::ControlFlow;

use avrhash_sim_core::{
    Activity, CallEvent, Calls, Flow, Machine, MemoryKind, Observer, Program, Step, Touched,
};
use rustc_hash::FxHashMap;

/// The start of a run is stepped whole, and the rest in bursts that grow ever rarer.
const FIRST_STEPS: u32 = 300_000;
const BURST_STEPS: u32 = 1000;
const SHORTEST_GAP: u64 = 20_000;
const GAPS_SO_FAR: u64 = 100;
const MOST_SNAPSHOTS: usize = 4096;

/// The low byte of each register, and at [`ON_STACK`] that of a call's first stack argument.
pub(super) type Snapshot = [u8; ON_STACK + 1];
pub(super) const ON_STACK: usize = 32;

/// Watches a run for [`Profile::advise`](crate::Profile::advise).
#[derive(Debug, Clone)]
pub struct Samples {
    /// Start-up code fills every variable, so stores count only from here.
    awaited: Option<u32>,
    pub(super) touched: Touched,
    steps_left: u32,
    resumes_at: u64,
    pub(super) sites: FxHashMap<u32, Seen>,
    /// By the linker address of a byte, an instruction that loaded it.
    pub(super) readers: FxHashMap<u32, u32>,
    /// By the addresses from and to which control passed, other than back in a loop.
    pub(super) snapshots: FxHashMap<(u32, u32), Vec<Snapshot>>,
}

/// What was seen of one instruction.
#[derive(Debug, Clone)]
pub(super) struct Seen {
    flow: Flow,
    pub fewest_accesses: usize,
    pub stays_in_ram: bool,
}

impl Samples {
    /// `has_started` says that the start-up code will not be watched.
    pub fn new(program: &Program, has_started: bool) -> Self {
        let main = program.symbols().find("main").filter(|_| !has_started);
        Self {
            awaited: main.map(|main| main.address),
            touched: Touched::new(program.device()),
            steps_left: FIRST_STEPS,
            resumes_at: 0,
            sites: FxHashMap::default(),
            readers: FxHashMap::default(),
            snapshots: FxHashMap::default(),
        }
    }

    fn note(&mut self, machine: &Machine, step: &Step) {
        let seen = self.sites.entry(step.address).or_insert_with(|| Seen {
            flow: (machine.instruction(step.address)).map_or(Flow::Next, |it| it.flow),
            fewest_accesses: usize::MAX,
            stays_in_ram: true,
        });
        seen.fewest_accesses = seen.fewest_accesses.min(step.accesses.len());
        let device = machine.program().device();
        for access in &step.accesses {
            let kind = device.map.kind_at(access.address);
            seen.stays_in_ram &= matches!(kind, Some(MemoryKind::Ram | MemoryKind::Fram));
            if !access.is_store && kind == Some(MemoryKind::Ram) {
                self.readers.insert(access.address, step.address);
            }
        }
        let pushed = match seen.flow {
            Flow::Call { pushed, .. } => pushed,
            Flow::Branch(_) | Flow::Jump(_) if machine.pc() > step.address => 0,
            _ => return,
        };
        let snapshots = self.snapshots.entry((step.address, machine.pc()));
        let snapshots = snapshots.or_default();
        if snapshots.len() < MOST_SNAPSHOTS {
            let mut snapshot: Snapshot = std::array::from_fn(|it| machine.register(it as u8) as u8);
            let argument = device.data_origin + machine.stack_top() + u32::from(pushed);
            let byte = machine.read(argument..argument + 1);
            snapshot[ON_STACK] = byte.and_then(|it| it.first().copied()).unwrap_or(0);
            snapshots.push(snapshot);
        }
    }
}

impl Observer for Samples {
    fn calls(&mut self) -> Calls {
        self.awaited.map_or(Calls::None, |it| Calls::Of(vec![it]))
    }

    fn call(&mut self, _: &Machine, _: &CallEvent) -> ControlFlow<()> {
        self.awaited = None;
        ControlFlow::Continue(())
    }

    fn steps_from(&mut self) -> Option<u64> {
        Some(self.resumes_at)
    }

    fn step(&mut self, machine: &Machine, step: &Step) -> ControlFlow<()> {
        if step.activity == Activity::Instruction {
            self.note(machine, step);
        }
        self.steps_left -= 1;
        if self.steps_left == 0 {
            let now = machine.cycles();
            self.steps_left = BURST_STEPS;
            self.resumes_at = now.saturating_add(SHORTEST_GAP.max(now / GAPS_SO_FAR));
        }
        ControlFlow::Continue(())
    }

    fn touched(&mut self) -> Option<&mut Touched> {
        self.awaited.is_none().then_some(&mut self.touched)
    }
}
