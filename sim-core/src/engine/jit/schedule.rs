//! Decides where each value is computed: on the main path, only on a way out, or nowhere.
//!
//! Most flags, and most halves of a moving pointer, matter only if the block is left at a
//! certain point. They sink into the code for that departure.

use super::actions::{Action, Address, Departure, Place, Recording, Way};
use super::deferred::{NO_RECIPE, Recipe};
use super::graph::{Graph, Id, Node};
use crate::engine::translate::FlagsWanted;
use crate::isa::Flags;

/// A longer chain stays on the main path, or every departure would repeat it.
const DEEPEST_SUNK: u8 = 12;

/// The actions of a block.
pub struct Schedule {
    pub main: Vec<Action>,
    pub departures: Vec<Vec<Action>>,
}

/// How compiled code can go on after an exit.
#[derive(Clone, Copy)]
pub enum Onward {
    /// To a known block in the same function.
    Chain(FlagsWanted),
    /// By way of the call tree.
    Follow(FlagsWanted),
    Never,
}

pub fn schedule(
    recording: &Recording,
    onward: impl Fn(usize) -> Onward,
    meets_deadlines: bool,
    recipes: &mut Vec<Recipe>,
) -> Schedule {
    let Recording { graph, actions, .. } = recording;
    let (needed, on_main) = mark(recording);
    let mut main = Vec::with_capacity(2 * actions.len());
    let mut next = 0;
    for (end, action) in actions {
        let is_due = |&id: &Id| on_main[id as usize] && is_computed(graph, id);
        main.extend((next..*end).filter(is_due).map(Action::Compute));
        next = *end;
        let is_idle = match *action {
            Action::Get(_, id) => !needed[id as usize],
            Action::Load(id, _, Address::Within(..)) => {
                !needed[id as usize] && !recording.sets_marks
            }
            _ => false,
        };
        if !is_idle {
            main.push(action.clone());
        }
    }
    let departures = recording.departures.iter().map(|departure| {
        let onward = match departure.way {
            Way::Exit(exit) => match onward(exit) {
                Onward::Chain(flags) => Some((Action::Chain(exit), flags)),
                Onward::Follow(flags) => Some((Action::Follow(exit, None), flags)),
                Onward::Never => None,
            },
            Way::Goto(exit, target) if matches!(onward(exit), Onward::Follow(_)) => {
                Some((Action::Follow(exit, Some(target)), FlagsWanted::ALL))
            }
            _ => None,
        };
        let chained = match onward {
            Some((Action::Chain(exit), _)) if meets_deadlines => Some(exit),
            _ => None,
        };
        let mut actions = departure_actions(graph, departure, onward, on_main.clone(), recipes);
        if let Some(exit) = chained {
            actions.extend([Action::Defer(NO_RECIPE), Action::ChainToStoppable(exit)]);
        }
        actions.push(Action::Return(departure.way));
        actions
    });
    Schedule {
        main,
        departures: departures.collect(),
    }
}

fn is_computed(graph: &Graph, id: Id) -> bool {
    matches!(graph.node(id), Node::Binary(..) | Node::ByteSum(..))
}

/// The values that are needed at all, and those that the main path computes.
fn mark(recording: &Recording) -> (Vec<bool>, Vec<bool>) {
    let graph = &recording.graph;
    let mut on_main = vec![false; graph.end() as usize];
    let mut needed = on_main.clone();
    for (_, action) in &recording.actions {
        action
            .operands(graph)
            .for_each(|id| on_main[id as usize] = true);
    }
    for Departure { way, changes } in &recording.departures {
        for &(place, id) in changes {
            let is_rare = matches!(way, Way::Resume(_));
            on_main[id as usize] |= !is_rare && matches!(place, Place::Register(_));
            needed[id as usize] = true;
        }
        if let Way::Goto(_, target) = *way {
            on_main[target as usize] = true;
        }
    }
    mark_operands(graph, &mut on_main);
    for (needed, on_main) in needed.iter_mut().zip(&on_main) {
        *needed |= on_main;
    }
    mark_operands(graph, &mut needed);

    let mut depths = vec![0; needed.len()];
    for id in 0..needed.len() {
        // A carry is in the host's flag only for a moment, so its operation cannot be repeated.
        on_main[id] |= needed[id] && matches!(graph.node(id as Id), Node::ByteSum(..));
        if let Node::Binary(_, a, b) = graph.node(id as Id)
            && needed[id]
            && !on_main[id]
        {
            let depth = 1 + u8::max(depths[a as usize], depths[b as usize]);
            on_main[id] = depth > DEEPEST_SUNK;
            depths[id] = if on_main[id] { 0 } else { depth };
        }
    }
    mark_operands(graph, &mut on_main);
    (needed, on_main)
}

