//! Drives the binary as a user's script would.

mod audit;
mod audit_keys;
mod audit_primitives;
mod audit_timing;
mod bad_input;
mod bench;
mod bench_report;
mod build;
mod chips;
mod cramped;
mod diff;
mod docs;
mod executable_memory;
mod explain;
mod explore;
mod export;
mod gdb;
mod help;
mod keyed;
#[cfg(unix)]
mod lessons;
mod library;
mod other_systems;
mod outputs;
mod profile;
mod released;
mod run;
mod sim;
mod sources;
mod trace;
mod verdicts;
mod verify;
