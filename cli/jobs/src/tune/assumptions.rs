//! What the new code takes for granted, in words.

use avrhash_kernels::tune::{Analysis, Datum, Subject};

use super::data::Constancy;
use crate::words::{counted, printable};

const NEAR_FLASH: usize = 1 << 16;

pub fn list(analysis: &Analysis, subject: &Subject, data: &[(Datum, Constancy)]) -> Vec<String> {
    let buffers = analysis.buffers().map(|it| {
        let start = if it.extent.start == 0 {
            String::new()
        } else {
            format!("{:+}", it.extent.start)
        };
        let access = if it.is_written {
            "which it changes"
        } else {
            "which it reads"
        };
        let even = if it.is_aligned {
            ", at an even address"
        } else {
            ""
        };
        format!(
            "{} at {}{start} ({access}{even})",
            counted(it.extent.len(), "byte"),
            it.name
        )
    });
    let buffers: Vec<_> = buffers.collect();
    let variables: Vec<_> = analysis.variables().map(quoted).collect();
    let mut all = Vec::new();
    if !buffers.is_empty() {
        all.push(format!(
            "its pointers are not null, and lead to {}",
            buffers.join(", ")
        ));
    }
    if !variables.is_empty() {
        all.push(format!(
            "the program still defines {}",
            variables.join(", ")
        ));
    }
    if !buffers.is_empty() && buffers.len() + variables.len() > 1 {
        all.push("what it writes overlaps nothing else that it uses".into());
    }
    if buffers.len() + variables.len() > 0 {
        all.push(
            "none of that memory is volatile, as it is if an interrupt uses it during a call"
                .into(),
        );
    }
    let is_undeclared = |datum: &&Datum| {
        data.iter()
            .any(|it| it.0.range == datum.range && it.1 != Constancy::Declared)
    };
    let tables: Vec<_> = analysis
        .constants()
        .filter(is_undeclared)
        .map(quoted)
        .collect();
    if !tables.is_empty() {
        all.push(format!(
            "nothing changes {}, as nothing in this file does",
            tables.join(", ")
        ));
    }
    if !subject.possible_results.is_empty() {
        all.push(
            "it returns no pointer; the file does not give its type, so any other result is kept"
                .into(),
        );
    }
    all.push("no number that it computes with is really an address".into());
    if subject.flash.len() > NEAR_FLASH {
        all.push("any tables are linked in the first 64 KB, as is usual".into());
    }
    all
}

fn quoted(datum: &Datum) -> String {
    format!("`{}`", printable(&datum.name))
}
