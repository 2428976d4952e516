//! Counts checks, and holds each difference to the list of exceptions.

use std::collections::BTreeSet;
use std::fmt::Debug;

/// The ids of checks that are known to differ, and why.
pub type Exception = (&'static [&'static str], &'static str);

#[derive(Default)]
pub struct Tally {
    exceptions: &'static [Exception],
    used: BTreeSet<String>,
    failures: Vec<String>,
    /// Of the current section: agreed, excepted and failed.
    counts: [usize; 3],
}

impl Tally {
    pub fn new(exceptions: &'static [Exception]) -> Self {
        Self { exceptions, ..Self::default() }
    }

    pub fn check<T: PartialEq + Debug>(&mut self, id: &str, expected: T, actual: T) {
        if expected == actual {
            self.counts[0] += 1;
        } else if self.exceptions.iter().any(|(ids, _)| ids.contains(&id)) {
            self.counts[1] += 1;
            self.used.insert(id.into());
        } else {
            self.counts[2] += 1;
            self.failures.push(format!("{id:?}: expected {expected:?}, got {actual:?}"));
        }
    }

    /// Gives the section's counts. One that checked nothing has failed.
    pub fn end_section(&mut self, name: &str) -> String {
        let [agreed, excepted, failed] = std::mem::take(&mut self.counts);
        if agreed + excepted + failed == 0 {
            self.failures.push(format!("{name}: nothing was checked"));
        }
        format!("{agreed:>5} agree{excepted:>5} excepted{failed:>5} differ")
    }

    /// Prints the exceptions and the failures. True if there are no failures.
    pub fn report(mut self) -> bool {
        println!("\nExceptions");
        for (ids, reason) in self.exceptions {
            println!("  {}\n    {reason}", ids.join("\n  "));
            let stale = ids.iter().filter(|id| !self.used.contains(**id));
            self.failures.extend(stale.map(|id| format!("{id:?}: a stale exception; remove it")));
        }
        self.failures.iter().for_each(|failure| println!("FAILED {failure}"));
        self.failures.is_empty()
    }
}
