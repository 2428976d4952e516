//! Carries the audit's questions from its thread to the async judge, and the answers back.

use std::sync::mpsc;

use botauth_audit::Question;
use botauth_core::{Peer, Request, Status};
use botauth_keys::{CONCURRENCY, Judge};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

/// The audit bounds its open questions, and with them both channels.
pub struct Lookups {
    questions: UnboundedSender<Question>,
    answers: mpsc::Receiver<(Question, Status)>,
}

impl Lookups {
    pub fn start(judge: Judge) -> Self {
        let (questions, mut asked) = unbounded_channel::<Question>();
        let (answered, answers) = mpsc::channel();
        tokio::spawn(async move {
            let (judge, answered) = (&judge, &answered);
            let asked = stream::poll_fn(|context| asked.poll_recv(context));
            let answer = |question: Question| async move {
                let peer = Peer::Given(question.address);
                let mut inquiry = judge.inquiry(question.claim.clone().into(), peer);
                let decision = judge.judge(&mut inquiry, &Request::default()).await;
                // An audit that has failed no longer listens.
                let _ = answered.send((question, decision.verdict.status));
            };
            asked.for_each_concurrent(CONCURRENCY, answer).await;
        });
        Self { questions, answers }
    }
}

impl botauth_audit::Judge for Lookups {
    fn ask(&mut self, question: Question) {
        // If the task has gone, so has its sender, and `answer` says that none will come.
        let _ = self.questions.send(question);
    }

    fn answer(&mut self, wait: bool) -> Option<(Question, Status)> {
        if wait { self.answers.recv().ok() } else { self.answers.try_recv().ok() }
    }
}
