//! Takes C and C++ files through clang and then the back end.

use std::time::{Duration, Instant};

use lsp_types::Uri;

use crate::c::{Analysed, CFile, Outcome, Translation};
use crate::server::{Event, Server};
use crate::{requests, to_proto};

/// How often compilation databases are checked for changes.
const WATCHING: Duration = Duration::from_secs(1);

pub fn next_due(server: &Server) -> Option<Instant> {
    let runs = server.c_files.values().filter_map(CFile::due).filter(|_| server.runs.has_room());
    runs.chain((!server.c_files.is_empty()).then_some(server.last_watch + WATCHING)).min()
}

pub fn check_commands(server: &mut Server) {
    if server.last_watch.elapsed() >= WATCHING {
        server.last_watch = Instant::now();
        server.c_files.values_mut().for_each(CFile::check_command);
    }
}

/// Of those that are due, the latest first.
pub fn start_runs(server: &mut Server) {
    let now = Instant::now();
    while server.runs.has_room() {
        let due = server.c_files.iter_mut().filter(|(_, file)| file.due().is_some_and(|due| due <= now));
        let Some((uri, file)) = due.max_by_key(|(_, file)| file.due()) else { break };
        let events = server.events.clone();
        let deliver = move |translation| _ = events.send(Event::Translated(Box::new(translation)));
        file.start(server.runs.start(uri.clone(), file.job(&server.settings), deliver));
    }
}

pub fn finish_translation(server: &mut Server, Translation { uri, run, command, outcome }: Translation) {
    server.runs.finish(run);
    let Some(file) = server.c_files.get_mut(&uri) else { return };
    if !file.end_run(run, command.clone()) {
        return;
    }
    match outcome {
        Outcome::Ir(ir) => {
            let analyse = file.start_analysis(uri, run, *ir);
            server.spawn(|| Event::Analysed(Box::new(analyse())));
        }
        Outcome::Unwanted => {
            return if file.forget() { announce(server, &uri) } else { requests::resume(server, &uri) };
        }
        Outcome::Rejected(error) => {
            server.client.log(format!("{} does not compile for SPARC: {error}", uri.as_str()));
            file.failure = Some(error);
            announce(server, &uri);
        }
        Outcome::Unavailable(error) => {
            server.client.warn_once(format!("resparc cannot show C or C++ files: {error}"));
            file.failure = Some(error);
            announce(server, &uri);
        }
    }
    if let Some(fault) = &command.fault {
        server.client.warn_once(fault.clone());
    }
}

pub fn finish_analysis(server: &mut Server, analysed: Analysed) {
    let uri = analysed.uri.clone();
    if analysed.has_panicked() {
        server.report_panic();
    }
    if server.c_files.get_mut(&uri).is_some_and(|file| file.end_analysis(analysed)) {
        announce(server, &uri);
    }
}

fn announce(server: &mut Server, uri: &Uri) {
    if !server.client.pulls_diagnostics() {
        let file = &server.c_files[uri];
        let diagnostics =
            to_proto::diagnostics(&server.client, &server.settings, uri, file, &file.diagnostics());
        server.client.publish(uri, diagnostics, Some(file.version));
    }
    requests::resume(server, uri);
    server.refresh_views(uri);
    server.client.refresh_all();
}
