//! Tells when the code enters or leaves the calls that a [`Touched`](crate::Touched) is limited to.

use super::frames::{Frames, Kind};
use super::{CallEventKind, CallTree, Calls};
use crate::Arrival;

impl CallTree {
    pub fn scope(&self) -> &Calls {
        &self.scope
    }

    /// The caller knows whether the code is within it now.
    #[inline]
    pub fn set_scope(&mut self, scope: &Calls) {
        if self.scope != *scope {
            self.scope = scope.clone();
        }
        self.may_have_crossed_scope = false;
    }

    #[inline(always)]
    pub fn may_have_crossed_scope(&self) -> bool {
        self.may_have_crossed_scope
    }

    /// Whether the code is within the scope, if that may have changed since it was last asked.
    #[inline(always)]
    pub fn take_scope_change(&mut self) -> Option<bool> {
        std::mem::take(&mut self.may_have_crossed_scope).then(|| self.is_within(&self.scope))
    }

    /// Whether one of these calls is under way in the running task, with no handler above it.
    #[inline]
    pub fn is_within(&self, calls: &Calls) -> bool {
        let Calls::Of(entries) = calls else {
            return true;
        };
        let verdict = |frames: &Frames| {
            let frames = frames.all.iter().rev();
            frames
                .filter(|it| it.kind != Kind::Dropped)
                .find_map(|frame| {
                    let entry = self.nodes.all[frame.node as usize].key.entry;
                    let is_own = entries.contains(&entry);
                    (is_own || frame.arrival == Arrival::Interrupt).then_some(is_own)
                })
        };
        let in_callers = || {
            let mut callers = self.stacks.with_callers(self.stacks.running).skip(1);
            callers.find_map(|id| verdict(&self.stacks.all[id].frames))
        };
        verdict(&self.frames).or_else(in_callers).unwrap_or(false)
    }

    /// The innermost frame is entered or left, or its stack has taken over.
    #[inline(always)]
    pub(super) fn watch_scope(&mut self, kind: CallEventKind) {
        if !matches!(self.scope, Calls::None) {
            self.check_scope(kind);
        }
    }

    #[inline(never)]
    fn check_scope(&mut self, kind: CallEventKind) {
        self.may_have_crossed_scope |= kind == CallEventKind::Switched
            || self.frames.all.last().is_some_and(|frame| {
                let entry = self.nodes.all[frame.node as usize].key.entry;
                self.scope.include(entry, frame.arrival)
            });
    }
}
