//! The functions that compiled code calls.

use seq_macro::seq;

use crate::Access;
use crate::call_tree::Transfer;
use crate::engine::blocks::Edge;
use crate::engine::context::{self, Context, Served};
use crate::engine::translate::{Exit, Member};
use crate::engine::{State, stepper};
use crate::isa::{Isa, Origin, StackChange, Width};
use crate::stack::StackGauge;

const STACK_CHANGES: [StackChange; 7] = [
    StackChange::Pushed,
    StackChange::Written(Origin::Frame),
    StackChange::Written(Origin::Elsewhere),
    StackChange::LowWritten(Origin::Frame),
    StackChange::LowWritten(Origin::Elsewhere),
    StackChange::HighWritten(Origin::Frame),
    StackChange::HighWritten(Origin::Elsewhere),
];

/// The number by which compiled code names a change to [`move_stack`].
pub fn number_of(change: StackChange) -> i32 {
    let position = STACK_CHANGES.iter().position(|&listed| listed == change);
    position.expect("every change is listed") as i32
}

/// The firmware writes its stack pointer.
pub extern "sysv64" fn move_stack(gauge: &mut StackGauge, change: u32, top: u32) {
    gauge.track(STACK_CHANGES[change as usize], top);
}

/// The address of what to call at such an exit to another function.
pub fn follow_for<I: Isa>(transfer: Transfer) -> usize {
    match transfer {
        Transfer::Call(_) => follow::<I, CALL> as *const () as usize,
        Transfer::Return => follow::<I, RETURN> as *const () as usize,
        _ => follow::<I, ANY> as *const () as usize,
    }
}

const ANY: u8 = 0;
const CALL: u8 = 1;
const RETURN: u8 = 2;

/// The visit began with `budget` cycles left, and the exit goes to its edge's address. Returns
/// whether the edge leads to the right visit.
extern "sysv64" fn follow<I: Isa, const KIND: u8>(
    context: &mut Context<I>,
    edge: &Edge,
    exit: &Exit,
    budget: u64,
) -> bool {
    // This lets the compiler leave out the other cases.
    let transfer = match (KIND, exit.transfer) {
        (CALL, Transfer::Call(pushed)) => Transfer::Call(pushed),
        (CALL, _) => unreachable!("it was chosen for a call"),
        (RETURN, _) => Transfer::Return,
        (_, transfer) => transfer,
    };
    let State { cpu, tree, .. } = context.state;
    tree.open_late(&mut cpu.unopened, context.deadline);
    let cycles = context.deadline - budget + u64::from(exit.cycles);
    let mut at = context::moment::<I>((&cpu.registers, &mut cpu.stack), exit, edge.address, cycles);
    context.is_ahead = !context::follow(tree, transfer, &mut at, edge.node);
    tree.prepare(&mut cpu.unopened);
    if context.state.follow_scope() {
        context.state.cpu.marks.swap(0, 1);
    }
    !context.is_ahead
}

/// What the helpers for ports return if the access is not quiet. No value is negative.
const NOT_QUIET: i32 = -1;

/// The address of what to call for a quiet load, from code that sets marks or sets none.
pub fn load_port_for<I: Isa>(sets_marks: bool) -> usize {
    match sets_marks {
        false => load_port::<I, false> as *const () as usize,
        true => load_port::<I, true> as *const () as usize,
    }
}

/// Likewise for a store.
pub fn store_port_for<I: Isa>(sets_marks: bool) -> usize {
    match sets_marks {
        false => store_port::<I, false> as *const () as usize,
        true => store_port::<I, true> as *const () as usize,
    }
}

extern "sysv64" fn load_port<I: Isa, const SETS_MARKS: bool>(
    context: &mut Context<I>,
    width: Width,
    address: u32,
) -> i32 {
    if SETS_MARKS {
        mark_port(context.state, width, address, false);
    }
    let value = context.state.peripherals.read_quietly(width, address);
    value.map_or(NOT_QUIET, i32::from)
}

/// The instruction ends with `budget` cycles left.
extern "sysv64" fn store_port<I: Isa, const SETS_MARKS: bool>(
    context: &mut Context<I>,
    width: Width,
    address: u32,
    value: u32,
    budget: u64,
) -> i32 {
    if SETS_MARKS {
        mark_port(context.state, width, address, true);
    }
    let (chip, end) = (&mut context.state.peripherals, context.deadline - budget);
    match chip.write_quietly(width, address, value as u16, end) {
        true => 0,
        false => NOT_QUIET,
    }
}

/// An access that is not quiet is made in full next, and gets the same mark.
#[inline(always)]
fn mark_port(state: &mut State, width: Width, address: u32, is_store: bool) {
    if state.touched.is_marking() {
        state.touched.mark(&Access {
            address: state.memory.data_origin + address,
            bytes: width as u32,
            value: 0,
            old: 0,
            is_store,
        });
    }
}

/// Comes back in `rax` and `rdx`.
#[repr(C)]
struct AfterServing(Served, u64);

/// The address of what to call to [serve](Context::serve) a member with this opcode.
pub fn serve_for<I: Isa>(opcode: I::Opcode) -> usize {
    const { assert!(I::PORT_OPCODES.len() <= 16) };
    let index = I::PORT_OPCODES.iter().position(|&listed| listed == opcode);
    seq!(INDEX in 0..16 {
        match index {
            #(Some(INDEX) if const { is_port::<I>(INDEX) } => serve_port::<I, INDEX> as *const () as usize,)*
            _ => serve_any::<I> as *const () as usize,
        }
    })
}

const fn is_port<I: Isa>(index: usize) -> bool {
    index < I::PORT_OPCODES.len()
}

extern "sysv64" fn serve_port<I: Isa, const INDEX: usize>(
    context: &mut Context<I>,
    member: &Member<I>,
    mut budget: u64,
) -> AfterServing {
    let served = context.serve(member, &mut budget, |isa, state| {
        let opcode = I::PORT_OPCODES[INDEX % I::PORT_OPCODES.len()];
        stepper::execute_as::<I, true>(isa, state, opcode, &member.instruction, None)
    });
    AfterServing(served, budget)
}

extern "sysv64" fn serve_any<I: Isa>(
    context: &mut Context<I>,
    member: &Member<I>,
    mut budget: u64,
) -> AfterServing {
    let served = context.serve(member, &mut budget, |isa, state| {
        stepper::execute(isa, state, &member.instruction, None)
    });
    AfterServing(served, budget)
}
