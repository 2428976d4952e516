//! The proxy-wasm module: request in, callouts, verdict out. The core makes every decision.
//!
//! The root context owns all callouts. The SDK drops the answer to a request's own callout when its
//! client disconnects, which would strand every other request waiting for the same evidence.
//!
//! `scripts/link-module` leaves out the callbacks that are not used here.

mod callouts;
mod configuration;
mod head;
mod metrics;
mod stream;
mod worker;

use std::cell::RefCell;
use std::rc::Rc;

use botauth_core::Site;
use proxy_wasm::traits::{Context, HttpContext, RootContext};
use proxy_wasm::types::{Action, ContextType, LogLevel};

use crate::worker::Worker;

proxy_wasm::main! {{
    proxy_wasm::set_log_level(LogLevel::Info);
    proxy_wasm::set_root_context(|id| Box::new(Root { id, worker: None }));
}}

struct Root {
    id: u32,
    worker: Option<Rc<RefCell<Worker>>>,
}

impl Root {
    fn with_worker(&self, work: impl FnOnce(&mut Worker)) {
        if let Some(worker) = &self.worker {
            work(&mut worker.borrow_mut());
        }
    }
}

impl RootContext for Root {
    fn on_configure(&mut self, _size: usize) -> bool {
        let bytes = self.get_plugin_configuration().unwrap_or_default();
        match configuration::read(&bytes).and_then(Site::new) {
            Ok(site) => self.worker = Some(Rc::new(RefCell::new(Worker::new(self.id, site)))),
            Err(error) => log::error!("botauth: bad config: {error}"),
        }
        self.worker.is_some()
    }

    fn on_tick(&mut self) {
        self.with_worker(Worker::on_tick);
    }

    fn get_type(&self) -> Option<ContextType> {
        Some(ContextType::HttpContext)
    }

    fn create_http_context(&self, id: u32) -> Option<Box<dyn HttpContext>> {
        Some(Box::new(Stream { id, worker: self.worker.clone()?, paused: false }))
    }
}

impl Context for Root {
    fn on_http_call_response(&mut self, token: u32, headers: usize, body: usize, _trailers: usize) {
        self.with_worker(|worker| worker.on_answer(token, callouts::read_answer(headers, body)));
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        self.with_worker(Worker::flush_metrics);
    }
}

struct Stream {
    id: u32,
    worker: Rc<RefCell<Worker>>,
    paused: bool,
}

impl HttpContext for Stream {
    fn on_http_request_headers(&mut self, _headers: usize, _end_of_stream: bool) -> Action {
        let action = self.worker.borrow_mut().on_request(self.id);
        self.paused = action == Action::Pause;
        action
    }
}

impl Context for Stream {}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.paused {
            self.worker.borrow_mut().forget(self.id);
        }
    }
}
