//! Takes C and C++ files through clang and then the back end.

use std::time::{Duration, Instant};

use lsp_types::Uri;

use crate::c::{Analysed, CFile, Need, Outcome, Translation};
use crate::progress::Progress;
use crate::server::{Event, Server};
use crate::{recomputed, requests, to_proto};

/// How often compilation databases are checked for changes.
const WATCHING: Duration = Duration::from_secs(1);

pub fn next_due(server: &Server) -> Option<Instant> {
    let runs = server.c_files.values().filter_map(CFile::due).filter(|_| server.runs.has_room());
    let bars = server.c_files.values().filter_map(|file| file.progress.as_ref()?.due(&server.client));
    runs.chain(bars).chain((!server.c_files.is_empty()).then_some(server.last_watch + WATCHING)).min()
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
        Outcome::Ir(ir) => file.take_ir(*ir),
        Outcome::Unwanted => {
            return if file.forget() { announce(server, &uri, true) } else { requests::resume(server, &uri) };
        }
        Outcome::Rejected(error) => {
            server.client.log(format!("{} does not compile for SPARC: {error}", uri.as_str()));
            file.failure = Some(error);
            announce(server, &uri, true);
        }
        Outcome::Unavailable(error) => {
            server.client.warn_once(format!("resparc cannot show C or C++ files: {error}"));
            file.failure = Some(error);
            announce(server, &uri, true);
        }
    }
    if let Some(fault) = &command.fault {
        server.client.warn_once(fault.clone());
    }
}

/// Gives each idle back end its next step. It waits for the loop to be idle, so that the step serves all the requests
/// that have come.
pub fn start_steps(server: &mut Server) {
    let files = server.c_files.iter_mut();
    let steps: Vec<_> = files.filter_map(|(uri, file)| Some((uri.clone(), file.next_step()?))).collect();
    for (uri, step) in steps {
        server.spawn(|| Event::Analysed(uri, Box::new(step.run())));
    }
}

/// Shows each busy file's progress, and ends the others'.
pub fn show_progress(server: &mut Server) {
    for file in server.c_files.values_mut() {
        if file.is_busy() {
            let percentage = file.percentage();
            let start = || {
                server.last_sweep += 1;
                Progress::new(server.last_sweep)
            };
            file.progress.get_or_insert_with(start).report(&mut server.client, percentage);
        } else if let Some(progress) = file.progress.take() {
            progress.end(&mut server.client);
        }
    }
}

pub fn finish_step(server: &mut Server, uri: &Uri, analysed: Analysed) {
    if analysed.has_panicked() {
        server.report_panic();
    }
    let has_new_hints = analysed.is_of_new_version() || analysed.has_panicked();
    if server.c_files.get_mut(uri).is_some_and(|file| file.end_step(analysed)) {
        announce(server, uri, has_new_hints);
    }
    if let Some(file) = server.c_files.get_mut(uri)
        && let Some(work) = file.take_work()
    {
        recomputed::announce(&mut server.client, uri, file.version, work);
    }
}

/// Only hints are shown before the analysis is complete.
fn announce(server: &mut Server, uri: &Uri, has_new_hints: bool) {
    let file = &server.c_files[uri];
    let is_complete = file.is_ready(Need::Database);
    if is_complete {
        if !server.client.pulls_diagnostics() {
            let diagnostics =
                to_proto::diagnostics(&server.client, &server.settings, uri, file, &file.diagnostics());
            server.client.publish(uri, diagnostics, Some(file.version));
        }
        server.refresh_views(uri);
    }
    requests::resume(server, uri);
    // Such a client waits for the hints of each edit, and a refresh would only make them flicker.
    let is_news =
        |file: &mut CFile| std::mem::take(&mut file.is_recompiled) || !server.client.draws_hints_once;
    if has_new_hints && server.c_files.get_mut(uri).is_some_and(is_news) {
        server.client.refresh_hints();
    }
    if is_complete {
        server.client.refresh_lenses();
        server.client.refresh_diagnostics();
    }
}
