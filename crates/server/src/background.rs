//! Starts the work that no request does itself, and passes on its results.

pub mod c;
pub mod ir;

use std::time::Instant;

use super::server::Server;

pub fn next_due(server: &Server) -> Option<Instant> {
    ir::next_due(server).into_iter().chain(c::next_due(server)).min()
}

pub fn start_due_work(server: &mut Server) {
    ir::start_sweeps(server);
    c::check_commands(server);
    c::start_runs(server);
}
