//! Stands in for the JIT where there is none, so that the block engine runs every block.

use super::blocks::{Edge, Version};
use super::context::{Context, Run};
use super::micro_ops::Leave;
use super::translate::Block;
use super::{Engine, State};
use crate::Touched;
use crate::isa::{Cpu, Flags, Isa};

pub(super) const IS_AVAILABLE: bool = false;

#[derive(Clone, Copy)]
pub(super) enum Code {}

impl Code {
    pub fn checked(self) -> Self {
        self
    }
}

#[derive(Default)]
pub(super) struct Compiled {}

impl Compiled {
    pub fn code(&self) -> Option<Code> {
        None
    }

    pub fn entry(&self, _: Version, _: usize) -> Option<Code> {
        None
    }

    pub fn gave_up(&mut self, _: usize) {}
}

#[expect(dead_code)]
pub(super) enum Readiness {
    Cold,
    Compile,
    Install,
}

#[derive(Default)]
pub(super) struct Jit {}

impl Jit {
    pub fn prepare<I: Isa>(&mut self, _: &Touched, _: &mut [Block<I>], _: &mut [Edge]) {}

    pub fn warm<I: Isa>(&mut self, _: &mut Block<I>, _: Version, _: Engine) -> Readiness {
        Readiness::Cold
    }

    pub fn compile<I: Isa>(
        &mut self,
        _: &I,
        _: &State,
        _: (&mut [Block<I>], &mut [Edge]),
        _: (usize, Version),
        _: (&[Option<usize>], bool),
    ) {
    }

    pub fn settle_flags(&self, _: &mut Cpu, _: Flags) {}

    pub fn install<I: Isa>(&mut self, _: &mut [Block<I>], _: &mut [Edge]) {}

    pub fn run<I: Isa>(
        &mut self,
        code: Code,
        _: &mut Context<I>,
        _: (&[Block<I>], &mut [Edge]),
        _: &mut Run,
    ) -> Leave {
        match code {}
    }
}
