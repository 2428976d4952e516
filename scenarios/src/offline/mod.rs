//! Runs a case through the core, on a stepped clock and with no network.

mod service;

use std::time::SystemTime;

use botauth_core::verifier::Claims;
use botauth_core::{Inquiry, Service, Timestamp, Verifier};
use botauth_signer::SignError;

use crate::world::ServiceState;
use crate::{Case, Outcome, Report, StepReport};
use service::StandIn;

impl Case {
    pub fn run(&self) -> Result<Report, SignError> {
        let absent = self.steps.iter().any(|step| step.world.service == ServiceState::Absent);
        let service = if absent { Service::Absent } else { Service::Present };
        let mut verifier = Verifier::new(self.site.clone(), service);
        let mut stand_in = StandIn::default();
        // Signatures count whole seconds, so from one a case can test the very edge of a limit.
        let today = Timestamp::from_secs(Timestamp::from(SystemTime::now()).as_secs());
        let mut now = self.at.unwrap_or(today);
        let (mut previous, mut steps) = (None, Vec::new());
        for step in &self.steps {
            now = now + step.wait;
            verifier.refresh(now);
            for (ticket, lookup) in verifier.take_lookups() {
                verifier.learn(ticket, stand_in.answer(&lookup, &step.world, now), now);
            }
            for _ in 0..step.repeat {
                let request = step.request(now, previous.take())?;
                let request = previous.insert(request).view();
                let claims = Claims::of(&self.site, &request);
                let decision = if claims.is_empty() {
                    self.site.decide_visitor(&request)
                } else {
                    let mut inquiry = Inquiry::new(&self.site, claims, step.peer(), now);
                    let answer = |lookup: &_| stand_in.answer(lookup, &step.world, now);
                    verifier.judge_with(&mut inquiry, &request, now, answer)
                };
                let outcome = Outcome::of(&decision, stand_in.asked.clone());
                let checks = step.expectation.check(&outcome);
                steps.push(StepReport { line: step.line, checks, outcome });
            }
        }
        Ok(Report { steps })
    }
}
