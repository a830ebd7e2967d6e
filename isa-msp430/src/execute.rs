//! What each instruction does. Those that work on the stack are in [`stack`](crate::stack).
//!
//! Where the guides are silent:
//!
//! | Case | Choice | Why |
//! |---|---|---|
//! | Bit 0 of SP and PC | Always 0. A byte through `@SP+` moves SP by 2 | |
//! | PUSH.B | Leaves the high byte alone | As the openMSP430 RTL |
//! | PUSH SP | Classic: the new SP. MSP430X: the old SP | SLAU049's order of steps; reported of the FR5969 |
//! | PUSH or CALL with `x(SP)` | Classic: counted from the lowered SP. Otherwise, and with `@SP` or `@SP+`, from the old SP | mspgcc's code, MSPSim and the openMSP430 RTL |
//! | `@Rn+` with Rn in the destination | The destination sees the increment | Documented for CPUXv2 |
//! | PC as an operand | A source reads the address after the opcode, a destination that of the next instruction | |
//! | Arithmetic into SR | The result replaces the flags. Reserved bits read 0 | |
//! | R3 as a destination | The result is lost and the flags are set. `x(R3)` is address x | |
//! | DADD | V is cleared. A digit's sum above 9 carries, decimal or not | Undefined |
//! | V after RRC; after RLAM | Cleared; as after the last addition | SLAU049; undefined |
//! | SR on entering an interrupt | Cleared, but CPUXv2 and chips with an FLL keep SCG0 | |
//! | ADDA or SUBA from R2 or R3 | The constant 4 or 2 | Reported of the FR5969, except ADDA from R2, which is taken to match |
//! | A generated constant with an extension word | Counts as a register, so it can be repeated | |

use avrhash_sim_core::isa::{Control, Domain, Origin, StackChange, Trap};

use crate::cpu::Msp430;
use crate::opcode::flag::{C, N, V, Z};
use crate::opcode::register::SP;
use crate::opcode::{Mode, Opcode, Operands, Operation::*, Prefix};
use crate::peripherals::Command;
use crate::{alu, status};

pub type Executed<D> = Result<Control<<D as Domain>::Value>, Trap>;

impl Msp430 {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn run<D: Domain>(
        &self,
        cpu: &mut D,
        opcode: Opcode,
        operands: &Operands,
    ) -> Executed<D> {
        match opcode.prefix {
            Prefix::KeepExitValue => cpu.request(Command::KeepExitValue.into(), 1.into())?,
            Prefix::Exit => cpu.request(Command::Exit.into(), 1.into())?,
            _ => {}
        }
        let condition = match opcode.operation {
            Jne => cpu.flag(Z) ^ 1,
            Jeq => cpu.flag(Z),
            Jnc => cpu.flag(C) ^ 1,
            Jc => cpu.flag(C),
            Jn => cpu.flag(N),
            Jge => cpu.flag(N) ^ cpu.flag(V) ^ 1,
            Jl => cpu.flag(N) ^ cpu.flag(V),
            Jmp => 1.into(),

            Push => return self.push(cpu, opcode, *operands),
            Call => return self.call(cpu, opcode, *operands),
            Pushm => return self.push_multiple(cpu, opcode.size, operands.source),
            Popm => return self.pop_multiple(cpu, opcode.size, operands.source),
            Interrupt => return self.enter_interrupt(cpu, *operands),
            Reti => return self.leave_interrupt(cpu),

            AskDebugger => {
                cpu.request(Command::ServeDebuggerIo.into(), 1.into())?;
                return Ok(Control::Next);
            }
            SetFlags | ClearFlags => {
                let value = u32::from(opcode.operation == SetFlags);
                status::fill(cpu, operands.source.number, value);
                return Ok(Control::Next);
            }
            _ if opcode.prefix.repeats() => return self.repeat(cpu, opcode, *operands),
            _ => return self.operate(cpu, opcode, operands, false),
        };
        Ok(Control::TakenIf(condition))
    }

    /// Format I, and the shifts of Format II, whose one operand is the destination.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn operate<D: Domain>(
        &self,
        cpu: &mut D,
        opcode: Opcode,
        operands: &Operands,
        zero_carry: bool,
    ) -> Executed<D> {
        let Opcode {
            operation, size, ..
        } = opcode;
        let from = self.locate(cpu, (opcode.source, size), operands.source, None);
        let source = from.read(cpu)?;
        let to = self.locate(
            cpu,
            (opcode.destination, size),
            operands.destination,
            Some(&from),
        );
        let destination = match operation {
            Mov => 0.into(),
            _ => to.read(cpu)?,
        };
        let carry = if alu::uses_carry(operation) && !zero_carry {
            cpu.flag(C)
        } else {
            0.into()
        };
        let outcome = alu::compute(operation, size, source, destination, carry);
        let result = outcome.result();
        if operation.writes_result() {
            to.begin_write(cpu, result)?;
        }

        from.step(cpu);
        to.step(cpu);
        outcome.set_flags(cpu);
        match opcode.destination {
            _ if !operation.writes_result() => {}
            Mode::Register => cpu.set_register(operands.destination.register, result),
            Mode::Status => status::write(cpu, result),
            Mode::ProgramCounter => return Ok(Control::Goto(result & !1)),
            Mode::StackPointer => {
                let origin = match operation {
                    Mov if operands.destination.number == 0 => Origin::Elsewhere,
                    _ => Origin::Frame,
                };
                cpu.set_register(SP, result & !1);
                cpu.move_stack(StackChange::Written(origin), result & !1);
            }
            _ => {}
        }
        Ok(Control::Next)
    }

    /// An instruction between registers, several times. None of the rounds can trap.
    #[inline(never)]
    fn repeat<D: Domain>(
        &self,
        cpu: &mut D,
        opcode: Opcode,
        mut operands: Operands,
    ) -> Executed<D> {
        let number = operands.destination.number;
        operands.destination.number = 0;
        let (count, zero_carry) = match opcode.prefix {
            Prefix::Repeat { zero_carry } => (number, zero_carry),
            Prefix::RepeatByRegister { zero_carry } => {
                // Its cycles vary, so only a domain that knows the count can run it.
                let more = cpu.register(number as u8) & 15;
                let known = cpu.resolve(more).ok_or(Trap)?;
                cpu.request(Command::Wait(known as u8).into(), more)?;
                (known + 1, zero_carry)
            }
            _ => (1, false),
        };
        for _ in 0..count {
            self.round(cpu, opcode, &operands, zero_carry)?;
        }
        Ok(Control::Next)
    }

    /// Within the loop, the compiler would make a copy of it for each mode, size and operation.
    #[inline(never)]
    fn round<D: Domain>(
        &self,
        cpu: &mut D,
        opcode: Opcode,
        operands: &Operands,
        zero_carry: bool,
    ) -> Executed<D> {
        self.operate(cpu, opcode, operands, zero_carry)
    }
}