fn mark_operands(graph: &Graph, marks: &mut [bool]) {
    for id in (0..graph.end()).rev() {
        if marks[id as usize] {
            let source = (graph.node(id) == Node::Carry).then(|| id - 1);
            for operand in graph.operands(id).into_iter().chain([source]).flatten() {
                marks[operand as usize] = true;
            }
        }
    }
}

/// Flags that the next block overwrites are put only if that block does not follow at once.
fn departure_actions(
    graph: &Graph,
    departure: &Departure,
    onward: Option<(Action, FlagsWanted)>,
    mut computed: Vec<bool>,
    recipes: &mut Vec<Recipe>,
) -> Vec<Action> {
    let mut actions = Vec::with_capacity(2 * departure.changes.len() + 2);
    // Registers go first: that frees host registers for computing the flags.
    for &(place, id) in &departure.changes {
        if !matches!(place, Place::Flag(_)) {
            compute(graph, id, &mut computed, &mut actions);
            actions.push(Action::Put(place, id));
        }
    }
    let flags_in = |chosen: Flags| {
        departure
            .changes
            .iter()
            .filter_map(move |&(place, id)| match place {
                Place::Flag(flag) if chosen >> flag & 1 != 0 => Some((flag, id)),
                _ => None,
            })
    };
    let put = |chosen: Flags, computed: &mut [bool], actions: &mut Vec<Action>| {
        for (flag, id) in flags_in(chosen) {
            compute(graph, id, computed, actions);
            actions.push(Action::Put(Place::Flag(flag), id));
        }
    };

    let mut put_flags = 0;
    if let Some((onward, FlagsWanted { read, at_traps })) = onward {
        put(read, &mut computed, &mut actions);
        let recipe = Recipe::new(graph, flags_in(at_traps & !read), &computed);
        put_flags = if recipe.is_some() {
            read
        } else {
            read | at_traps
        };
        put(put_flags & !read, &mut computed, &mut actions);
        if let Some(recipe) = recipe {
            let saves = (0..).zip(&recipe.ingredients);
            actions.extend(saves.map(|(index, &id)| Action::Put(Place::Deferred(index), id)));
            recipes.push(recipe);
            actions.push(Action::Defer(recipes.len() as u32));
        } else if at_traps != read || matches!(onward, Action::Follow(..)) {
            actions.push(Action::Defer(NO_RECIPE));
        }
        actions.push(onward);
    }
    put(!put_flags, &mut computed, &mut actions);
    actions
}

fn compute(graph: &Graph, id: Id, computed: &mut [bool], actions: &mut Vec<Action>) {
    if let Node::Binary(_, a, b) = graph.node(id)
        && !std::mem::replace(&mut computed[id as usize], true)
    {
        compute(graph, a, computed, actions);
        compute(graph, b, computed, actions);
        actions.push(Action::Compute(id));
    }
}

/// When the values of one run of actions are wanted. Times count actions from 1.
pub struct Lifetimes {
    now: u32,
    /// Departures count here.
    last_use: Vec<u32>,
    /// But not here: they can take a value from wherever it is.
    next_read: Vec<u32>,
    /// For each operand of each action, from the end: when it is read after that.
    later_reads: Vec<u32>,
}

impl Lifetimes {
    pub fn new(graph: &Graph, actions: &[Action], departures: &[Vec<Action>]) -> Self {
        let mut last_use = vec![0; graph.end() as usize];
        let mut next_read = vec![u32::MAX; last_use.len()];
        let mut later_reads = Vec::with_capacity(2 * actions.len());
        for (index, action) in actions.iter().enumerate().rev() {
            let time = index as u32 + 1;
            let departure = action.departure().map_or(&[][..], |id| &departures[id]);
            for user in departure.iter().chain([action]) {
                for id in user.operands(graph) {
                    last_use[id as usize] = time.max(last_use[id as usize]);
                }
            }
            let first = later_reads.len();
            later_reads.extend(action.operands(graph).map(|id| next_read[id as usize]));
            later_reads[first..].reverse();
            action
                .operands(graph)
                .for_each(|id| next_read[id as usize] = time);
        }
        Self {
            now: 0,
            last_use,
            next_read,
            later_reads,
        }
    }

    /// Moves on to `action`, which is the next.
    pub fn advance(&mut self, graph: &Graph, action: &Action) {
        self.now += 1;
        for id in action.operands(graph) {
            self.next_read[id as usize] = self.later_reads.pop().unwrap_or(u32::MAX);
        }
    }

    /// Whether this action or a later one uses the value.
    pub fn is_live(&self, id: Id) -> bool {
        self.last_use[id as usize] >= self.now
    }

    /// Whether a later action does.
    pub fn outlives_action(&self, id: Id) -> bool {
        self.last_use[id as usize] > self.now
    }

    pub fn next_read(&self, id: Id) -> u32 {
        self.next_read[id as usize]
    }
}
