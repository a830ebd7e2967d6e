//! The AVR chips beyond the classic CPU: interrupts, peripherals, the newer cores, and the
//! conventions of other simulators. Every program runs on every engine.

// Each suite uses its own part of these two.
#[allow(dead_code)]
#[path = "../avr/asm.rs"]
mod asm;
#[allow(dead_code)]
#[path = "../avr/bench.rs"]
mod bench;

mod built;
mod buses;
mod classic_system;
mod conventions;
mod cores;
mod cycle_table;
mod interrupts;
mod io;
mod levels;
mod newer_io;
mod newer_system;
mod newer_timers;
mod newer_usarts;
mod pauses;
mod pins;
mod polling;
mod quiet_io;
mod random_io;
mod timers;
mod units;
