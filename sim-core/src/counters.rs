//! What a run counted. Every engine gives the same counters.

/// The counts of a run so far.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// All cycles. The [`Counters::sites`] add up to this.
    pub cycles: u64,
    /// Instructions executed. One that is skipped is not executed.
    pub instructions: u64,
    /// The peak of the main stack.
    pub stack_bytes: u32,
    /// Every stack that was used, the main one first.
    pub stacks: Vec<StackUse>,
    /// As [`Machine::stack_overflow`](crate::Machine::stack_overflow).
    pub stack_overflow: Option<StackOverflow>,
    /// The call tree. A parent comes before its children.
    pub nodes: Vec<CallNode>,
    /// Whether there were too many call paths to keep apart, so that calls from several sites
    /// share a node. A callee's cycles may then lie under the wrong line, loop or region.
    pub merged_sites: bool,
    /// Whether even calls from several callers do. A function's own cycles are still exact.
    pub merged_paths: bool,
    /// What ran where, sorted by node and address.
    pub sites: Vec<Site>,
}

/// One stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackUse {
    /// What it serves.
    pub kind: StackKind,
    /// The first function that ran on it, unless it is the main one.
    pub entry: Option<u32>,
    /// The linker address just above its first byte.
    pub base: u32,
    /// Its peak.
    pub bytes: u32,
}

/// What a stack serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum StackKind {
    /// The code that runs from reset.
    Main,
    /// A task or a coroutine.
    Task,
    /// Calls that code on another stack makes there, as a kernel does for its interrupts.
    Private,
}

/// A stack that grew into memory which is not its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackOverflow {
    /// The stack's [`StackUse::entry`].
    pub task: Option<u32>,
    /// The size that it grew to.
    pub stack_bytes: u32,
    /// The linker address of the lowest byte that it reached.
    pub low: u32,
    /// That of the first byte that it hit.
    pub hit: u32,
    /// Whose byte that is.
    pub victim: Victim,
}

impl StackOverflow {
    /// Whether it would overflow without the host's buffers too.
    pub fn is_firmwares_fault(&self) -> bool {
        self.victim != Victim::HostBuffer
    }
}

/// What a stack ran into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Victim {
    /// The firmware's variables.
    StaticData,
    /// Memory that the host reserved, and nothing of the firmware's.
    HostBuffer,
    /// The stack with this [`StackUse::entry`].
    Stack(Option<u32>),
    /// Whatever lies below the block of the heap that holds the stack.
    Heap,
    /// Whatever lies below the RAM.
    EndOfRam,
}

/// A function, as reached by one path of call sites.
///
/// A recursive call shares the node of its ancestor, once that adds no new function to the path.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallNode {
    /// The caller's index in [`Counters::nodes`]. `None` for the root of a task, after a reset,
    /// and for a call by the host.
    pub parent: Option<usize>,
    /// The address of the parent's instruction that led here. For an interrupt, which can come
    /// at any of them, the parent's entry.
    pub site: u32,
    /// The function's address.
    pub entry: u32,
    /// How it was reached.
    pub arrival: Arrival,
    /// How often it was entered.
    pub calls: u64,
    /// How many of those calls were still under way at the end of the run or of their task, or
    /// at a reset.
    pub unfinished_calls: u64,
    /// Whether the chip reset during one of them.
    pub was_reset: bool,
    /// The shortest call that finished, from its first instruction through its return. The time
    /// in which another task ran is left out.
    pub min_cycles: Option<u64>,
    /// The longest call, finished or not.
    pub max_cycles: u64,
    /// The cycles of taking the interrupts that led here. They are among this node's sites,
    /// but are no part of its calls.
    pub entry_cycles: u64,
    /// The most stack that a call took, with its return address and its callees.
    pub stack_bytes: u32,
}

/// How execution reached a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arrival {
    /// The chip started there.
    Reset,
    /// By a call.
    Call,
    /// By a jump or by falling through, so it shares its parent's return.
    Jump,
    /// By an interrupt.
    Interrupt,
    /// A task started there.
    Task,
}

/// One instruction within one node.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// An index in [`Counters::nodes`].
    pub node: usize,
    /// The instruction's address.
    pub address: u32,
    /// How often it ran.
    pub executions: u64,
    /// How often it was a branch or skip that was taken.
    pub taken: u64,
    /// Its cycles. Sleeping and taking an interrupt count at the instruction that they delay.
    pub cycles: u64,
}
