//! Chooses the instructions for each gate.

use super::memory::Memory;
use super::netlist::{Gate, Net, Netlist};
use super::tasks::{Action, Start, Step, Tasks, Value};
use crate::compiler::{Op, Target};
use crate::tune::graph::Logic;

/// An XOR of more terms is split, which keeps the steps of its proof small.
const MOST_TERMS: usize = 12;

struct Selector<'a, 'b> {
    netlist: &'a Netlist,
    uses: Vec<u32>,
    tasks: &'a mut Tasks,
    memory: &'a mut Memory<'b>,
    /// The value of each gate, or those of its parts.
    values: Vec<Vec<Value>>,
    /// For an XOR that only feeds another, the last one of their tree.
    roots: Vec<Net>,
    zero: Value,
}

/// Adds the tasks of a netlist. Returns the values of its outputs.
pub fn select(
    netlist: &Netlist,
    keeps_logic: bool,
    tasks: &mut Tasks,
    memory: &mut Memory,
) -> Vec<Value> {
    let uses = netlist.uses();
    let mut selector = Selector {
        netlist,
        roots: xor_roots(netlist, &uses, if keeps_logic { 2 } else { MOST_TERMS }),
        uses,
        zero: tasks.value(Start::Constant(0)),
        tasks,
        memory,
        values: vec![Vec::new(); netlist.gates.len()],
    };
    for net in 0..netlist.gates.len() {
        if selector.uses[net] != 0 {
            selector.gate(net);
        }
    }
    netlist
        .outputs
        .iter()
        .map(|&it| selector.values[it][0])
        .collect()
}

fn xor_roots(netlist: &Netlist, uses: &[u32], most_terms: usize) -> Vec<Net> {
    let (mut roots, mut terms): (Vec<_>, _) = ((0..uses.len()).collect(), vec![2; uses.len()]);
    let is_xor =
        |net: Net| uses[net] != 0 && matches!(netlist.gates[net], Gate::Logic(Logic::Xor, _));
    for net in (0..uses.len()).rev().filter(|&it| is_xor(it)) {
        let root = roots[net];
        for operand in netlist.gates[net].operands() {
            if is_xor(operand) && uses[operand] == 1 && terms[root] < most_terms {
                roots[operand] = root;
                terms[root] += 1;
            }
        }
    }
    roots
}

impl Selector<'_, '_> {
    fn fresh(&mut self) -> Value {
        self.tasks.value(Start::Computed)
    }

    /// Appends a step with one result.
    fn step(&mut self, steps: &mut Vec<Step>, action: Action, reads: &[Value]) -> Value {
        let result = self.fresh();
        steps.push(Step::new(action, reads, &[result]));
        result
    }

    fn gate(&mut self, net: Net) {
        let (gate, target) = (&self.netlist.gates[net], self.netlist.target);
        let operands = gate.operands();
        if matches!(gate, Gate::Logic(Logic::Xor, _))
            && (self.roots[net] != net || operands.iter().any(|&it| self.roots[it] != it))
        {
            return self.absorb(net, &operands);
        }
        let read: Vec<_> = operands.iter().map(|&it| self.values[it][0]).collect();
        let (mut all, mut title) = (Vec::new(), None);
        let steps = &mut all;
        self.values[net] = match *gate {
            Gate::Constant(0) => vec![self.zero],
            Gate::Constant(value) => vec![self.tasks.value(Start::Constant(value))],
            Gate::Source(source) => vec![self.memory.input(self.tasks, source)],
            Gate::Lookup(table, _) => vec![self.memory.lookup(self.tasks, table, &read)],
            Gate::Part(whole, part) => vec![self.values[whole][part]],
            Gate::Not(_) => vec![self.step(
                steps,
                Action::Change(target.either(Op::Com, Op::Inv)),
                &read,
            )],
            Gate::Swap(_) => vec![self.step(
                steps,
                Action::Change(target.either(Op::Swap, Op::Swpb)),
                &read,
            )],
            Gate::Without(_) => vec![self.step(steps, Action::Change(Op::Bic), &read)],
            Gate::ByteXor(_) => vec![self.step(steps, Action::Change(Op::XorB), &read)],
            Gate::Spread(_) => {
                self.step(
                    steps,
                    Action::Change(target.either(Op::Lsl, Op::Rla)),
                    &read,
                );
                vec![self.step(steps, Action::SpreadCarry, &[])]
            }
            Gate::Logic(logic, _) => {
                let op = match logic {
                    Logic::And => Op::And,
                    Logic::Or => target.either(Op::Or, Op::Bis),
                    Logic::Xor => target.either(Op::Eor, Op::Xor),
                };
                vec![self.step(steps, Action::Change(op), &read)]
            }
            Gate::Insert { to, from, .. } => {
                steps.push(Step::new(Action::TakeBit(from), &read[1..], &[]));
                vec![self.step(steps, Action::PutBit(to), &read[..1])]
            }
            Gate::Product(_) => {
                let halves = vec![self.fresh(), self.fresh()];
                steps.push(Step::new(Action::Multiply, &read, &halves));
                halves
            }
            Gate::Chain { subtracts, .. } => {
                title = Some((if subtracts { "subtract" } else { "add" }, read.len() / 2));
                self.chain(steps, net, subtracts, &read)
            }
            Gate::Shift {
                to_the_left,
                rotates,
                ..
            } => {
                let titles = [
                    ["shift right", "shift left"],
                    ["rotate right", "rotate left"],
                ];
                title = Some((
                    titles[usize::from(rotates)][usize::from(to_the_left)],
                    read.len(),
                ));
                self.shift(steps, to_the_left, rotates, &read)
            }
            Gate::Funnel(..) => unreachable!("shifts are expanded first"),
        };
        if !all.is_empty() {
            self.tasks.task(
                all,
                title
                    .filter(|it| it.1 > 1)
                    .map(|(what, limbs)| (what, limbs * target.limb_bits())),
            );
        }
    }

