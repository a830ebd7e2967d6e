//! Which registers hold a function's result, as far as its callers show.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use avrhash_kernels::compiler::Target;
use avrhash_sim_core::isa::{Control, Effect, Operand, Term};
use avrhash_sim_core::{Flow, InstructionClass, Machine};

/// It stands for the carry among the registers, of which no result takes the first.
const CARRY: u32 = 1;

/// The registers of a result of so many bytes. A larger one is returned in memory.
pub fn registers(target: Target, bytes: u32) -> Range<u8> {
    let first = match bytes {
        0 | 9.. => return 0..0,
        1..=2 => target.either(24, 12),
        3..=4 => target.either(22, 12),
        5..=8 => target.either(18, 12),
    };
    first..first + bytes.div_ceil(target.limb_bytes() as u32) as u8
}

/// The size of the smallest result that covers all that callers read. `None` if they read the carry.
pub fn bytes_read(machine: &Machine, target: Target, entry: u32) -> Option<u32> {
    let set = |bytes| registers(target, bytes).map(bit).sum::<u32>();
    // An `int` is also the first argument of a call.
    let int = set(2);
    let program = machine.program();
    let mut callers: BTreeMap<u32, Vec<(u32, Effect)>> = BTreeMap::new();
    for function in program.symbols().functions() {
        let mut address = function.range.start;
        while let Some(effect) = machine
            .effect(address)
            .filter(|_| address < function.range.end)
        {
            let length = u32::from(effect.length);
            if let Some(callee) = effect
                .flow
                .target()
                .filter(|it| !function.range.contains(it))
            {
                callers
                    .entry(program.function_entry(callee))
                    .or_default()
                    .push((address, effect));
            }
            address += length;
        }
    }

    // Each is an instruction, or else the return of a function, with the registers still unchanged.
    let (mut pending, mut seen, mut read) =
        (vec![(entry, true, set(8) | CARRY)], BTreeSet::new(), 0);
    while let Some(path @ (address, returns, mut unchanged)) = pending.pop() {
        if unchanged == 0 || !seen.insert(path) {
            continue;
        }
        if returns {
            let function = program.function_entry(address);
            let sites = callers.get(&function).into_iter().flatten();
            pending.extend(sites.map(|(site, call)| match call.flow {
                Flow::Call { .. } => (call.next, false, unchanged),
                _ => (*site, true, unchanged),
            }));
            let is_main = program
                .symbols()
                .find("main")
                .is_some_and(|it| it.address == function);
            read |= if is_main { unchanged & int } else { 0 };
            continue;
        }
        let Some(effect) = machine.effect(address) else {
            continue;
        };
        // A move of the status register only saves the carry.
        let uses_carry =
            effect.class != InstructionClass::LoadStore && effect.class != InstructionClass::Move;
        read |= unchanged & reads(&effect) & if uses_carry { u32::MAX } else { !CARRY };
        unchanged &= if effect.flags.iter().any(|it| it.0 == 0) {
            !CARRY
        } else {
            u32::MAX
        };
        effect
            .registers
            .iter()
            .for_each(|it| unchanged &= !bit(it.0));
        pending.extend(effect.flow.target().map(|it| (it, false, unchanged)));
        match effect.flow {
            Flow::Next | Flow::Branch(_) => pending.push((effect.next, false, unchanged)),
            Flow::Return => pending.push((address, true, unchanged)),
            Flow::Call { target: None, .. } => read |= unchanged & int,
            _ => {}
        }
    }
    let covers = |&bytes: &u32| read & !set(bytes) == 0;
    [0, 1, 2, 4, 8].into_iter().find(covers)
}

fn bit(register: u8) -> u32 {
    1u32.checked_shl(register.into()).unwrap_or(0) & !CARRY
}

/// The registers that an instruction's results depend on.
fn reads(effect: &Effect) -> u32 {
    let written = effect.registers.iter().chain(&effect.flags).map(|it| it.1);
    let mut pending: Vec<_> = written
        .chain(effect.stores.iter().flat_map(|it| [it.1, it.2]))
        .collect();
    if let Some(Control::TakenIf(operand) | Control::Goto(operand)) = effect.control {
        pending.push(operand);
    }
    let mut registers = 0;
    while let Some(operand) = pending.pop() {
        let Operand::Term(index) = operand else {
            continue;
        };
        match effect.terms[index as usize] {
            Term::Register(register) => registers |= bit(register),
            Term::Flag(flag) => registers |= if flag == 0 { CARRY } else { 0 },
            Term::Load(_, a) | Term::LoadProgram(a) | Term::IsZero(a) => pending.push(a),
            Term::Binary(_, a, b) => pending.extend([a, b]),
        }
    }
    registers
}
