//! `advise`: its advice is followed, and must keep the results and save what it says.

mod builtins;
mod command;
mod random;
mod recipes;
mod restraint;
mod savings;
mod shifts;
#[path = "../cli/sim.rs"]
mod sim;
mod support;
