//! Has the JIT compile the blocks that have become hot.

use super::{BlockEngine, Version};
use crate::engine::jit::Readiness;
use crate::engine::{Engine, State};
use crate::isa::Isa;

impl<I: Isa> BlockEngine<I> {
    /// Counts a run of a version that has no code. Fails as [`BlockEngine::compile`] does.
    #[inline(always)]
    pub(super) fn warm(
        &mut self,
        isa: &I,
        state: &mut State,
        engine: Engine,
        (index, version): (u32, Version),
    ) -> bool {
        match (self.jit).warm(&mut self.blocks[index as usize], version, engine) {
            Readiness::Cold => {}
            Readiness::Compile => return self.compile(isa, state, engine, index, version),
            Readiness::Install => self.jit.install(&mut self.blocks, &mut self.edges),
        }
        true
    }

    /// Fails if the blocks that follow this one have made an upkeep due.
    #[cold]
    fn compile(
        &mut self,
        isa: &I,
        state: &mut State,
        engine: Engine,
        index: u32,
        version: Version,
    ) -> bool {
        let block = &self.blocks[index as usize];
        let (exits, is_in_ram) = (block.exits.clone(), block.is_in_ram);
        let successors = exits.iter().map(|exit| {
            // Compiled code knows the blocks that it chains to, so it must not outlive them.
            let lasts = is_in_ram || !state.memory.holds_code_in_ram(exit.target);
            let chains = lasts && exit.has_target;
            let next = chains.then(|| self.block(isa, state, exit.target))? as usize;
            (!self.blocks[next].members.is_empty()).then_some(next)
        });
        let successors: Vec<_> = successors.collect();
        if self.needs_upkeep(state) {
            self.blocks[index as usize].compiled = Default::default();
            return false;
        }
        let tables = (&mut *self.blocks, &mut *self.edges);
        (self.jit).compile(
            isa,
            state,
            tables,
            (index as usize, version),
            (&successors, self.pace.is_quick()),
        );
        if engine == Engine::EagerJit {
            self.jit.install(&mut self.blocks, &mut self.edges);
        }
        true
    }
}
