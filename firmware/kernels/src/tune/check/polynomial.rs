//! Polynomials over GF(2), in which x + x = 0 and x·x = x.

/// A product of variables, the highest first, filled up with 0. No variable has that number.
pub type Term = [u32; 8];
/// A sum of terms.
pub type Polynomial = Vec<Term>;

pub const ONE: Term = [0; 8];

pub fn variable(number: u32) -> Term {
    std::array::from_fn(|index| if index == 0 { number } else { 0 })
}

/// `None` if it has too many variables.
fn times(mut term: Term, other: &Term) -> Option<Term> {
    for &factor in other.iter().take_while(|&&it| it != 0) {
        let place = term.iter().position(|&it| it <= factor)?;
        if term[place] != factor {
            term[place..].rotate_right(1);
            (std::mem::replace(&mut term[place], factor) == 0).then_some(())?;
        }
    }
    Some(term)
}

pub fn product(a: &[Term], b: &[Term]) -> Option<Polynomial> {
    a.iter()
        .flat_map(|&a| b.iter().map(move |b| times(a, b)))
        .collect()
}

/// `sum`, with `value` in place of a variable.
pub fn replaced(sum: &[Term], variable: u32, value: &[Term]) -> Option<Polynomial> {
    let mut result = Vec::with_capacity(sum.len() + 2 * value.len());
    for mut term in sum.iter().copied() {
        let Some(place) = term.iter().position(|&it| it == variable) else {
            result.push(term);
            continue;
        };
        term[place] = 0;
        term[place..].rotate_left(1);
        for other in value {
            result.push(times(term, other)?);
        }
    }
    Some(reduced(result))
}

/// Sorted, and without the terms that cancel.
pub fn reduced(mut sum: Polynomial) -> Polynomial {
    sum.sort_unstable();
    let odd = sum.chunk_by(|a, b| a == b).filter(|it| it.len() % 2 == 1);
    odd.map(|it| it[0]).collect()
}
