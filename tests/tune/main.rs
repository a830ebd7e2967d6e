//! `tune`: that its code is right, that its checks can fail, and what it gains.

mod command;
mod compiled;
mod limits;
mod mutants;
mod random_assembly;
mod random_c;
mod random_msp430;
#[path = "../cli/sim.rs"]
mod sim;
mod support;