    fn absorb(&mut self, net: Net, operands: &[Net]) {
        let root = self.roots[net];
        if self.values[root].is_empty() {
            self.values[root] = vec![self.fresh()];
        }
        for &term in operands.iter().filter(|&&it| self.roots[it] == it) {
            let step = Step::new(Action::Absorb, &self.values[term][..1], &self.values[root]);
            self.tasks.task(vec![step], None);
        }
    }

    fn chain(
        &mut self,
        steps: &mut Vec<Step>,
        net: Net,
        subtracts: bool,
        read: &[Value],
    ) -> Vec<Value> {
        let (links, carry) = read.as_chunks::<2>();
        let target = self.netlist.target;
        match target {
            _ if carry.is_empty() => {}
            Target::Avr => _ = self.step(steps, Action::Change(Op::Lsr), carry),
            Target::Msp430 => steps.push(Step::new(Action::TakeBit(1), carry, &[])),
        }
        let ops = if subtracts {
            [Op::Sub, target.either(Op::Sbc, Op::Subc)]
        } else {
            [Op::Add, target.either(Op::Adc, Op::Addc)]
        };
        let mut parts = Vec::new();
        for (index, link) in links.iter().enumerate() {
            let op = ops[usize::from(index + carry.len() > 0)];
            parts.push(self.step(steps, Action::Change(op), link));
            let mask = self.netlist.find(&Gate::Part(net, 2 * index + 1));
            parts.push(match mask.is_some_and(|it| self.uses[it] != 0) {
                true => self.step(steps, Action::SpreadCarry, &[]),
                false => self.zero,
            });
        }
        parts
    }

    fn shift(
        &mut self,
        steps: &mut Vec<Step>,
        to_the_left: bool,
        rotates: bool,
        limbs: &[Value],
    ) -> Vec<Value> {
        let target = self.netlist.target;
        let (mut limbs, ops) = match to_the_left {
            true => (
                limbs.to_vec(),
                target.either([Op::Lsl, Op::Rol], [Op::Rla, Op::Rlc]),
            ),
            false => (
                limbs.iter().rev().copied().collect(),
                target.either([Op::Lsr, Op::Ror], [Op::Rrc; 2]),
            ),
        };
        match target {
            _ if to_the_left => {}
            Target::Avr if !rotates => {}
            Target::Msp430 if !rotates => {
                steps.push(Step::new(Action::TakeBit(0), &limbs[..1], &[]))
            }
            _ => steps.push(Step::new(
                Action::TakeBit(target.either(0, 1)),
                &limbs[limbs.len() - 1..],
                &[],
            )),
        }
        for (index, limb) in limbs.iter_mut().enumerate() {
            *limb = self.step(steps, Action::Change(ops[index.min(1)]), &[*limb]);
        }
        if rotates && to_the_left {
            limbs[0] = self.step(
                steps,
                Action::Change(target.either(Op::Adc, Op::Addc)),
                &[limbs[0], self.zero],
            );
        } else if rotates && target == Target::Avr {
            limbs[0] = self.step(steps, Action::PutBit(7), &limbs[..1]);
        }
        if !to_the_left {
            limbs.reverse();
        }
        limbs
    }
}
