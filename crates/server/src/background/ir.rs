//! Sweeps documents of LLVM IR and RTL, and publishes what it finds.

use std::mem;
use std::time::Instant;

use db::Database;

use crate::document::Document;
use crate::recomputed::{self, Work};
use crate::server::{Event, Phase, Server};
use crate::sweep::{Running, Sweep, Wave};
use crate::{requests, to_proto};

pub fn next_due(server: &Server) -> Option<Instant> {
    server.documents.values().filter_map(|document| document.sweep.due()).min()
}

pub fn start_sweeps(server: &mut Server) {
    let mut settled = Vec::new();
    for (uri, document) in &mut server.documents {
        if document.sweep.due().is_some_and(|time| time <= Instant::now()) {
            server.last_sweep += 1;
            document.sweep = Sweep::Running(Running::new(&document.db, document.focus, server.last_sweep));
            settled.push(uri.clone());
        }
    }
    settled.iter().for_each(|uri| server.refresh_views(uri));
}

/// Frees memory, and starts a wave for the document that settled last.
pub fn use_idle_time(server: &mut Server) {
    if server.has_wave || server.phase != Phase::Serving {
        return;
    }
    server.documents.values_mut().flat_map(Document::databases).for_each(Database::trim);
    let running = server
        .documents
        .iter_mut()
        .filter_map(|(uri, document)| Some((uri, &document.db, document.sweep.running()?)));
    let Some((uri, db, running)) = running.max_by_key(|(.., running)| running.id) else { return };
    // One core is left to the loop, which compiles for requests meanwhile.
    let wave = running.next_wave(uri.clone(), db.clone(), (server.workers.current_num_threads() - 1).max(1));
    server.has_wave = true;
    server.spawn(|| Event::Swept(wave()));
}

pub fn finish_wave(server: &mut Server, Wave { uri, sweep, found, time }: Wave) {
    server.has_wave = false;
    let Some(document) = server.documents.get_mut(&uri) else { return };
    // Whatever cancels a wave also restarts its sweep.
    if document.sweep.running().is_none_or(|running| running.id != sweep) {
        return;
    }
    document.time += time;
    document.sweep.add(found, &mut server.client);
    let (found, is_done) = (document.sweep.found(), document.sweep.is_done());
    // A new document shows its first findings early. Later, a partial list would hide the rest for a moment.
    if (is_done || !document.has_published && !found.is_empty()) && !server.client.pulls_diagnostics() {
        let diagnostics = to_proto::diagnostics(&server.client, &server.settings, &uri, document, found);
        server.client.publish(&uri, diagnostics, Some(document.version));
        document.has_published = true;
    }
    if is_done {
        let work =
            Work { account: document.db.settle(), time: mem::take(&mut document.time), front_end: None };
        recomputed::announce(&mut server.client, &uri, document.version, work);
        // The lenses of a large file's loops were left out.
        if !mem::replace(&mut document.has_swept, true) && !document.is_small() {
            server.client.refresh_lenses();
        }
        requests::resume(server, &uri);
    }
}
